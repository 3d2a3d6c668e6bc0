import { crc32 } from "node:zlib";

/** A text's terms with their counts. Terms are hashes, so a large repository fits in a few megabytes. */
export interface Bag {
  terms: Int32Array;
  counts: Uint16Array;
  length: number;
}

/** Terms with their weights. */
export type Query = Map<number, number>;

/**
 * A word or an identifier, or one character of a script that has no spaces (from U+3000 on).
 * U+2000 to U+2FFF are dashes, quotes and arrows.
 */
const WORD = /[\w\x80-\u1fff\ud800-\uffff]+|[\u3000-\ud7ff]/g;
/** Splits `HTTPServer_utf8` into `HTTP`, `Server` and `utf8`. */
const BETWEEN_PARTS = /_|(?<![A-Z])(?=[A-Z])|(?=[A-Z][^A-Z\d_])/;
/** Each is cut off in turn, so "parsers" and "parsing" become "pars". "class" is no plural. */
const ENDINGS = [
  { ending: /(?<!s)s$/, shortestStem: 3 },
  { ending: /(ing|ed)$/, shortestStem: 4 },
  { ending: /(ion|er|or)$/, shortestStem: 4 },
  { ending: /e$/, shortestStem: 3 },
  { ending: /[yi]$/, shortestStem: 3 },
];

function wordsIn(text: string): string[] {
  return text.match(WORD) ?? [];
}

/** One ASCII character says nothing, but one character of another script can be a word. */
function isLongEnough(word: string): boolean {
  return word.length > 1 || word > "\x7f";
}

function lowerCase(word: string): string {
  return word.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

function stemOf(word: string): string {
  return ENDINGS.reduce((stem, { ending, shortestStem }) => {
    const cut = stem.replace(ending, "");
    return cut !== stem && Buffer.byteLength(cut) >= shortestStem ? cut : stem;
  }, word);
}

function hash(text: string): number {
  return crc32(text.replaceAll("_", "")) | 0;
}

/** An identifier counts whole and by its parts, so `QuerySet` meets "queryset" and "query sets". */
function termsOf(word: string): number[] {
  const parts = word.split(BETWEEN_PARTS).filter(Boolean);
  if (parts.length > 1) parts.push(word);
  return parts.filter(isLongEnough).map((part) => hash(stemOf(lowerCase(part))));
}

/** Adds the terms of a text to `counts`. */
export function countTerms(text: string, counts = new Map<number, number>()): Map<number, number> {
  const words = new Map<string, number>();
  for (const word of wordsIn(text)) words.set(word, (words.get(word) ?? 0) + 1);
  for (const [word, count] of words) {
    for (const term of termsOf(word)) counts.set(term, (counts.get(term) ?? 0) + count);
  }
  return counts;
}

export function bagOf(counts: Map<number, number>): Bag {
  const values = [...counts.values()];
  return {
    terms: new Int32Array([...counts.keys()]),
    counts: new Uint16Array(values.map((count) => Math.min(count, 0xffff))),
    length: values.reduce((sum, count) => sum + count, 0),
  };
}

/** A hash of each run of `size` words. Numbers and punctuation between them are ignored. */
export function phrasesIn(text: string, size: number): number[] {
  const words = wordsIn(lowerCase(text)).filter((word) => isLongEnough(word) && !/^\d/.test(word));
  return words.slice(size - 1).map((_, start) => hash(words.slice(start, start + size).join(" ")));
}
