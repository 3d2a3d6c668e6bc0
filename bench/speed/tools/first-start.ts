/** From an empty data folder to the briefing, which is all that the first model request waits for. */
import { join } from "node:path";
import { createWorkbenches } from "../../../src/tools/workbenches.ts";
import { remove } from "../../../src/workspace/files/disk.ts";
import type { Row } from "./row.ts";
import { git } from "./trees.ts";

export const FIRST_START: Row = {
  name: "first-start",
  floorName: "a shallow clone",
  target: 2,
  rounds: 3,
  prepare: ({ folder }) => remove(join(folder, "first-start")),
  async step({ folder, settings }) {
    const dataDir = join(folder, "first-start", "data");
    const workbenches = createWorkbenches({ ...settings, dataDir }, { hidden: [] });
    const blobs = { put: async () => {}, get: async () => undefined };
    const bench = workbenches.open({ id: "first", repo: "bench", checkpoint: undefined, blobs });
    await bench.briefing(new AbortController().signal);
    // This stops the history, which would otherwise slow the floor.
    await Promise.all([bench.close(), workbenches.close()]);
  },
  floor: ({ folder, origin }) =>
    git(folder, "clone", "--quiet", "--depth=1", `file://${origin}`, "first-start/clone"),
};
