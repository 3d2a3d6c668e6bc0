import { parseJson } from "../../models/json.ts";
import { imagesIn } from "../../team/images.ts";
import type { Logged, Reply } from "../../team/log/events.ts";
import type { ModelRequest } from "../../team/model.ts";
import { rebuildRequest } from "../../team/requests/request-record.ts";
import { readChoice } from "../../team/supervisor/choice.ts";
import { isRecord } from "../../team/text/text.ts";
import { isSubmit } from "../../team/turn/submit.ts";
import type { Omission } from "./omissions.ts";
import type { Call, Exchange } from "./work.ts";

/** What erasure leaves of a standing instruction, whose message may be in another thread. */
const ERASED_INSTRUCTION = /^(- | {2}).*\(deleted\)/m;

/** Gives a call's request, or the reason why neither it nor its reply may be exported. */
export type RequestReader = (call: Call) => ModelRequest | Omission;

export function requestReader(events: Logged[]): RequestReader {
  const tainted = firstReadOfDeleted(events);
  return ({ seq }) => {
    if (seq >= tainted) return "deleted";
    const request = rebuildRequest(events, seq);
    if (!request) return "unrecorded";
    if (ERASED_INSTRUCTION.test(request.system)) return "deleted";
    // Nothing can take a name or a secret out of a picture.
    const hasImage = request.messages.some((turn) => imagesIn(turn).length > 0);
    return hasImage ? "image" : request;
  };
}

/** Erasure leaves what models wrote, and from this call on any of that may repeat the message. */
function firstReadOfDeleted(events: Logged[]): number {
  const deleted = new Set(
    events.flatMap((event) => (event.type === "message.deleted" ? event.id : [])),
  );
  const readable = new Set<string>();
  for (const event of events) {
    if (event.type === "message" && deleted.has(event.message.id)) readable.add(event.message.id);
    else if (event.type === "message.deleted") readable.delete(event.id);
    else if (event.type === "call.started" && readable.size > 0) return event.seq;
  }
  return Number.POSITIVE_INFINITY;
}

/** What is wrong with a reply in itself, whatever became of the work. */
export function faultOf(
  call: Call,
  request: ModelRequest,
  { calls }: Exchange,
): Omission | undefined {
  const { reply } = call;
  if (reply.cutOff) return "cutOff";
  if (!callsAreSound(reply, request)) return "unusable";
  if (call.toolFailed) return "toolFailed";
  const isLast = call === calls.at(-1);
  if (reply.toolCalls.some(isSubmit))
    return isLast && !isLastChance(calls) ? undefined : "unusable";
  if (request.expectsCall && !request.tools?.some(isSubmit))
    return isLast && isChoice(reply, request) ? undefined : "unusable";
  // A last reply's calls were never run, and words that were not the last were asked for again.
  if (reply.toolCalls.length > 0) return isLast ? "unusable" : undefined;
  return isLast && reply.text.trim() && !isLastChance(calls) ? undefined : "unusable";
}

/** After two refused answers no third is asked for, so the log cannot show that the last was taken. */
function isLastChance(calls: Call[]): boolean {
  return calls.filter(({ reply }) => reply.toolCalls.every(isSubmit)).length > 2;
}

function callsAreSound({ toolCalls }: Reply, { tools = [] }: ModelRequest): boolean {
  return toolCalls.every(
    (call) =>
      tools.some(({ name }) => name === call.name) && isRecord(parseJson(call.arguments || "{}")),
  );
}

/** A call was asked for, and where it is a choice, it names one of the options. */
function isChoice(reply: Reply, { tools }: ModelRequest): boolean {
  if (reply.toolCalls.length === 0) return false;
  const properties = tools?.[0]?.parameters.properties;
  const names = isRecord(properties) && isRecord(properties.next) && properties.next.enum;
  if (!Array.isArray(names)) return true;
  const options = names.map((name) => ({ name }));
  return "next" in readChoice(reply, options);
}
