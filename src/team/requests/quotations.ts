import type { Excerpt, Words } from "../log/request-parts.ts";
import type { ThreadState } from "../log/state.ts";
import type { Message } from "../message.ts";

/** A text is looked up by pieces of this length, so any run of twice that is found. */
const PROBE = 16;
/** A shorter run from the middle of a text is more likely chance than a quotation. */
const SHORTEST_RUN = 24;
/** Of a reply. A shorter start costs little more than a reference to it. */
const SHORTEST_START = 80;
const SHORTEST_PHRASE = 4;
const SOURCES_FOR_EACH_PROBE = 8;
const BASE = 31;
const BASE_TO_PROBE = Array.from({ length: PROBE }).reduce<number>((n) => Math.imul(n, BASE), 1);

interface Source {
  excerpt: Excerpt;
  text: string;
  /** A deletion erases it, so its fragments count too. Of other texts only the start is looked for, to save room. */
  isErasable: boolean;
}

interface Quotation {
  source: Source;
  /** Where it is in the text that quotes it. */
  at: number;
  from: number;
  to: number;
}

/** A part of a stored text, and the characters that it stands for. */
export interface Piece<Kind = Words> {
  part: Kind;
  words: string;
}

/**
 * Finds where a text repeats the thread's messages, so that it can refer to them and a deletion
 * reaches it. It goes by their content alone: an action's code can put them anywhere, cut anyhow.
 */
export class Quotations {
  readonly #places = new Map<number, { source: Source; offset: number }[]>();
  readonly #short: Source[] = [];
  readonly #onlyPeople: boolean;
  #upTo = 0;
  #revisions = 0;

  constructor({ onlyPeople = false } = {}) {
    this.#onlyPeople = onlyPeople;
  }

  /** Takes in what is new in the thread. */
  follow({ seq, messages, summaries, revisions }: ThreadState): this {
    if (revisions.length !== this.#revisions) {
      this.#places.clear();
      [this.#short.length, this.#upTo, this.#revisions] = [0, 0, revisions.length];
    }
    for (const message of messages) if (message.seq > this.#upTo) this.#addMessage(message);
    for (const { seq: of, text } of this.#onlyPeople ? [] : summaries) {
      if (of > this.#upTo) this.add({ excerpt: { of }, text, isErasable: true });
    }
    this.#upTo = seq;
    return this;
  }

  add(source: Source): this {
    const { text, isErasable } = source;
    const last = text.length - PROBE;
    if (last < 0 && isErasable && text.trim()) this.#short.push(source);
    for (let next = 0; last >= 0 && next < (isErasable ? text.length : 1); next += PROBE) {
      const offset = Math.min(next, last);
      const hash = hashOf(text, offset);
      const places = this.#places.get(hash) ?? [];
      if (places[0]?.source === source) continue;
      this.#places.set(hash, [{ source, offset }, ...places.slice(0, SOURCES_FOR_EACH_PROBE - 1)]);
    }
    return this;
  }

  split(text: string): Piece[] {
    const found = [...this.#runsIn(text), ...this.#short.flatMap((each) => phrasesIn(text, each))];
    const pieces: Piece[] = [];
    let end = 0;
    const addPlain = (words: string): unknown =>
      words && pieces.push({ part: { text: words }, words });
    for (const { source, at, from, to } of found.sort(
      (a, b) => a.at - b.at || b.to - b.from - (a.to - a.from),
    )) {
      if (at < end) continue;
      addPlain(text.slice(end, at));
      const isWhole = to - from === source.text.length;
      const part: Excerpt = isWhole ? source.excerpt : { ...source.excerpt, range: [from, to] };
      pieces.push({ part, words: source.text.slice(from, to) });
      end = at + to - from;
    }
    addPlain(text.slice(end));
    return pieces;
  }

  #addMessage({ seq: of, text, files = [], person }: Message): void {
    if (person || !this.#onlyPeople)
      this.add({ excerpt: { of }, text, isErasable: Boolean(person) });
    for (const [file, { text: content }] of files.entries()) {
      if (person && content) this.add({ excerpt: { of, file }, text: content, isErasable: true });
    }
  }

  #runsIn(text: string): Quotation[] {
    const runs: Quotation[] = [];
    let end = 0;
    let hash = hashOf(text, 0);
    for (let at = 0; at + PROBE <= text.length; at++) {
      // A probe may overlap the last run, or a few characters after it would be missed.
      const places = at + PROBE > end ? this.#places.get(hash) : undefined;
      const run = places && longestRun(text, at, end, places);
      if (run) {
        runs.push(run);
        end = run.at + run.to - run.from;
      }
      const dropped = Math.imul(text.charCodeAt(at), BASE_TO_PROBE);
      hash = (Math.imul(hash, BASE) - dropped + text.charCodeAt(at + PROBE)) | 0;
    }
    return runs;
  }
}

function hashOf(text: string, at: number): number {
  let hash = 0;
  for (let n = 0; n < PROBE; n++) hash = (Math.imul(hash, BASE) + text.charCodeAt(at + n)) | 0;
  return hash;
}

/** The longest quotation that has the probe at `at`, less what lies before `start`. */
function longestRun(
  text: string,
  at: number,
  start: number,
  places: { source: Source; offset: number }[],
): Quotation | undefined {
  let best: Quotation | undefined;
  let most = 0;
  for (const { source, offset } of places) {
    const shift = at - offset;
    const { length } = source.text;
    let [from, to] = [offset, offset];
    while (to < length && source.text[to] === text[to + shift]) to++;
    if (to - offset < PROBE) continue;
    while (from > 0 && from + shift > start && source.text[from - 1] === text[from - 1 + shift])
      from--;
    const isLong = to - from >= SHORTEST_RUN || from === 0 || to === length;
    from = Math.max(from, start - shift);
    // The store cannot keep half a character.
    if (isSecondHalf(text, from + shift)) from++;
    if (isSecondHalf(text, to + shift)) to--;
    // Where a role has only repeated a person, the words are the person's.
    const worth = source.isErasable ? to - from + 1 : to - from === length ? length : 1;
    const counts = source.isErasable ? isLong : to - from >= Math.min(length, SHORTEST_START);
    if (to > from && worth > most && counts) {
      [best, most] = [{ source, at: from + shift, from, to }, worth];
    }
  }
  return best;
}

function isSecondHalf(text: string, at: number): boolean {
  return (text.charCodeAt(at) & 0xfc00) === 0xdc00;
}

/** A message such as "a" or "work" is no quotation wherever those letters happen to occur. */
function phrasesIn(text: string, source: Source): Quotation[] {
  const phrase = source.text.trim();
  const { length } = phrase;
  const from = source.text.indexOf(phrase);
  const found: Quotation[] = [];
  for (let at = text.indexOf(phrase); at >= 0; at = text.indexOf(phrase, at + length)) {
    const [before, after] = [text.charAt(at - 1), text.charAt(at + length)];
    const standsApart =
      length < SHORTEST_PHRASE
        ? /^\s?$/.test(before) && /^\n?$/.test(after)
        : !/\w/.test(before + after);
    if (standsApart) found.push({ source, at, from, to: from + length });
  }
  return found;
}
