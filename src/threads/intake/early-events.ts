import { LRUCache } from "lru-cache";
import type { ChatPort, IncomingMessage } from "../../ports/chat.ts";
import { onceFor } from "../../team/util/once-for.ts";
import type { TextEvent } from "./receive.ts";

const KEPT_MS = 60_000;
const MOST_KEPT = 1000;

/**
 * An edit or a deletion can overtake its message, and a reply the mention that opens its thread. They
 * mean nothing to us yet, so they wait here for a minute. What a crash takes from here is caught up on.
 */
class EarlyEvents {
  readonly #kept = new LRUCache<TextEvent, true>({ max: MOST_KEPT, ttl: KEPT_MS });

  /** Gives the function that forgets it. */
  keep(event: TextEvent): () => void {
    if (event.kind !== "message" || !event.topLevel) this.#kept.set(event, true);
    return () => void this.#kept.delete(event);
  }

  takeWaitingFor(message: IncomingMessage): TextEvent[] {
    const waiting = [...this.#kept.rkeys()].filter((event) => waitsFor(event, message));
    for (const event of waiting) this.#kept.delete(event);
    return waiting;
  }
}

/** A platform's one list, since a message may come live or through a thread's catch-up. */
export const earlyEventsOf = onceFor((_chat: ChatPort): EarlyEvents => new EarlyEvents());

function waitsFor(event: TextEvent, { id, address, at = 0 }: IncomingMessage): boolean {
  if (event.kind !== "message") return event.messageId === id;
  const isSameThread =
    event.address.channel === address.channel && event.address.thread === address.thread;
  return isSameThread && (event.at ?? 0) >= at;
}
