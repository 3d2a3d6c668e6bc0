/** The processor time of a follow-up, in a thread of 1,000 messages and in one of ten times that. */
import { makeFolder, removeFolder } from "../../tests/support/serve.ts";
import { startChild } from "./child.ts";
import { judge, median, round } from "./figures.ts";
import type { Step, Taken } from "./follow-up-thread.ts";
import { startBenchModel, toolCall } from "./model-server.ts";
import { WINDOW } from "./rig.ts";
import { filesFor, WORKERS } from "./workload.ts";

const USUAL = 1000;
const SCALE = 10;
/** The thread grows by a task, a run of this many turns, and people's remarks: 1,000 messages in all. */
const TURNS = 249;
const REMARKS = 750;
const HEATS = 5;

export async function followUp(): Promise<void> {
  const model = await startBenchModel({ comparesRequests: false });
  let turnsLeft = 0;
  model.hook = ({ worker, body }) => {
    if (worker) turnsLeft -= 1;
    if (!body.includes('"name":"route"')) return undefined;
    return toolCall("route", { next: turnsLeft > 0 ? WORKERS[0] : "FINISH" });
  };
  const folder = makeFolder(filesFor(model.baseUrl, WINDOW));
  const child = startChild<Step, Taken>("./follow-up-thread.ts");
  async function play(turns: number, remarks = 0): Promise<Taken> {
    turnsLeft = turns;
    const taken = await child.ask({ folder, remarks });
    if (turnsLeft !== 0) throw new Error(`A run took ${turns - turnsLeft} turns, not ${turns}.`);
    return taken;
  }
  const figures: number[] = [];
  for (const size of [USUAL, USUAL * SCALE]) {
    while ((await play(TURNS, REMARKS)).messages < size);
    const heats: Taken[] = [];
    for (let heat = 0; heat < HEATS; heat++) heats.push(await play(WORKERS.length));
    const ms = median(heats.map(({ cpuMs }) => cpuMs));
    console.log(`A follow-up of three turns after ${size} messages: ${round(ms)} ms of CPU.`);
    figures.push(ms);
  }
  child.close();
  model.close();
  removeFolder(folder);
  const [usual = 0, long = 0] = figures;
  judge(`growth at ${SCALE} times the length`, long / usual, { atMost: SCALE });
}
