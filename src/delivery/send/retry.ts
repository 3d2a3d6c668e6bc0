import { ChatError } from "../../ports/chat.ts";
import { scaled } from "../../team/util/timing.ts";
import type { Destination } from "./destination.ts";

/** After a write with an unknown outcome, wait this long before looking for it. */
export const SETTLING_MS = 2000;
/** At these times after such a write, a sweep looks for copies that landed late. */
export const SWEEPS_MS = [5000, 30_000, 120_000];

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 60_000;

export function isTransient(error: unknown): error is ChatError & { fault: "busy" | "uncertain" } {
  return error instanceof ChatError && (error.fault === "busy" || error.fault === "uncertain");
}

export function isUncertain(error: unknown): boolean {
  return error instanceof ChatError && error.fault === "uncertain";
}

/** Rejects at the abort. With no time to wait, it sets no timer. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  if (ms <= 0) return;
  await new Promise<void>((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener("abort", end);
  });
  signal?.throwIfAborted();
}

/**
 * Retries through rate limits and outages, and throws any other fault. This is not p-retry, which
 * drops a result that arrives after the abort: here that is the id of a post that has landed.
 */
export async function withRetries<T>(
  { logger, held, signal }: Destination,
  work: () => Promise<T>,
  maxAttempts = Number.POSITIVE_INFINITY,
): Promise<T> {
  for (let failures = 0; ; failures++) {
    signal.throwIfAborted();
    try {
      return await work();
    } catch (error) {
      if (!isTransient(error) || failures + 1 >= maxAttempts) throw error;
      logger.warn({ thread: held.thread.id }, `A write will be tried again: ${error.message}`);
      const backOff = scaled(Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** failures));
      const least = isUncertain(error) ? scaled(SETTLING_MS) : 0;
      await pause(Math.max(least, error.retryAfterMs ?? backOff), signal);
    }
  }
}

/** About a day's worth. */
const BEST_EFFORT_ATTEMPTS = 1440;

/** For writes that no post waits for. False when the platform refuses. */
export async function bestEffort(
  destination: Destination,
  what: string,
  work: () => Promise<void>,
): Promise<boolean> {
  try {
    await withRetries(destination, work, BEST_EFFORT_ATTEMPTS);
    return true;
  } catch (error) {
    if (!(error instanceof ChatError)) throw error;
    destination.logger.warn(
      { thread: destination.held.thread.id },
      `Could not ${what}: ${error.message}`,
    );
    return false;
  }
}
