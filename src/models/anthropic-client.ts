import { APIError, BaseAnthropic } from "@anthropic-ai/sdk";
import { Stream } from "@anthropic-ai/sdk/streaming";
import type { ModelSettings } from "../config/settings.ts";
import { type Client, SDK_OPTIONS } from "./client.ts";
import { failureFrom } from "./failure.ts";

/** The SDK adds these to every request, though they may be meant for another server. Null removes one. */
function withoutCustomHeaders(): Record<string, null> {
  const names = process.env.ANTHROPIC_CUSTOM_HEADERS?.match(/^[^:\n]+(?=:)/gm) ?? [];
  return Object.fromEntries(names.map((name) => [name.trim(), null]));
}

export function createClient({ apiKey, headers }: ModelSettings): Client {
  // The SDK sends the key in `authorization`, and many gateways read only the older header.
  const keyHeaders = apiKey ? { "x-api-key": apiKey } : { authorization: null };
  // Given no key, the SDK would look for the machine's own account and send it to any server.
  const sdk = new BaseAnthropic({
    apiKey: apiKey || "none",
    defaultHeaders: { ...withoutCustomHeaders(), ...keyHeaders, ...headers },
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
        ? failureFrom(error.error ?? error.message, { status: error.status }, error.headers)
        : undefined,
  };
}
