import { setTimeout as sleep } from "node:timers/promises";
import { isTransient } from "../../delivery/send/retry.ts";
import { type Archive, ChatError, type ChatPort } from "../../ports/chat.ts";
import { scaled, untilAborted } from "../../team/util/timing.ts";
import type { Host } from "../host.ts";
import { Turnstile } from "../turnstile.ts";

/** An older mention is no longer expected to be answered. */
export const CATCH_UP_AGE_MS = 24 * 3_600_000;

const THREADS_AT_ONCE = 4;
const FIRST_RETRY_MS = 500;
/** After about half a minute the run goes on with what it has, rather than wait for ever. */
const MOST_FAILURES = 7;

interface Request {
  signal: AbortSignal;
  /** Asked again each time that a read's turn could come. Left out, the read takes no turn. */
  isUrgent?(): boolean;
}

const turnstiles = new WeakMap<ChatPort, Turnstile>();

/**
 * After a restart every open thread asks at once, and Slack allows about fifty reads a minute. So
 * they take turns, the urgent ones first, and one that is told to wait holds up the others.
 */
export async function readArchive<T>(
  { chat }: Host,
  { signal, isUrgent }: Request,
  read: (archive: Archive) => Promise<T>,
): Promise<T> {
  if (!chat.archive) throw new ChatError("setup", "This platform's messages cannot be read back.");
  const turnstile = turnstiles.get(chat) ?? new Turnstile(THREADS_AT_ONCE);
  turnstiles.set(chat, turnstile);
  for (let failures = 0; ; ) {
    signal.throwIfAborted();
    const leave = isUrgent && (await turnstile.enter(signal, () => (isUrgent() ? 0 : 1)));
    try {
      return await untilAborted(read(chat.archive), signal);
    } catch (error) {
      if (!isTransient(error)) throw error;
      if (error.retryAfterMs === undefined && ++failures === MOST_FAILURES) throw error;
      const delay = error.retryAfterMs ?? scaled(FIRST_RETRY_MS * 2 ** (failures - 1));
      await sleep(delay, undefined, { signal });
    } finally {
      leave?.();
    }
  }
}
