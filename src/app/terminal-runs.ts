import type { Settings } from "../config/settings.ts";
import { TERMINAL } from "../ports/chat.ts";
import type { Thread } from "../ports/store.ts";
import { createRedactor } from "../redaction/redact.ts";
import type { Release } from "../store/engine.ts";
import type { OpenedStore } from "../store/opened.ts";
import { lostCalls } from "../team/budget/meter.ts";
import type { Event } from "../team/log/events.ts";
import { fold } from "../team/log/fold.ts";
import { currentRun } from "../team/log/state.ts";
import { appendTo } from "../threads/runner/thread-log.ts";
import { isWrappingUp } from "../threads/wrap-up.ts";

const INTERRUPTED: Event = {
  type: "run.paused",
  cause: "interrupted",
  reason: "It was interrupted: the process that ran it ended, as when its terminal is closed.",
};

/** The process that runs a terminal's thread holds this for as long as it lives. Undefined when one does. */
export function tryHoldThread(
  store: OpenedStore,
  { address }: Pick<Thread, "address">,
): Promise<Release | undefined> {
  return store.tryHold(address.thread);
}

export async function hasProcess(store: OpenedStore, thread: Thread): Promise<boolean> {
  const release = await tryHoldThread(store, thread);
  await release?.();
  return !release;
}

/** Pauses the terminal runs whose process has died, and charges the calls that it left open. */
export async function markInterrupted(store: OpenedStore, settings: Settings): Promise<void> {
  const host = { settings, chat: { local: true }, redact: createRedactor(settings.secrets) };
  for (const id of await store.markedBusy([TERMINAL])) {
    const thread = await store.thread(id);
    const release = thread && (await tryHoldThread(store, thread));
    if (!release) continue;
    try {
      const state = fold(await store.events(id));
      const run = currentRun(state);
      // It stays busy, so that a resume hands its files over.
      if (isWrappingUp(run)) continue;
      const held = await store.take(id);
      const events = [...lostCalls(run), ...(run?.status === "running" ? [INTERRUPTED] : [])];
      await appendTo(host, held)(structuredClone(events), state, {});
      await held.release();
    } finally {
      await release();
    }
  }
}
