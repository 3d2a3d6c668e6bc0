/** The memory of one `troupe serve` with 1,000 runs at work. It reads /proc, so it needs Linux. */
import { readFileSync } from "node:fs";
import { startServe } from "../../tests/support/serve.ts";
import { judge, until } from "./figures.ts";
import { startBenchModel } from "./model-server.ts";
import { PLATFORMS, WINDOW } from "./rig.ts";
import { filesFor, newJob, taskOf } from "./workload.ts";

const THREADS = 1000;
const CHANNELS_EACH = 50;
const TURNS = 9;

export async function crowd(): Promise<void> {
  const chats = await Promise.all(Object.values(PLATFORMS).map((start) => start()));
  const model = await startBenchModel({ comparesRequests: false });
  const serve = await startServe({ servers: chats, files: filesFor(model.baseUrl, WINDOW) });
  // No worker is answered until all 1,000 have asked, so each turn has them all in flight.
  let waiting: (() => void)[] = [];
  let rounds = 0;
  model.hook = ({ worker }) =>
    worker &&
    new Promise<undefined>((resolve) => {
      if (waiting.push(() => resolve(undefined)) < THREADS) return;
      for (const answer of waiting) answer();
      waiting = [];
      rounds += 1;
    });
  const threads = [];
  for (const chat of chats) {
    const channels = Array.from({ length: CHANNELS_EACH }, () => chat.addChannel());
    for (let index = 0; index < THREADS / chats.length; index++) {
      const text = `${chat.mention()} ${taskOf(newJob(TURNS))}`;
      const said = await chat.say(channels[index % CHANNELS_EACH], chat.addUser("Ana"), text);
      threads.push(() => chat.messages(said.thread).at(-1)?.text.includes("Finished."));
    }
  }
  await until(() => rounds === TURNS, "the last turn", 500);
  for (const isClosed of threads) await until(isClosed, "a closing message", 500);
  const status = readFileSync(`/proc/${serve.process.child.pid}/status`, "utf8");
  await serve.close();
  model.close();
  await Promise.all(chats.map((chat) => chat.close()));
  const peakMb = (Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) * 1024) / 1e6;
  judge(`peak MB resident, ${THREADS} runs of ${TURNS} turns at once`, peakMb, { atMost: 600 });
}
