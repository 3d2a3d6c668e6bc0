import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { hasProcess } from "../../app/terminal-runs.ts";
import type { QueuedCommand, Thread } from "../../ports/store.ts";
import type { OpenedStore } from "../../store/opened.ts";
import { Refusal } from "../../threads/refusal.ts";

export interface Request {
  id: number;
  config: string | undefined;
  command: QueuedCommand;
}

export interface Answer {
  refusal?: string;
}

/**
 * Gives the console's order to a terminal run. One with no process gets a new one, because it has a
 * folder, settings and team code of its own.
 */
export async function orderTerminalRun(
  store: OpenedStore,
  config: string | undefined,
  thread: Thread,
  command: QueuedCommand,
): Promise<void> {
  if (await hasProcess(store, thread)) {
    await store.enqueue(thread.platform, thread.address, randomUUID(), command);
    return;
  }
  const child = fork(new URL("./order-process.js", import.meta.url), {
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  child.send({ id: thread.id, config, command } satisfies Request);
  const { refusal }: Answer = await Promise.race([
    once(child, "message").then(([answer]) => answer),
    once(child, "close").then(() => ({
      refusal: "Its process failed. The server's log says why.",
    })),
  ]);
  if (refusal) throw new Refusal(refusal);
}
