import type { Message } from "./message.ts";
import { onceFor } from "./once-for.ts";
import { overlaps, reversed } from "./overlaps.ts";
import type { Excerpt } from "./request-parts.ts";
import type { ThreadState } from "./state.ts";
import { CLIP_MARK } from "./text.ts";
import { bodyOf, briefOf, quote } from "./transcript.ts";

/** Older and summarised replies are stored as plain text, so that the search does not grow with the thread. */
const REPLIES_SEARCHED = 200;
/** For each model. A request holds the latest, or one just before it. */
const SUMMARIES_SEARCHED = 10;
const PARAGRAPHS_SEARCHED = 9;
/** A shorter reply costs less than a reference to it. */
const SHORTEST_REPLY = 24;
const SHORTEST_PHRASE = 4;
const PROBE_LENGTH = 16;

export interface Source {
  excerpt: Excerpt;
  text: string;
}

interface Quotation extends Source {
  at: number;
}

/** The forms in which a message can turn up in a request. Stored requests rely on their order and wording. */
export function textsOf(message: Message): string[] {
  if (!message.files?.length) return [message.text];
  return [message.text, bodyOf(message), ...message.files.map(({ text = "" }) => text.trim())];
}

export function paragraphOf(message: Message, as: NonNullable<Excerpt["as"]>): string {
  return `\n\n${as === "line" ? briefOf(message) : quote({ message, body: bodyOf(message) })}`;
}

const piecesOf = onceFor((message: Message): Source[] =>
  textsOf(message).flatMap((text, piece) =>
    text ? { text, excerpt: { of: message.seq, ...(piece > 0 && { piece }) } } : [],
  ),
);

const paragraphsOf = onceFor((message: Message): Source[] =>
  (["quote", "line"] as const).map((as) => ({
    text: paragraphOf(message, as),
    excerpt: { of: message.seq, as },
  })),
);

export function sourcesIn({ messages, summaries }: ThreadState): Source[] {
  const sources: Source[] = [];
  const firstRecent = messages.length - REPLIES_SEARCHED;
  const summarisedUpTo = summaries.at(-1)?.upTo ?? 0;
  messages.forEach((message, index) => {
    const isRecent = index >= firstRecent && message.seq > summarisedUpTo;
    const isSearched = isRecent && message.text.length >= SHORTEST_REPLY;
    if (message.person || isSearched) sources.push(...piecesOf(message));
  });
  for (const message of messages.slice(-PARAGRAPHS_SEARCHED)) {
    if (!message.person) sources.push(...paragraphsOf(message));
  }
  for (const model of new Set(summaries.map((summary) => summary.model))) {
    const latest = summaries
      .filter((summary) => summary.model === model)
      .slice(-SUMMARIES_SEARCHED);
    for (const { seq, text } of latest) sources.push({ text, excerpt: { of: seq } });
  }
  return sources;
}

/**
 * Where `text` quotes the sources, whole or clipped, in order and with no overlap. It searches,
 * because an action's own code can put a person's words anywhere in a prompt.
 */
export function findQuotations(text: string, sources: Source[]): Quotation[] {
  const aroundMarks = clippingsIn(text);
  const found: Quotation[] = [];
  for (const source of sources) {
    for (const at of positionsOf(source.text, text)) {
      if (standsApart(text, at, source.text.length)) found.push({ ...source, at });
    }
    found.push(...aroundMarks(source));
  }
  // Of two alike the newer wins, as the older may have been summarised away.
  found.sort((a, b) => a.at - b.at || b.text.length - a.text.length || b.excerpt.of - a.excerpt.of);
  let end = 0;
  return found.filter(({ at, text: { length } }) => {
    if (at < end) return false;
    end = at + length;
    return true;
  });
}

function positionsOf(needle: string, text: string): number[] {
  const positions: number[] = [];
  for (let at = text.indexOf(needle); at >= 0; at = text.indexOf(needle, at + needle.length)) {
    positions.push(at);
  }
  return positions;
}

/** A message such as "a" or "work" is no quotation wherever those letters happen to occur. */
function standsApart(text: string, at: number, length: number): boolean {
  if (length >= PROBE_LENGTH) return true;
  const before = text.charAt(at - 1);
  const after = text.charAt(at + length);
  if (length < SHORTEST_PHRASE) return /^\s?$/.test(before) && /^\n?$/.test(after);
  return !/\w/.test(before + after);
}

/** Finds the starts and the ends that `clip` kept of a source. */
function clippingsIn(text: string): (source: Source) => Quotation[] {
  const marks = positionsOf(CLIP_MARK, text);
  if (marks.length === 0) return () => [];
  const backwards = reversed(text);
  const ends = marks.map((mark) => text.length - mark - CLIP_MARK.length).reverse();
  return (source) => {
    const { length } = source.text;
    const slice = (at: number, from: number, to: number): Quotation => ({
      at,
      text: source.text.slice(from, to),
      excerpt: { ...source.excerpt, range: [from, to] },
    });
    const heads = overlaps(text, marks, source.text, PROBE_LENGTH);
    const tails = overlaps(backwards, ends, reversed(source.text), PROBE_LENGTH);
    return [
      ...heads.map(({ end, size }) => slice(end - size, 0, size)),
      ...tails.map(({ end, size }) => slice(text.length - end, length - size, length)),
    ];
  };
}
