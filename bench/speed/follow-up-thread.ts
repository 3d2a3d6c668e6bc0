/** One thread that grows. Its log is read from the disk for each task, as any thread's is that has been idle. */
import { LocalThread } from "../../dist/app/local-thread.js";
import { answerParent, cpuMs } from "./child.ts";
import { openWiring } from "./wiring.ts";

export interface Step {
  folder: string;
  /** What people say to each other after the run. */
  remarks: number;
}

export interface Taken {
  /** Of the run alone. */
  cpuMs: number;
  messages: number;
}

const ANA = { id: "ana", name: "Ana" };
const BEN = { id: "ben", name: "Ben" };
let thread: LocalThread | undefined;

answerParent(async ({ folder, remarks }: Step): Promise<Taken> => {
  if (!thread) {
    thread = new LocalThread(await openWiring(folder), { platform: "bench" });
    await thread.start();
  }
  const began = cpuMs();
  await thread.say(ANA, "Please extend the report with another part");
  await thread.settled();
  const took = cpuMs() - began;
  const said: Promise<string>[] = [];
  for (let count = 0; count < remarks; count++)
    said.push(thread.say(BEN, `A remark on part ${count}, for Ana.`, { direct: false }));
  await Promise.all(said);
  await thread.settled();
  return { cpuMs: took, messages: thread.state.messages.length };
});
