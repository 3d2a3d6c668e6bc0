import { tidy } from "../../models/turns.ts";
import type { Reply } from "../../team/log/events.ts";
import type { ModelMessage, ModelRequest, ToolSpec } from "../../team/model.ts";

export interface ChatMessage {
  role: "system" | "user" | "assistant" | "tool";
  content?: string;
  tool_calls?: { id: string; type: "function"; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
  /** With 0, an assistant's message is context and is not learnt. */
  weight?: 0 | 1;
}

export interface ChatExample {
  messages: ChatMessage[];
  tools?: { type: "function"; function: ToolSpec }[];
}

export interface PreferencePair {
  input: ChatExample;
  preferred_output: [ChatMessage];
  non_preferred_output: [ChatMessage];
}

/** With the names and the stand-ins for empty turns that a server is sent. */
export function inputOf(request: ModelRequest): ChatExample {
  const { system, messages, tools } = tidy(request, { images: false });
  return {
    messages: [{ role: "system", content: system }, ...messages.map(messageOf)],
    ...(tools && { tools: tools.map((spec) => ({ type: "function", function: spec })) }),
  };
}

/** The reply as the next request would hold it. */
export function outputOf({ text, toolCalls }: Reply): ChatMessage {
  const said: ModelMessage = { role: "assistant", text, toolCalls };
  const alone = { caller: "", system: "", messages: [said], maxOutputTokens: 0 };
  return messageOf(tidy(alone, { images: false }).messages[0] ?? said);
}

function messageOf(turn: ModelMessage): ChatMessage {
  const { role, text: content } = turn;
  if (turn.role === "tool") return { role, tool_call_id: turn.toolCallId, content };
  if (turn.role === "user" || !turn.toolCalls?.length) return { role, content };
  return {
    role,
    ...(content.trim() && { content }),
    tool_calls: turn.toolCalls.map(({ id, ...call }) => ({ id, type: "function", function: call })),
  };
}
