/** From a new thread to its briefing, where `setup` has run before. The warm-up round runs it. */
import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { createWorkbenches } from "../../../src/tools/workbenches.ts";
import { remove } from "../../../src/workspace/files/disk.ts";
import type { Rig, Row } from "./row.ts";

/** 15,000 files of 4 KB in 500 packages, which is a middling `node_modules`. */
const SETUP = `for n in $(seq 500); do mkdir -p node_modules/p$n &&
  head -c 120000 /dev/zero | tr '\\0' x | split -b 4000 - node_modules/p$n/ || exit; done`;

function threadFolder({ folder }: Rig, round: number): string {
  return join(folder, "cached-setup", "workspaces", `t${round}`);
}

export const CACHED_SETUP: Row = {
  name: "cached-setup",
  floorName: "`cp -a` of the workspace",
  target: 1.5,
  rounds: 3,
  async prepare(rig, round) {
    await remove(join(rig.folder, "cached-copy"));
    if (round > 1) await remove(threadFolder(rig, round - 1));
  },
  async step({ folder, settings }, round) {
    const workbenches = createWorkbenches(
      { ...settings, dataDir: join(folder, "cached-setup"), commands: { setup: SETUP } },
      { hidden: [] },
    );
    const blobs = { put: async () => {}, get: async () => undefined };
    const bench = workbenches.open({
      id: `t${round}`,
      repo: "bench",
      checkpoint: undefined,
      blobs,
    });
    await bench.briefing(new AbortController().signal);
    await Promise.all([bench.close(), workbenches.close()]);
  },
  floor(rig) {
    const first = threadFolder(rig, 0);
    const files = join(first, readdirSync(first)[0] ?? "", "files");
    return promisify(execFile)("cp", ["-a", files, join(rig.folder, "cached-copy")]);
  },
};
