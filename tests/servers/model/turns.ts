import type { Body, SeenRequest } from "./types.ts";

/** A message of any API. */
export interface Turn {
  role: string;
  text: string;
  name?: string;
  calls: { id: string; name: string }[];
  resultOf?: string;
}

function textOf(content: Body): string {
  if (Array.isArray(content)) return content.map((part) => part.text ?? "").join("");
  return content ?? "";
}

function chatTurns(body: Body): Turn[] {
  return body.messages.map((message: Body) => ({
    role: message.role === "developer" ? "system" : message.role,
    text: textOf(message.content),
    name: message.name,
    calls: (message.tool_calls ?? []).map((call: Body) => ({
      id: call.id,
      name: call.function.name,
    })),
    resultOf: message.tool_call_id,
  }));
}

function responsesTurns(body: Body): Turn[] {
  const turns: Turn[] = [];
  if (body.instructions) turns.push({ role: "system", text: body.instructions, calls: [] });
  for (const item of body.input) {
    if (item.type === "function_call") {
      if (turns.at(-1)?.role !== "assistant")
        turns.push({ role: "assistant", text: "", calls: [] });
      turns.at(-1)?.calls.push({ id: item.call_id, name: item.name });
    } else if (item.type === "function_call_output") {
      turns.push({ role: "tool", text: textOf(item.output), calls: [], resultOf: item.call_id });
    } else if (item.role) {
      turns.push({ role: item.role, text: textOf(item.content), calls: [] });
    }
  }
  return turns;
}

function anthropicTurns(body: Body): Turn[] {
  const turns: Turn[] = body.system
    ? [{ role: "system", text: textOf(body.system), calls: [] }]
    : [];
  for (const { role, content } of body.messages) {
    const blocks: Body[] = Array.isArray(content) ? content : [];
    const results = blocks.filter(({ type }) => type === "tool_result");
    for (const result of results) {
      turns.push({
        role: "tool",
        text: textOf(result.content),
        calls: [],
        resultOf: result.tool_use_id,
      });
    }
    if (results.length > 0 && results.length === blocks.length) continue;
    turns.push({
      role,
      text: textOf(content),
      calls: blocks.filter(({ type }) => type === "tool_use"),
    });
  }
  return turns;
}

export function turnsOf(body: Body, api: SeenRequest["api"] = "chat"): Turn[] {
  return { chat: chatTurns, responses: responsesTurns, anthropic: anthropicTurns }[api](body);
}

export function toolNamesOf(body: Body): string[] {
  return (body.tools ?? []).map((tool: Body) => tool.function?.name ?? tool.name);
}

export function pieces(text: string, size = 24): string[] {
  const result = [];
  for (let at = 0; at < text.length; at += size) result.push(text.slice(at, at + size));
  return result;
}
