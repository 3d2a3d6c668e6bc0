import type { Json } from "../../team/message.ts";
import type { ModelMessage, ModelReply, ModelRequest, Usage } from "../../team/model.ts";
import { isRecord } from "../../team/text/text.ts";
import { isCutOff } from "../finish-reason.ts";
import { type Fields, parseJson } from "../json.ts";
import { chatUserMessage, echoOf } from "../served/wire.ts";

/** The part of LangChain's `AIMessage` that is read. */
export interface LangChainReply {
  content: string | object[];
  tool_calls?: { id?: string; name: string; args: unknown }[];
  invalid_tool_calls?: { id?: string; name?: string; args?: string }[];
  /** On a streamed reply. Unlike `tool_calls`, these have not been completed by guesswork. */
  tool_call_chunks?: { id?: string; name?: string; args?: string }[];
  usage_metadata?: {
    input_tokens: number;
    output_tokens: number;
    input_token_details?: { cache_read?: number; cache_creation?: number };
  };
  response_metadata?: object;
  additional_kwargs?: object;
}

const REASON_FIELDS = ["finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason"];

function langChainMessage(turn: ModelMessage, model: string): Fields {
  if (turn.role === "tool") {
    return { role: "tool", content: turn.text, tool_call_id: turn.toolCallId };
  }
  if (turn.role === "user") return chatUserMessage(turn.text, turn.images);
  const echo = echoOf(turn, model);
  return {
    role: "assistant",
    content: echo.content ?? turn.text,
    additional_kwargs: echo.additional ?? {},
    tool_calls: (turn.toolCalls ?? []).map(({ id, name, arguments: written }) => ({
      type: "tool_call",
      id,
      name,
      args: parseJson(written),
    })),
  };
}

/** Plain objects, which any version of LangChain turns into its own classes. */
export function toLangChain(request: ModelRequest, model: string): Fields[] {
  const system = request.system ? [{ role: "system", content: request.system }] : [];
  return [...system, ...request.messages.map((turn) => langChainMessage(turn, model))];
}

export function textOf({ content }: LangChainReply): string {
  if (typeof content === "string") return content;
  const isAnswer = (block: Fields): boolean => block.type === "text" && !block.thought;
  return content.map((block) => (isRecord(block) && isAnswer(block) ? block.text : "")).join("");
}

function wasCutOff(message: LangChainReply, usage: Usage | undefined): boolean {
  const metadata: Fields = { ...message.additional_kwargs, ...message.response_metadata };
  const reasons = REASON_FIELDS.flatMap((field) => metadata[field] ?? []);
  return isCutOff(reasons.join(", "), usage) || metadata.status === "incomplete";
}

/** Signed thinking travels in content blocks or beside them, depending on the provider. */
function echoFrom(message: LangChainReply, model: string): Json | undefined {
  const { tool_calls: _calls, ...additional }: Fields = { ...message.additional_kwargs };
  const content = Array.isArray(message.content) ? message.content : undefined;
  if (!content && Object.keys(additional).length === 0) return undefined;
  return JSON.parse(JSON.stringify({ model, content, additional }));
}

export function fromLangChainReply(message: LangChainReply, model: string): ModelReply {
  const parsed = (message.tool_calls ?? []).map((call) => ({
    ...call,
    args: JSON.stringify(call.args),
  }));
  const written = message.tool_call_chunks?.length
    ? message.tool_call_chunks
    : [...parsed, ...(message.invalid_tool_calls ?? [])];
  const toolCalls = written.map(({ id, name, args }) => ({
    id: id ?? "",
    name: name ?? "",
    arguments: args ?? "",
  }));
  const counts = message.usage_metadata;
  const usage = counts && {
    inputTokens: counts.input_tokens,
    outputTokens: counts.output_tokens,
    cachedTokens: counts.input_token_details?.cache_read,
    cacheWriteTokens: counts.input_token_details?.cache_creation,
  };
  return {
    text: textOf(message),
    toolCalls,
    cutOff: wasCutOff(message, usage),
    usage,
    echo: toolCalls.length > 0 ? echoFrom(message, model) : undefined,
  };
}
