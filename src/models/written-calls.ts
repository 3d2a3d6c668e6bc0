import type { ModelRequest, ToolCall } from "../team/model.ts";
import { isRecord } from "../team/text/text.ts";
import { parseJson } from "./json.ts";
import { withoutPartialTag } from "./reasoning.ts";
import { newCallId } from "./turns.ts";

export interface WrittenCalls {
  /** What the model said before its first call. */
  text: string;
  calls: ToolCall[];
}

const OPENING = /(?<!`)<(tool_call|function_call|tools)>(?=\s*(?:[[{`]|$))/g;
const OPENING_TAGS = ["<tool_call>", "<function_call>", "<tools>"];
const INVENTED_RESULT = /<tool_(result|response)/;
const CALL_TOKEN = /^(\[TOOL_CALLS\]|<\|python_tag\|>)\s*/;
const JSON_FENCE = /^```(?:json|tool_call|xml)?[^\S\n]*\n/;
const CALL_KEYS = ["name", "arguments", "parameters", "args", "id", "type"];
/** Each costs a reading of the rest of the reply, and a model that writes so many is in a loop. */
const MOST_BROKEN_TAGS = 50;

function unfenced(text: string): string {
  const trimmed = text.trim();
  const opening = trimmed.endsWith("```") && JSON_FENCE.exec(trimmed)?.[0];
  return opening ? trimmed.slice(opening.length, -3).trim() : trimmed;
}

/** Outside tags, only the exact shape of a call counts: data and schemas have names too. */
function callFrom(value: unknown, tagged: boolean): ToolCall | undefined {
  const call = isRecord(value) && isRecord(value.function) ? value.function : value;
  if (!isRecord(call) || typeof call.name !== "string") return undefined;
  const given = call.arguments ?? call.parameters ?? call.args;
  const isSchema = isRecord(given) && given.type === "object" && "properties" in given;
  const exact = given !== undefined && Object.keys(call).every((key) => CALL_KEYS.includes(key));
  if (isSchema || (!tagged && !exact)) return undefined;
  const { name, ...beside } = call;
  const written = typeof given === "string" ? given : JSON.stringify(given ?? beside);
  return { id: newCallId(), name, arguments: written };
}

function callsFrom(json: string, tagged: boolean): ToolCall[] {
  const whole = parseJson(json);
  const calls: ToolCall[] = [];
  for (const each of whole === undefined ? json.split(/\n+/) : [whole].flat()) {
    const call = callFrom(whole === undefined ? parseJson(String(each)) : each, tagged);
    if (!call) return [];
    calls.push(call);
  }
  return calls;
}

/** Keeps the arguments as written, so that the model can be told what is wrong with them. */
function malformedCall(body: string): ToolCall[] {
  const name = /["']?name["']?\s*:\s*["']([^"']+)["']/.exec(body)?.[1];
  if (name === undefined || parseJson(body) !== undefined) return [];
  const written = /["']?(?:arguments|parameters|args)["']?\s*:\s*(.*)$/s.exec(body)?.[1] ?? body;
  return [{ id: newCallId(), name, arguments: written.replace(/\}\s*\}$/, "}") }];
}

/** An argument may itself hold the closing tag, so the call ends at the first one outside a string. */
function endOfCall(text: string, start: number, closing: string): number {
  let isInString = false;
  for (let at = start; at < text.length; at++) {
    if (text[at] === '"') isInString = !isInString;
    else if (isInString && text[at] === "\\") at++;
    else if (!isInString && text.startsWith(closing, at)) return at;
  }
  return text.length;
}

function readTag(
  text: string,
  start: number,
  closing: string,
): { calls: ToolCall[]; end: number; isBroken?: true } {
  const end = endOfCall(text, start, closing);
  const calls = callsFrom(unfenced(text.slice(start, end)), true);
  if (calls.length > 0) return { calls, end };
  const first = text.indexOf(closing, start);
  const cut = first < 0 ? text.length : first;
  return { calls: malformedCall(unfenced(text.slice(start, cut))), end: cut, isBroken: true };
}

function taggedCalls(text: string): WrittenCalls {
  const found: WrittenCalls = { text, calls: [] };
  let [proseStart, read, fences, broken] = [0, 0, 0, 0];
  for (const { 0: tag, 1: name, index } of text.matchAll(OPENING)) {
    if (index < proseStart) continue;
    fences += text.slice(Math.max(read, proseStart), index).split("```").length - 1;
    read = index;
    if (fences % 2 === 1) continue;
    const prose = text.slice(proseStart, index);
    // Whatever follows a result that the model made up rests on that result.
    if (found.calls.length > 0 && INVENTED_RESULT.test(prose)) break;
    const { calls, end, isBroken } = readTag(text, index + tag.length, `</${name}>`);
    if (found.calls.length === 0 && calls.length > 0) found.text = text.slice(0, index).trim();
    found.calls.push(...calls);
    proseStart = end;
    if (isBroken && ++broken === MOST_BROKEN_TAGS) break;
  }
  return found;
}

/**
 * Finds calls that a model wrote into its text: in tags, or as a reply that is nothing but a call.
 * A model that was taught the tags means a call by them, even to a tool that does not exist.
 */
export function findCalls(text: string, request: ModelRequest, taught: boolean): WrittenCalls {
  const offered = (call: ToolCall): boolean =>
    request.tools?.some((tool) => tool.name === call.name) ?? false;
  const bare = unfenced(text.trim().replace(CALL_TOKEN, ""));
  const whole = callsFrom(bare, false);
  if (whole.length > 0 && whole.every(offered)) return { text: "", calls: whole };
  const tagged = taggedCalls(bare.startsWith("<") ? bare : text);
  if (tagged.calls.length > 0 && (taught || tagged.calls.some(offered))) return tagged;
  if (request.expectsCall) {
    const inProse = callsFrom(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1), false);
    if (inProse.length > 0 && inProse.every(offered)) return { text: "", calls: inProse };
  }
  return { text, calls: [] };
}

/** The part of an unfinished reply that cannot turn out to be a call. */
export function beforeCalls(text: string): string {
  if (/^\s*([[{]|<\||`{1,3}\w*$|```(json|tool_call|xml)?\s*([[{<]|$))/.test(text)) return "";
  const at = text.search(OPENING);
  return withoutPartialTag(at < 0 ? text : text.slice(0, at), OPENING_TAGS).trimEnd();
}
