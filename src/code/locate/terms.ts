/** A text's terms, as hashes. A large repository's fit in a few megabytes. */
export interface Bag {
  terms: Int32Array;
  counts: Uint16Array;
  length: number;
}

/** Terms with their weights. */
export type Query = Map<number, number>;

const [GAP, LOWER, UPPER, DIGIT, UNDERSCORE, IDEOGRAPH] = [0, 1, 2, 3, 4, 5];

const CLASSES = Uint8Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte);
  // In UTF-8, E2 opens a dash, a quote or an arrow, and E3 to ED a script that has no spaces.
  if (byte >= 0xe3 && byte <= 0xed) return IDEOGRAPH;
  if (byte >= 0x80) return byte === 0xe2 ? GAP : LOWER;
  if (/[a-z]/.test(character)) return LOWER;
  if (/[A-Z]/.test(character)) return UPPER;
  if (/\d/.test(character)) return DIGIT;
  return character === "_" ? UNDERSCORE : GAP;
});

/** At most one of each group is cut off, in this order: "parsers" and "parsing" become "pars". */
const ENDINGS = [["s"], ["ing", "ed"], ["ion", "er", "or"], ["e"], ["y", "i"]].map((group) =>
  group.map((ending) => Buffer.from(ending)),
);
const SHORTEST_STEM = 4;
const LOWER_CASE = 0x20;
const LETTER_S = 0x73;

function classAt(bytes: Uint8Array, at: number): number {
  return at < bytes.length ? (CLASSES[bytes[at] ?? 0] ?? GAP) : GAP;
}

function letterAt(bytes: Uint8Array, at: number): number {
  return (bytes[at] ?? 0) | LOWER_CASE;
}

function endsWith(bytes: Uint8Array, end: number, ending: Uint8Array): boolean {
  for (let back = 1; back <= ending.length; back++) {
    if (letterAt(bytes, end - back) !== ending[ending.length - back]) return false;
  }
  // "class" is no plural.
  return ending[0] !== LETTER_S || letterAt(bytes, end - 2) !== LETTER_S;
}

function stemEnd(bytes: Uint8Array, start: number, wordEnd: number): number {
  let end = wordEnd;
  for (const group of ENDINGS) {
    for (const ending of group) {
      const shortest = ending.length === 1 ? SHORTEST_STEM - 1 : SHORTEST_STEM;
      if (end - ending.length - start < shortest || !endsWith(bytes, end, ending)) continue;
      end -= ending.length;
      break;
    }
  }
  return end;
}

/** FNV-1a, blind to case and underscores, and cut to the small integers that a Map is quick with. */
function hash(bytes: Uint8Array, start: number, end: number): number {
  let value = 0x811c9dc5 | 0;
  for (let at = start; at < end; at++) {
    const byte = bytes[at] ?? 0;
    const kind = CLASSES[byte];
    if (kind === UNDERSCORE) continue;
    value = Math.imul(value ^ (kind === UPPER ? byte | LOWER_CASE : byte), 0x01000193);
  }
  return value >> 2;
}

/** Calls `visit` with the bounds of each word or identifier. Bytes are far quicker than strings. */
function eachWord(bytes: Uint8Array, visit: (start: number, end: number) => void): void {
  for (let at = 0; at < bytes.length; ) {
    const start = at;
    const first = classAt(bytes, at);
    if (first === GAP || first === IDEOGRAPH) {
      at += first === IDEOGRAPH || bytes[at] === 0xe2 ? 3 : 1;
      if (first === IDEOGRAPH) visit(start, Math.min(at, bytes.length));
      continue;
    }
    for (let kind = first; kind !== GAP && kind !== IDEOGRAPH; kind = classAt(bytes, at)) at++;
    visit(start, at);
  }
}

/** Where the part of an identifier that begins at `start` ends: `HTTP`, `Server`, `utf8`. */
function partEnd(bytes: Uint8Array, start: number, end: number): number {
  for (let at = start; at < end; at++) {
    const kind = classAt(bytes, at);
    if (kind === UNDERSCORE) return at;
    if (kind !== UPPER || at === start) continue;
    if (classAt(bytes, at - 1) !== UPPER || classAt(bytes, at + 1) === LOWER) return at;
  }
  return end;
}

function bytesOf(text: string | Uint8Array): Uint8Array {
  return typeof text === "string" ? Buffer.from(text) : text;
}

/** An identifier counts whole and by its parts, so `QuerySet` meets "queryset" and "query sets". */
export function countTerms(text: string | Uint8Array): Map<number, number> {
  const bytes = bytesOf(text);
  const counts = new Map<number, number>();
  const add = (start: number, end: number): void => {
    if (end - start < 2) return;
    const term = hash(bytes, start, stemEnd(bytes, start, end));
    counts.set(term, (counts.get(term) ?? 0) + 1);
  };
  eachWord(bytes, (start, end) => {
    let parts = 0;
    for (let at = start; at < end; ) {
      const stop = partEnd(bytes, at, end);
      if (stop > at) parts++;
      add(at, stop);
      at = Math.max(stop, at + 1);
    }
    if (parts > 1) add(start, end);
  });
  return counts;
}

export function bagOf(counts: Map<number, number>): Bag {
  const size = counts.size;
  const bag = { terms: new Int32Array(size), counts: new Uint16Array(size), length: 0 };
  let index = 0;
  counts.forEach((count, term) => {
    bag.terms[index] = term;
    bag.counts[index++] = Math.min(count, 0xffff);
    bag.length += count;
  });
  return bag;
}

/** Calls `visit` with a hash of each run of `size` words, whatever stands between them. */
export function eachPhrase(
  text: string | Uint8Array,
  size: number,
  visit: (phrase: number) => void,
): void {
  const bytes = bytesOf(text);
  const recent = new Int32Array(size);
  let seen = 0;
  eachWord(bytes, (start, end) => {
    if (classAt(bytes, start) === DIGIT || end - start < 2) return;
    recent[seen++ % size] = hash(bytes, start, end);
    if (seen < size) return;
    let phrase = 0;
    for (let index = seen; index < seen + size; index++) {
      phrase = Math.imul(phrase ^ (recent[index % size] ?? 0), 0x01000193);
    }
    visit(phrase >> 2);
  });
}
