import type { CallStarted, Logged } from "../log/events.ts";
import type { Excerpt, Part } from "../log/request-parts.ts";
import { DELETED } from "../log/scrub.ts";
import type { Message } from "../message.ts";
import type { ModelMessage, ModelRequest } from "../model.ts";
import { olderExcerpt } from "./older-excerpts.ts";

/**
 * The request that the call at position `call` sent, less what has been deleted since.
 * An image has its `key` in the thread's blob store, and its bytes only when `files` holds that key.
 */
export function rebuildRequest(
  events: Logged[],
  call: number,
  files: ReadonlyMap<string, Uint8Array> = new Map(),
): ModelRequest | undefined {
  const bySeq = new Map(events.map((event) => [event.seq, event]));
  const chain = chainOf(bySeq, call);
  const last = chain.at(-1);
  if (!last?.request) return undefined;
  const read = readerOf(events, bySeq);
  const parts: { part: Part; seen: number }[] = [];
  for (const { request, seen } of chain) {
    parts.length = request?.keep ?? 0;
    for (const part of request?.parts ?? []) parts.push({ part, seen });
  }
  const turns: ModelMessage[] = [];
  for (const { part, seen } of parts) {
    const turn = turns.at(-1);
    if ("role" in part) {
      turns.push({ ...JSON.parse(part.text ?? "{}"), role: part.role, text: "" });
    } else if ("image" in part && turn && turn.role !== "assistant") {
      const base64 = Buffer.from(files.get(part.image) ?? []).toString("base64");
      turn.images = [
        ...(turn.images ?? []),
        { mediaType: part.mediaType, base64, key: part.image },
      ];
    } else if (turn && !("image" in part)) {
      turn.text += "of" in part ? read(part, seen) : part.text;
    }
  }
  const [system, ...messages] = turns;
  const options = chain.findLast(({ request }) => request?.maxOutputTokens !== undefined)?.request;
  const { tools, expectsCall, maxOutputTokens = 0 } = options ?? {};
  return {
    caller: last.role,
    system: system?.text ?? "",
    messages,
    ...(tools && { tools: JSON.parse(tools.text) }),
    ...(expectsCall && { expectsCall }),
    maxOutputTokens,
  };
}

/** The calls that this one builds on, oldest first, and then itself. Empty when one is missing. */
function chainOf(bySeq: Map<number, Logged>, call: number): CallStarted[] {
  const chain: CallStarted[] = [];
  let seq: number | undefined = call;
  while (seq !== undefined) {
    const event = bySeq.get(seq);
    if (event?.type !== "call.started") return [];
    chain.push(event);
    seq = event.request?.base;
  }
  return chain.reverse();
}

function readerOf(
  events: Logged[],
  bySeq: Map<number, Logged>,
): (excerpt: Excerpt, seen: number) => string {
  const edits = events.filter((event) => event.type === "message.edited");
  const deletions = new Map(
    events.filter((event) => event.type === "message.deleted").map(({ id, seq }) => [id, seq]),
  );
  const deleted = events
    .filter((event) => event.type === "message")
    .filter(({ message }) => deletions.has(message.id))
    .map(({ seq, message }) => ({ seq, when: deletions.get(message.id) ?? 0 }));
  return (excerpt, seen) => {
    const { of, file, range = [] } = excerpt;
    const source = bySeq.get(of);
    if (source?.type === "summary") {
      const isErased = deleted.some(({ seq, when }) => seq <= source.upTo && when > of);
      return isErased ? DELETED : source.text.slice(...range);
    }
    if (source?.type !== "message" || deletions.has(source.message.id)) return DELETED;
    const edit = edits.findLast(({ id, seq }) => id === source.message.id && seq <= seen);
    const message: Message = { ...source.message, seq: of, text: (edit ?? source.message).text };
    const text = file === undefined ? message.text : message.files?.[file]?.text;
    return (olderExcerpt(message, excerpt) ?? text)?.slice(...range) ?? "";
  };
}
