import { createInterface } from "node:readline";
import type { LocalThread, RunResult } from "../app/local-thread.ts";
import { currentRun, type Run } from "../team/log/state.ts";
import { promptFor } from "./hints.ts";
import type { RunOutput } from "./run-output.ts";

export const USER = { id: "terminal", name: "User" };

/** Passes on what is typed until the run ends, or until it needs a person and none is there. */
export async function attend(thread: LocalThread, output: RunOutput): Promise<RunResult> {
  const lines = createInterface({ input: process.stdin, terminal: false });
  let isPresent = process.stdin.isTTY === true;
  let onChange = (): void => {};
  let said: Promise<unknown> = Promise.resolve();
  const say = (text: string): void => {
    said = said.then(() => thread.say(USER, text)).finally(() => onChange());
  };
  const leave = (): void => {
    isPresent = false;
    onChange();
  };
  const interrupt = (): void => {
    if (currentRun(thread.state)?.status === "running") say("stop");
    leave();
  };
  lines.on("line", (line) => line.trim() && say(line)).on("close", leave);
  process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
  try {
    for (;;) {
      const before = said;
      await before;
      const result = await thread.settled();
      if (said !== before) continue;
      const run = currentRun(thread.state);
      if (!run || !isPresent || !needsPerson(run)) return result;
      output.note(promptFor(run));
      // An order from the console ends the wait too.
      await new Promise<void>((resolve) => {
        onChange = resolve;
        void thread.nextEvent().then(resolve);
      });
    }
  } finally {
    lines.close();
  }
}

function needsPerson(run: Run): boolean {
  // A run that still works when its thread has settled has been deleted.
  if (run.status === "running" || run.pause?.cause === "setup") return false;
  return run.status !== "finished" || run.publication === "offered";
}
