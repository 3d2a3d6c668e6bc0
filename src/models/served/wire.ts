import type {
  Image,
  ModelMessage,
  ModelReply,
  ModelRequest,
  ToolSpec,
  Usage,
} from "../../team/model.ts";
import { isRecord } from "../../team/text/text.ts";
import type { Fields } from "../json.ts";
import type { Quirks } from "./quirks.ts";
import type { Receiver } from "./transport.ts";

/** Gathers one reply. Its text is as the model wrote it, inline reasoning included. */
export interface ReplyReader extends Receiver {
  readonly text: string;
  /** The server keeps reasoning apart from the text. */
  readonly reasonedApart: boolean;
  /** The model has begun to write, so the call will be charged for however it ends. */
  readonly hasOutput: boolean;
  readonly fingerprint?: string;
  /** Throws a Failure when the reply has no proper end. */
  finish(): ModelReply;
}

/** One API's requests and replies. */
export interface Wire {
  body(model: string, request: ModelRequest, quirks: Quirks): Fields;
  reader(model: string, body: Fields): ReplyReader;
}

export interface CacheCounts {
  cached_tokens?: number | null;
  cache_write_tokens?: number | null;
}

export function usageFrom(
  inputTokens: number,
  outputTokens: number,
  cache?: CacheCounts | null,
): Usage {
  return {
    inputTokens,
    outputTokens,
    ...(cache?.cached_tokens ? { cachedTokens: cache.cached_tokens } : {}),
    ...(cache?.cache_write_tokens ? { cacheWriteTokens: cache.cache_write_tokens } : {}),
  };
}

export function dataUrl(image: Image): string {
  return `data:${image.mediaType};base64,${image.base64}`;
}

/** In the form of OpenAI's chat API, which LangChain takes too. */
export function chatUserMessage(text: string, images: Image[] = []): Fields {
  if (images.length === 0) return { role: "user", content: text };
  const parts = images.map((image) => ({ type: "image_url", image_url: { url: dataUrl(image) } }));
  return { role: "user", content: [{ type: "text", text }, ...parts] };
}

/** As `chatUserMessage`. */
export function chatTool({ name, description, parameters }: ToolSpec): Fields {
  return { type: "function", function: { name, description, parameters } };
}

/** A stored run may resume on another model, which would refuse the first one's signatures. */
export function echoOf(turn: ModelMessage, model: string): Fields {
  const echo = turn.role === "assistant" ? turn.echo : undefined;
  return isRecord(echo) && echo.model === model ? echo : {};
}
