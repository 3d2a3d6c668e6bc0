import { untilAborted } from "../../team/util/timing.ts";

const queues = new Map<string, Promise<unknown>>();

/**
 * Runs `work` after all earlier work under the same key. An abort ends the wait, not `work`.
 * With a signal, p-queue would start the next task while an aborted one is still writing files.
 */
export async function withLock<T>(
  key: string,
  signal: AbortSignal | undefined,
  work: () => Promise<T>,
): Promise<T> {
  const earlier = queues.get(key) ?? Promise.resolve();
  const mine = (signal ? untilAborted(earlier, signal) : earlier).then(work);
  const both = Promise.allSettled([earlier, mine]).then(() => {
    if (queues.get(key) === both) queues.delete(key);
  });
  queues.set(key, both);
  return mine;
}
