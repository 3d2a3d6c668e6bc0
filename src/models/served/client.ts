import { Dispatcher, getGlobalDispatcher } from "undici";
import { OPENAI_URL } from "../../config/providers.ts";
import type { ModelSettings } from "../../config/settings.ts";
import { Failure } from "../failure.ts";
import type { Fields } from "../json.ts";

export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The SDK must not retry, since each attempt reserves budget. `Transport` does the time-outs. */
export const SDK_OPTIONS = { maxRetries: 0, timeout: LONGEST_TIMER_MS, logLevel: "off" } as const;

/** Keeps requests on the model's own server, and lifts the limit of five minutes' silence that `fetch` has. */
export function fetchOptionsFor({ baseUrl = OPENAI_URL }: ModelSettings): { dispatcher: never } {
  const dispatcher = new Dispatcher();
  dispatcher.dispatch = (options, handler): boolean => {
    const { origin } = new URL(options.origin ?? "");
    // At a redirect `fetch` drops only `authorization`, and other headers hold keys too.
    if (origin !== new URL(baseUrl).origin) throw new Failure("redirected", `to ${origin}`);
    const patient = { ...options, headersTimeout: 0, bodyTimeout: 0 };
    return getGlobalDispatcher().dispatch(patient, handler);
  };
  // Node's types describe an older undici than the installed one.
  return { dispatcher: dispatcher as never };
}

/** An SDK adds this variable's headers to every request, though they may be meant for another server. Null removes one. */
export function withoutHeadersIn(variable: string): Record<string, null> {
  const names = process.env[variable]?.match(/^[^:\n]+(?=:)/gm) ?? [];
  return Object.fromEntries(names.map((name) => [name.trim(), null]));
}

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
