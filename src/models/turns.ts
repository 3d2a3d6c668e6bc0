import { randomBytes } from "node:crypto";
import { UNSEEN_IMAGE, withoutImages } from "../team/images.ts";
import type { ModelMessage, ModelRequest, ToolCall, ToolSpec } from "../team/model.ts";
import { isRecord, paragraphs } from "../team/text/text.ts";
import { parseJson } from "./json.ts";

export interface TurnRules {
  images: boolean;
  /** A tool's result can hold images. Otherwise they follow the round's results, in a user's turn. */
  imagesInResults?: boolean;
  systemRole?: boolean;
  alternates?: boolean;
  patterns?: boolean;
}

const EMPTY_TURN = "(empty)";

/** Nine letters and digits, the one form that every chat template takes. */
export function newCallId(): string {
  return randomBytes(5).toString("hex").slice(0, 9);
}

function wireName(name: string): string {
  return name.replace(/[^a-zA-Z0-9_-]/g, "_").slice(0, 64) || "unnamed";
}

/** Servers that parse earlier calls would refuse the whole conversation over one malformed call. */
function wireCall(call: ToolCall): ToolCall {
  const valid = isRecord(parseJson(call.arguments));
  return { id: call.id, name: wireName(call.name), arguments: valid ? call.arguments : "{}" };
}

function wireTurn(turn: ModelMessage, rules: TurnRules): ModelMessage {
  if (turn.role === "assistant" && turn.toolCalls?.length) {
    return { ...turn, toolCalls: turn.toolCalls.map(wireCall) };
  }
  const shown = rules.images ? turn : withoutImages(turn, UNSEEN_IMAGE);
  return shown.text.trim() ? shown : { ...shown, text: EMPTY_TURN };
}

/** Nothing may come between the results of one round, so their images follow the last. */
function withImagesAfterResults(turns: ModelMessage[]): ModelMessage[] {
  const waiting: ModelMessage[] = [];
  return turns.flatMap((turn, index) => {
    if (turn.role !== "tool") return [turn];
    if (turn.images?.length) {
      const text = `[From the result of your call ${turn.toolCallId}, and not from a person:]`;
      waiting.push({ role: "user", text, images: turn.images });
    }
    const result = withoutImages(turn, "[The image follows.]");
    return turns[index + 1]?.role === "tool" ? [result] : [result, ...waiting.splice(0)];
  });
}

function merged(
  first: ModelMessage,
  second: ModelMessage,
  users: boolean,
): ModelMessage | undefined {
  if (first.role === "assistant" && second.role === "assistant") {
    return { ...second, text: paragraphs(first.text, second.text) };
  }
  if (!users || first.role !== "user" || second.role !== "user") return undefined;
  const images = [...(first.images ?? []), ...(second.images ?? [])];
  return { role: "user", text: paragraphs(first.text, second.text), images };
}

/** An argument that is called `pattern` has a schema as its value, and stays. */
function withoutPatterns(schema: ToolSpec["parameters"]): ToolSpec["parameters"] {
  const keep = (key: string, value: unknown): unknown =>
    key === "pattern" && typeof value === "string" ? undefined : value;
  return JSON.parse(JSON.stringify(schema, keep));
}

/** The same conversation in a form that the server accepts. */
export function tidy(request: ModelRequest, rules: TurnRules): ModelRequest {
  const foldsSystem = rules.systemRole === false && request.system !== "";
  const messages: ModelMessage[] = foldsSystem ? [{ role: "user", text: request.system }] : [];
  const turns = request.messages.map((turn) => wireTurn(turn, rules));
  for (const turn of rules.imagesInResults ? turns : withImagesAfterResults(turns)) {
    const previous = messages.at(-1);
    const both = previous && merged(previous, turn, foldsSystem || rules.alternates === true);
    if (both) messages[messages.length - 1] = both;
    else messages.push(turn);
  }
  const tools = request.tools?.map((tool) => ({
    ...tool,
    name: wireName(tool.name),
    parameters: rules.patterns === false ? withoutPatterns(tool.parameters) : tool.parameters,
  }));
  return {
    ...request,
    system: foldsSystem ? "" : request.system,
    messages,
    tools: tools?.length ? tools : undefined,
  };
}

/** Gives each call an id of its own and its tool's real name. */
export function settleCalls(calls: ToolCall[], tools: ToolSpec[] = []): ToolCall[] {
  const ids = new Set<string>();
  return calls.map((call) => {
    const id = call.id && !ids.has(call.id) ? call.id : newCallId();
    ids.add(id);
    const tool =
      tools.find(({ name }) => name === call.name) ??
      tools.find(({ name }) => wireName(name) === call.name);
    return { id, name: tool?.name ?? call.name, arguments: call.arguments || "{}" };
  });
}
