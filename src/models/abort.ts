import { untilAborted } from "../team/util/timing.ts";

/** Never begins the work once the signal has aborted, and gives up on it as soon as that happens. */
export async function abortable<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  return untilAborted(work(), signal);
}
