/** Chooses what to show of a channel's conversations. */
import type { Readable } from "./readable.ts";

const MOST_OF_A_THREAD = 12;
/** Where a thread's conclusion usually is. */
const LAST_REPLIES = 4;
/** People also answer each other in the channel itself. */
const NEIGHBOUR_MS = 15 * 60_000;
const NEIGHBOURS_AFTER = 3;

/** A message of the channel's top level and its replies, oldest first. */
export interface Conversation {
  thread: string;
  messages: Readable[];
}

/** Endings are dropped, so that "refunds" finds "refunded". */
export function termsOf(words = ""): string[] {
  const terms = folded(words)
    .split(/[\s,，、"]+/)
    .map((word) => word.replace(/^\p{P}+|[.?!:;)']+$/gu, ""))
    .map((word) =>
      word.replace(/(?<=^[a-z]{4,})(?:ing|ied|ies|ed|es|s|e|y)$|(?<=^[a-z]{2}[a-rt-z])s$/, ""),
    );
  return [...new Set(terms.filter(Boolean))];
}

function folded(text: string): string {
  return text.normalize("NFKC").toLowerCase();
}

export function termsIn(messages: Readable[], terms: string[]): string[] {
  const text = folded(
    messages.map(({ author, content }) => `${author.name} ${content}`).join("\n"),
  );
  return terms.filter((term) => text.includes(term));
}

export function lastAt({ messages }: Conversation): number {
  return messages.at(-1)?.at ?? 0;
}

/** Those with the rarest of the words come first, each with its neighbours. With no words, the newest. */
export function ranked(conversations: Conversation[], terms: string[]): Conversation[] {
  const newestFirst = conversations.toSorted((a, b) => lastAt(b) - lastAt(a));
  if (terms.length === 0) return newestFirst;
  const found = newestFirst.map((each) => ({ each, has: termsIn(each.messages, terms) }));
  const weights = new Map(
    terms.map((term) => [term, 1 / found.filter(({ has }) => has.includes(term)).length]),
  );
  const score = (has: string[]): number =>
    has.reduce((sum, term) => sum + (weights.get(term) ?? 0), 0);
  const hits = found
    .filter(({ has }) => has.length > 0)
    .sort((a, b) => score(b.has) - score(a.has));
  const inOrder = conversations.toSorted(byStart);
  const around = (hit: Conversation): Conversation[] => {
    const before = inOrder.findLast((other) => startOf(other) < startOf(hit));
    // A decision is often changed just after its thread ends, in other words.
    const after = inOrder.filter((other) => other !== hit && startOf(other) >= lastAt(hit));
    return [
      ...(before && startOf(hit) - startOf(before) < NEIGHBOUR_MS ? [before] : []),
      ...after
        .slice(0, NEIGHBOURS_AFTER)
        .filter((other) => startOf(other) - lastAt(hit) < NEIGHBOUR_MS),
    ];
  };
  const matching = hits.map(({ each }) => each);
  return [...new Set([...matching, ...matching.flatMap(around)])];
}

/** Within one millisecond, only the ids give the order. */
export function byStart(a: Conversation, b: Conversation): number {
  return startOf(a) - startOf(b) || a.thread.localeCompare(b.thread, "en", { numeric: true });
}

function startOf({ messages }: Conversation): number {
  return messages[0]?.at ?? 0;
}

/** Of a long thread: its start, its end, and the newest of the messages that have the words. */
export function highlights({ messages }: Conversation, terms: string[]): Readable[] {
  const matching = messages.filter((message) => termsIn([message], terms).length > 0);
  const wanted = new Set([
    ...messages.slice(0, 1),
    ...messages.slice(-LAST_REPLIES),
    ...matching.toReversed(),
    ...messages,
  ]);
  return [...wanted].slice(0, MOST_OF_A_THREAD).sort((a, b) => a.at - b.at);
}

/** At most `length` characters, from where the first of the words is. */
export function excerpt(text: string, terms: string[], length: number): string {
  if (text.length <= length) return text;
  const lower = text.toLowerCase();
  const places = terms.map((term) => lower.indexOf(term)).filter((at) => at >= 0);
  const first = places.length > 0 ? Math.min(...places) : 0;
  const from = first < length * 0.7 ? 0 : Math.floor(first - length * 0.3);
  const part = text.slice(from, from + length).toWellFormed();
  return `${from > 0 ? "…" : ""}${part}… [a part of ${text.length} characters]`;
}
