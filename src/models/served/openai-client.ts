import OpenAI from "openai";
import { Stream } from "openai/streaming";
import { PROVIDERS, providerOf } from "../../config/providers.ts";
import type { ModelSettings } from "../../config/settings.ts";
import { failureFrom } from "../failure.ts";
import { type Client, fetchOptionsFor, SDK_OPTIONS, withoutHeadersIn } from "./client.ts";

/** Keeps the whole error body. The stock client drops any that is not `{error: …}`. */
class WholeErrorClient extends OpenAI {
  protected override makeStatusError(
    status: number,
    body: object | undefined,
    text: string | undefined,
    headers: Headers,
  ): InstanceType<typeof OpenAI.APIError> {
    return new OpenAI.APIError(status, body ?? { message: text ?? "" }, text, headers);
  }
}

export function createClient(settings: ModelSettings): Client {
  const { apiKey, headers } = settings;
  const provider = providerOf(settings);
  const keyHeader = provider?.keyHeader ? { [provider.keyHeader]: apiKey } : {};
  const keyHeaders = apiKey
    ? { authorization: `Bearer ${apiKey}`, ...keyHeader }
    : { authorization: null };
  // Explicit values, or the client would send the environment's OpenAI account to any server.
  const sdk = new WholeErrorClient({
    apiKey: apiKey || "none",
    adminAPIKey: null,
    ...(provider === PROVIDERS.openai ? {} : { organization: null, project: null }),
    defaultHeaders: { ...withoutHeadersIn("OPENAI_CUSTOM_HEADERS"), ...keyHeaders, ...headers },
    fetchOptions: fetchOptionsFor(settings),
    ...SDK_OPTIONS,
  });
  return {
    send: (address, body, signal) =>
      sdk[body ? "post" : "get"](address, { body, signal }).asResponse(),
    events: (response, call) => Stream.fromSSEResponse(response, call, sdk),
    answerIn: (error) =>
      error instanceof OpenAI.APIError && error.headers
        ? failureFrom(error.error, { status: error.status }, error.headers)
        : undefined,
  };
}
