import { createHash } from "node:crypto";
import type { Logged } from "../team/log/events.ts";
import type { Tables } from "./schema.ts";

type EventRow = Omit<Tables["events"], "thread_id">;
type TextRow = Omit<Tables["texts"], "thread_id">;

/** Below this a reference would be no smaller than the text. */
const LONGEST_INLINE = 40;
const INLINE = "=";
const REFERENCE = "#";
const QUOTATION = "quoted/";
/** Starts the key of an empty row that says that its thread holds a copy of its owner. */
export const COPY = `${QUOTATION}copy/`;

/** Moves every field called `text` into a row of its own, so that it is stored once and can be erased. */
export function toRows({ seq, at, ...event }: Logged): { event: EventRow; texts: TextRow[] } {
  const isPersonal = event.type === "message" && event.message.person;
  // The id of the person's message whose deletion erases this text.
  const owner = isPersonal ? event.message.id : event.type === "message.edited" ? event.id : null;
  // A summary is erased with any message up to this position.
  const covers = event.type === "summary" ? event.upTo : null;
  const quotes = (event.type === "notice" && event.quotes) || [];
  // Each quoted message gets an empty row, so that its deletion finds the notice in any thread.
  const texts: TextRow[] = quotes.map((id, index) => ({
    key: `${QUOTATION}${seq}/${index}`,
    owner: id,
    covers: null,
    body: Buffer.alloc(0),
  }));
  const { copies = [] } =
    event.type === "message" ? event.message : event.type === "tool.ended" ? event.result : {};
  for (const id of copies) {
    texts.push({ key: COPY + id, owner: id, covers: null, body: Buffer.alloc(0) });
  }
  // Text with quotations gets rows of its own, so erasing them changes no other event.
  const apart = quotes.length > 0 ? `${seq}\0` : "";
  const body = JSON.stringify(event, (field, value: unknown) => {
    if (field !== "text" || typeof value !== "string") return value;
    if (owner === null && covers === null && value.length <= LONGEST_INLINE) return INLINE + value;
    const hash = createHash("sha256").update(`${owner}\0${covers}\0${apart}`).update(value);
    const key = hash.digest("base64url").slice(0, 20);
    texts.push({ key, owner, covers, body: Buffer.from(value) });
    return REFERENCE + key;
  });
  return { event: { seq, at, body }, texts };
}

/** An erased text reads as empty. */
export function fromRows(events: EventRow[], texts: Pick<TextRow, "key" | "body">[]): Logged[] {
  const byKey = new Map(texts.map(({ key, body }) => [key, body.toString()]));
  // A reviver would make `JSON.parse` several times slower.
  const fillIn = (node: Record<string, unknown>): void => {
    for (const value of Array.isArray(node) ? node : Object.values(node))
      if (typeof value === "object" && value !== null) fillIn(value);
    const { text } = node;
    if (typeof text !== "string") return;
    node.text = text.startsWith(INLINE) ? text.slice(1) : (byKey.get(text.slice(1)) ?? "");
  };
  return events.map(({ seq, at, body }) => {
    const event = JSON.parse(body);
    fillIn(event);
    return Object.assign(event, { seq, at });
  });
}

/** The position of the notice that a row marks as quoting its owner, if it is such a row. */
export function quotingSeq(key: string): number | undefined {
  return key.startsWith(QUOTATION) && !key.startsWith(COPY) ? Number(key.split("/")[1]) : undefined;
}

/** The key of the row that a stored `text` field points to, unless it holds its text itself. */
export function referenceIn(stored: string): string | undefined {
  return stored.startsWith(REFERENCE) ? stored.slice(1) : undefined;
}

export function inline(text: string): string {
  return INLINE + text;
}
