import type { Image, ModelMessage, ModelRequest, ToolCall } from "../../team/model.ts";
import { isRecord } from "../../team/text/text.ts";
import { type Fields, parseJson } from "../json.ts";
import { turnsToCache, withCacheMark } from "./cache-marks.ts";
import type { Quirks } from "./quirks.ts";
import { ThinkingPrefix } from "./thinking-prefix.ts";
import { echoOf } from "./wire.ts";

/** A stored run may hold another server's ids, which can repeat and hold any character. */
class CallIds {
  readonly #used = new Set<string>();
  readonly #latest = new Map<string, string>();

  forCall(id: string): string {
    let sent = id.replace(/[^\w-]/g, "_");
    while (this.#used.has(sent)) sent = `${sent}_${this.#used.size}`;
    this.#used.add(sent);
    this.#latest.set(id, sent);
    return sent;
  }

  forResult(id: string): string {
    return this.#latest.get(id) ?? id;
  }
}

function textBlocks(text: string): Fields[] {
  return text.trim() ? [{ type: "text", text }] : [];
}

function imageBlock({ mediaType, base64 }: Image): Fields {
  return { type: "image", source: { type: "base64", media_type: mediaType, data: base64 } };
}

function callBlock({ id, name, arguments: written }: ToolCall, ids: CallIds): Fields {
  return { type: "tool_use", id: ids.forCall(id), name, input: parseJson(written) };
}

/** Thinking is signed together with all that precedes it, so each block returns to its place. */
function inEchoedOrder(echo: Fields, text: Fields[], calls: Fields[]): Fields[] {
  const echoed = Array.isArray(echo.blocks) ? echo.blocks.filter(isRecord) : [];
  const placed = echoed.flatMap((block) => {
    if (block.type === "text") return text.splice(0, 1);
    return block.type === "tool_use" ? calls.splice(0, 1) : [block];
  });
  return [...placed, ...text, ...calls];
}

function blocksOf(turn: ModelMessage, echo: Fields, ids: CallIds): Fields[] {
  if (turn.role === "tool") {
    const id = ids.forResult(turn.toolCallId);
    const images = turn.images?.map(imageBlock) ?? [];
    const content = images.length > 0 ? [...textBlocks(turn.text), ...images] : turn.text;
    return [{ type: "tool_result", tool_use_id: id, content }];
  }
  const text = textBlocks(turn.text);
  if (turn.role === "user") return [...(turn.images ?? []).map(imageBlock), ...text];
  const calls = (turn.toolCalls ?? []).map((call) => callBlock(call, ids));
  return inEchoedOrder(echo, text, calls);
}

function messagesOf(
  model: string,
  request: ModelRequest,
  quirks: Quirks,
  prefix: ThinkingPrefix,
): Fields[] {
  const ids = new CallIds();
  const marked = quirks.marksCache ? turnsToCache(request) : undefined;
  const messages: { role: string; content: Fields[] }[] = [];
  for (const [index, turn] of request.messages.entries()) {
    const echo = quirks.echoes ? echoOf(turn, model) : {};
    const isVoid = echo.prefix !== undefined && echo.prefix !== prefix.digest();
    const blocks = blocksOf(turn, isVoid ? {} : echo, ids);
    prefix.add(blocks);
    const content = marked?.has(index) ? withCacheMark(blocks) : blocks;
    const role = turn.role === "assistant" ? "assistant" : "user";
    const last = messages.at(-1);
    // All the results of a round belong in one message.
    if (last?.role === role) last.content.push(...content);
    else messages.push({ role, content });
  }
  return messages;
}

function effortFields(effort: string | undefined): Fields {
  if (effort === undefined) return {};
  // The newest models cannot be kept from thinking, and `low` is their least.
  if (effort === "none" || effort === "minimal") return { output_config: { effort: "low" } };
  return { thinking: { type: "adaptive" }, output_config: { effort } };
}

export function anthropicBody(model: string, request: ModelRequest, quirks: Quirks): Fields {
  const system = textBlocks(request.system);
  const tools = request.tools?.map(({ name, description, parameters }) => ({
    name,
    description,
    input_schema: { type: "object", ...parameters },
  }));
  return {
    model,
    tools,
    ...(system.length > 0 && { system: quirks.marksCache ? withCacheMark(system) : system }),
    messages: messagesOf(model, request, quirks, new ThinkingPrefix([...(tools ?? []), ...system])),
    max_tokens: request.maxOutputTokens,
    temperature: quirks.temperature,
    ...effortFields(quirks.reasoningEffort),
    stream: quirks.stream || undefined,
  };
}
