import { ModelError } from "./model.ts";

/** A service other than a model is down, silent or limiting calls. Its message is shown in the thread. */
export class Unavailable extends Error {
  readonly retryAfterMs: number | undefined;

  constructor(message: string, retryAfterMs?: number) {
    super(message);
    this.retryAfterMs = retryAfterMs;
  }
}

/** Whether time alone may cure it. */
export function isOutage(error: unknown): error is Unavailable | ModelError {
  if (error instanceof ModelError) return error.fault === "transient" && !error.badReply;
  return error instanceof Unavailable;
}

/**
 * Repeats `attempt` while it fails with an outage, and rejects with another kind of error when that
 * lasts too long. `service` is shown to people, and all who give the same name back off together.
 */
export type WaitOut = <T>(
  service: string,
  attempt: () => Promise<T>,
  signal: AbortSignal,
) => Promise<T>;
