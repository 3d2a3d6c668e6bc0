import type { ModelMessage, ModelRequest } from "../../team/model.ts";
import { isRecord } from "../../team/text/text.ts";
import type { Fields } from "../json.ts";
import { turnsToCache, withCacheMark } from "./cache-marks.ts";
import type { Quirks } from "./quirks.ts";
import { chatTool, chatUserMessage, echoOf } from "./wire.ts";

/** Google's placeholder for a call that its model did not make. */
const UNSIGNED = { google: { thought_signature: "skip_thought_signature_validator" } };

function chatMessage(turn: ModelMessage, model: string, quirks: Quirks): Fields {
  if (turn.role === "tool") {
    return { role: "tool", tool_call_id: turn.toolCallId, content: turn.text };
  }
  if (turn.role === "user") return chatUserMessage(turn.text, turn.images);
  if (!turn.toolCalls?.length) return { role: "assistant", content: turn.text };
  const echo = echoOf(turn, model);
  const extras: unknown[] = Array.isArray(echo.calls) ? echo.calls : [];
  return {
    ...(quirks.echoes && isRecord(echo.message) ? echo.message : {}),
    role: "assistant",
    content: turn.text.trim() ? turn.text : null,
    tool_calls: turn.toolCalls.map((call, index) => ({
      id: call.id,
      type: "function",
      function: { name: call.name, arguments: call.arguments },
      extra_content: extras[index] ?? (quirks.signsCalls && index === 0 ? UNSIGNED : undefined),
    })),
  };
}

/** A mark goes on a part, so every text becomes one: a turn must look the same once its mark moves on. */
function asParts(message: Fields, isMarked: boolean): Fields {
  const { content } = message;
  const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
  if (!Array.isArray(parts)) return message;
  return { ...message, content: isMarked ? withCacheMark(parts) : parts };
}

function chatMessages(model: string, request: ModelRequest, quirks: Quirks): Fields[] {
  const system = request.system ? [{ role: "system", content: request.system }] : [];
  const turns = request.messages.map((turn) => chatMessage(turn, model, quirks));
  if (!quirks.marksCache) return [...system, ...turns];
  const marked = turnsToCache(request);
  return [
    ...system.map((message) => asParts(message, true)),
    ...turns.map((message, index) => asParts(message, marked.has(index))),
  ];
}

export function chatBody(model: string, request: ModelRequest, quirks: Quirks): Fields {
  const forced = request.tools && request.expectsCall && quirks.forcesCalls;
  return {
    model,
    tools: request.tools?.map(chatTool),
    messages: chatMessages(model, request, quirks),
    tool_choice: forced ? "required" : undefined,
    [quirks.limitField]: request.maxOutputTokens,
    temperature: quirks.temperature,
    reasoning_effort: quirks.reasoningEffort,
    stream: quirks.stream || undefined,
    stream_options: quirks.stream && quirks.streamUsage ? { include_usage: true } : undefined,
  };
}
