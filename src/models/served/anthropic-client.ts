import { APIError, BaseAnthropic } from "@anthropic-ai/sdk";
import { Stream } from "@anthropic-ai/sdk/streaming";
import type { ModelSettings } from "../../config/settings.ts";
import { failureFrom } from "../failure.ts";
import { type Client, fetchOptionsFor, SDK_OPTIONS, withoutHeadersIn } from "./client.ts";

/** What the SDK adds to a body that is not JSON. */
const SDK_WORDS = /^\d{3} (status code \(no body\))?| \(path: [^)]*\)$/g;

export function createClient(settings: ModelSettings): Client {
  const { apiKey, headers } = settings;
  // Many gateways read only the older header.
  const keyHeaders = apiKey
    ? { authorization: `Bearer ${apiKey}`, "x-api-key": apiKey }
    : { authorization: null };
  // Given no key, the SDK would look for the machine's own account and send it to any server.
  const sdk = new BaseAnthropic({
    apiKey: apiKey || "none",
    defaultHeaders: { ...withoutHeadersIn("ANTHROPIC_CUSTOM_HEADERS"), ...keyHeaders, ...headers },
    fetchOptions: fetchOptionsFor(settings),
    ...SDK_OPTIONS,
    streamIdleTimeout: null,
    openTelemetry: false,
  });
  return {
    send: (address, body, signal) =>
      sdk[body ? "post" : "get"](address, { body, signal }).asResponse(),
    events: (response, call) => Stream.fromSSEResponse(response, call, sdk),
    answerIn: (error) =>
      error instanceof APIError && error.headers
        ? failureFrom(
            error.error ?? error.message.replace(SDK_WORDS, ""),
            { status: error.status },
            error.headers,
          )
        : undefined,
  };
}
