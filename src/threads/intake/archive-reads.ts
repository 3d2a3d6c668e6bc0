import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import PQueue from "p-queue";
import { isTransient } from "../../delivery/send/retry.ts";
import { type Archive, ChatError, type ChatPort } from "../../ports/chat.ts";
import { onceFor } from "../../team/util/once-for.ts";
import { scaled, untilAborted } from "../../team/util/timing.ts";
import type { Host } from "../host.ts";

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

const readsOf = onceFor((_chat: ChatPort) => ({
  queue: new PQueue({ concurrency: THREADS_AT_ONCE }),
  /** The queued reads that were not urgent when last asked, by their id in the queue. */
  notUrgent: new Map<string, Required<Request>>(),
}));

/**
 * After a restart every open thread asks at once, and Slack allows about fifty reads a minute. So
 * they take turns, the urgent ones first, and one that is told to wait holds up the others.
 */
export async function readArchive<T>(
  { chat }: Host,
  { signal, isUrgent }: Request,
  read: (archive: Archive) => Promise<T>,
): Promise<T> {
  const { archive } = chat;
  if (!archive) throw new ChatError("setup", "This platform's messages cannot be read back.");
  let failures = 0;
  // Not p-retry: the platform names the wait, and the read keeps its turn while it waits.
  const attempt = async (): Promise<{ result: T } | undefined> => {
    try {
      return { result: await untilAborted(read(archive), signal) };
    } catch (error) {
      if (!isTransient(error)) throw error;
      if (error.retryAfterMs === undefined && ++failures === MOST_FAILURES) throw error;
      const delay = error.retryAfterMs ?? scaled(FIRST_RETRY_MS * 2 ** (failures - 1));
      return sleep(delay, undefined, { signal });
    }
  };
  for (;;) {
    signal.throwIfAborted();
    const done = await (isUrgent ? inTurn(chat, { signal, isUrgent }, attempt) : attempt());
    if (done) return done.result;
  }
}

function inTurn<T>(chat: ChatPort, request: Required<Request>, work: () => Promise<T>): Promise<T> {
  const { queue, notUrgent } = readsOf(chat);
  const id = randomUUID();
  const promote = (): void => {
    for (const [other, { signal, isUrgent }] of notUrgent) {
      if (!signal.aborted && !isUrgent()) continue;
      notUrgent.delete(other);
      if (!signal.aborted) queue.setPriority(other, 1);
    }
  };
  const run = (): Promise<T> => {
    notUrgent.delete(id);
    return work().finally(promote);
  };
  notUrgent.set(id, request);
  return queue.add(run, { id, signal: request.signal });
}
