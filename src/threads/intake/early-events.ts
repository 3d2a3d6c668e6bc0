import type {
  ChatPort,
  IncomingDeletion,
  IncomingEdit,
  IncomingMessage,
} from "../../ports/chat.ts";
import { onceFor } from "../../team/util/once-for.ts";

const KEPT_MS = 60_000;
const MOST_KEPT = 1000;

export type Early = IncomingMessage | IncomingEdit | IncomingDeletion;

/**
 * An edit or a deletion can overtake its message, and a reply the mention that opens its thread. They
 * mean nothing to us yet, so they wait here for a minute. What a crash takes from here is caught up on.
 */
class EarlyEvents {
  readonly #kept = new Map<Early, number>();

  /** Gives the function that forgets it. */
  keep(event: Early): () => void {
    const now = Date.now();
    for (const [kept, at] of this.#kept) {
      if (this.#kept.size < MOST_KEPT && now - at < KEPT_MS) break;
      this.#kept.delete(kept);
    }
    if (event.kind !== "message" || !event.topLevel) this.#kept.set(event, now);
    return () => void this.#kept.delete(event);
  }

  takeWaitingFor(message: IncomingMessage): Early[] {
    const waiting = [...this.#kept.keys()].filter((event) => waitsFor(event, message));
    for (const event of waiting) this.#kept.delete(event);
    return waiting;
  }
}

/** A platform's one list, since a message may come live or through a thread's catch-up. */
export const earlyEventsOf = onceFor((_chat: ChatPort): EarlyEvents => new EarlyEvents());

function waitsFor(event: Early, { id, address, at = 0 }: IncomingMessage): boolean {
  if (event.kind !== "message") return event.messageId === id;
  const isSameThread =
    event.address.channel === address.channel && event.address.thread === address.thread;
  return isSameThread && (event.at ?? 0) >= at;
}
