import type { HeldThread, InboxItem } from "../../ports/store.ts";
import { haltIn } from "../commands/near-misses.ts";

/** Also the time that a download is given, however soon a halt follows it. */
const LOOK_EVERY_MS = 1000;

/** The reason of a signal that a `stop` or `finish` has aborted. */
export class Halted extends Error {}

/**
 * The inbox is read in order, so `stop` and `finish` cannot overtake a slow download. They cut it short:
 * the signal that `work` is given aborts once one of them that `counts` waits in the inbox.
 */
export async function untilHalted<T>(
  held: HeldThread,
  work: (signal: AbortSignal) => Promise<T>,
  counts: (halt: InboxItem) => Promise<boolean> | boolean = () => true,
): Promise<T> {
  const halted = new AbortController();
  const look = async (): Promise<void> => {
    // A store that fails is reported by the append that follows.
    const waiting = await held.inbox().catch(() => []);
    for (const { item } of waiting) {
      const halt = haltIn(item);
      if (halt && (await counts(item))) {
        halted.abort(new Halted(`\`${halt}\` came before the download had ended.`));
      }
    }
  };
  const timer = setInterval(look, LOOK_EVERY_MS);
  try {
    return await work(halted.signal);
  } finally {
    clearInterval(timer);
  }
}
