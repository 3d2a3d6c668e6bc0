/** Whether 100,000 finished threads slow the start or a turn. */
import { cpSync } from "node:fs";
import { join } from "node:path";
import { makeFolder, removeFolder, startServe } from "../../tests/support/serve.ts";
import { judge, median, round } from "./figures.ts";
import { multiply } from "./multiply.ts";
import { PLATFORMS, perTurn, startRig } from "./rig.ts";

const THREADS = 100_000;
const HEATS = 7;
const DATA = ".troupe";

export async function oldThreads(): Promise<void> {
  const first = await startRig(PLATFORMS.Slack);
  await first.run(3);
  await first.close({ keepsFolder: true });
  const withOne = (folder: string) =>
    cpSync(join(first.folder, DATA), join(folder, DATA), { recursive: true });
  // First, because the copying would hold up the other rig's Slack until its socket timed out.
  const crowded = await startRig(PLATFORMS.Slack, (folder) => {
    withOne(folder);
    multiply(join(folder, DATA, "troupe.db"), THREADS);
  });
  const rigs = [await startRig(PLATFORMS.Slack, withOne), crowded];
  removeFolder(first.folder);

  const turns = await interleaved(rigs, async (rig) =>
    perTurn((await rig.run(99)).marks, 0, 98, "wallMs"),
  );
  for (const rig of rigs) await rig.close({ keepsFolder: true });
  const chat = await PLATFORMS.Slack();
  const starts = await interleaved(rigs, async ({ folder }) => {
    const began = performance.now();
    const serve = await startServe({ servers: [chat], cwd: makeFolder({}, folder) });
    const took = performance.now() - began;
    await serve.stop();
    return took;
  });
  await chat.close();
  for (const { folder } of rigs) removeFolder(folder);

  for (const [what, [few = 0, many = 0]] of Object.entries({
    "a turn": turns,
    "the start": starts,
  })) {
    console.log(
      `${what}: ${round(few)} ms beside a few threads, ${round(many)} beside ${THREADS}.`,
    );
    judge(`${what}, with old threads to without`, many / few, { atMost: 1.2 });
  }
}

/** The median for each, after a round that warms up. */
async function interleaved<T>(each: T[], measure: (one: T) => Promise<number>): Promise<number[]> {
  const times = each.map((): number[] => []);
  for (let heat = 0; heat <= HEATS; heat++) {
    for (const [index, one] of each.entries()) times[index]?.push(await measure(one));
  }
  return times.map((taken) => median(taken.slice(1)));
}
