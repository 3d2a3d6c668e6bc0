import type { ModelSettings } from "../config/settings.ts";
import { patientDispatcher } from "../http/patient.ts";
import type { Failure } from "./failure.ts";
import type { Fields } from "./json.ts";

export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Each attempt has to fit the budget, and the transport keeps the time. */
export const SDK_OPTIONS = {
  maxRetries: 0,
  timeout: LONGEST_TIMER_MS,
  // Node's types describe an older undici than the installed one.
  fetchOptions: { dispatcher: patientDispatcher as never },
  logLevel: "off",
} as const;

/** A vendor's SDK, which does the HTTP and splits a stream into its events. It never retries. */
export interface Client {
  /** A POST, or a GET when there is no body. Rejects unless the status is good. */
  send(address: string, body: Fields | undefined, signal: AbortSignal): Promise<Response>;
  /** Ends quietly when the call is aborted, so the caller has to check for that. */
  events(response: Response, call: AbortController): AsyncIterable<unknown>;
  /** The server's own words, if that is what the SDK threw. */
  answerIn(error: unknown): Failure | undefined;
}

export type CreateClient = (settings: ModelSettings) => Client;
