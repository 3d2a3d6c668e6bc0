import { type FencedCode, looksLikeFence, readBlocks } from "./fences.ts";

interface Room {
  limit: number;
  fits: (part: string) => boolean;
}

const BORDERS = ["\n\n", "\n", " "];
/** How far a cut moves back to avoid turning the middle of a line into a fence. */
const MAX_RETREAT = 16;

/**
 * Cuts Markdown into parts that are each within `limit` by `measure`, and each valid alone: a code
 * fence is closed and reopened around a cut. Only white space at a cut is dropped. Measuring can be
 * costly, so nothing past the first `most` parts is looked at.
 */
export function splitMarkdown(
  text: string,
  limit: number,
  measure: (part: string) => number = (part) => part.length,
  most = Number.POSITIVE_INFINITY,
): string[] {
  const room: Room = { limit, fits: (part) => measure(trimBlankLines(part)) <= limit };
  const uncut = piecesOf(text, room);
  const pieces: string[] = [];
  const has = (count: number): boolean => {
    while (pieces.length < count) {
      const next = uncut.next();
      if (next.done) return false;
      pieces.push(next.value);
    }
    return true;
  };
  const parts: string[] = [];
  while (parts.length < most && has(1)) {
    const fit = (count: number): boolean =>
      has(count) && room.fits(pieces.slice(0, count).join(""));
    const part = trimBlankLines(pieces.splice(0, largest(Number.POSITIVE_INFINITY, fit)).join(""));
    if (part !== "") parts.push(part);
  }
  return parts;
}

/** Pieces that each fit, and that read as the text does when they are put end to end. */
function* piecesOf(text: string, room: Room): Generator<string> {
  for (const block of readBlocks(text)) {
    if (block.kind === "prose") {
      yield* cut(`${block.text}\n`, room);
      continue;
    }
    const whole = [block.opening, ...block.lines, `${block.indent}${block.marker}\n`].join("\n");
    if (whole.length <= room.limit + 1 && room.fits(whole)) yield whole;
    else yield* cutCode(block, whole, room);
  }
}

/** When the fence alone would fill a part, the `whole` block is cut as prose is. */
function* cutCode(code: FencedCode, whole: string, room: Room): Generator<string> {
  const bare = `${code.indent}${code.marker}`;
  const leavesRoom = (opening: string): boolean => room.fits(`${opening}\n${bare}\n`.repeat(2));
  if (!leavesRoom(bare)) return yield* cut(whole, room);

  // An opening line too long to repeat is no language name, so it is kept once, as code.
  const repeatable = leavesRoom(code.opening);
  const body = (repeatable ? code.lines : [code.opening.replace(code.marker, ""), ...code.lines])
    .map((line) => `${line}\n`)
    .join("");
  const fence = (piece: string, opening: string): string =>
    `${opening}\n${piece}${piece.endsWith("\n") ? "" : "\n"}${bare}\n`;
  const first = repeatable ? code.opening : bare;
  const later = repeatable ? `${bare}${code.info}` : bare;
  const fits = (piece: string): boolean =>
    room.fits(fence(piece, first)) && room.fits(fence(piece, later));
  let opening = first;
  for (const piece of cut(body, { limit: room.limit, fits })) {
    if (piece.trim() === "") continue;
    yield fence(piece, opening);
    opening = later;
  }
}

function* cut(text: string, room: Room): Generator<string> {
  for (let start = 0; start < text.length; ) {
    // One more than the limit, for the line break that a part sheds.
    const window = text.slice(start, start + room.limit + 1);
    const most = room.fits(window)
      ? window.length
      : largest(window.length, (length) => room.fits(window.slice(0, length)));
    const end = start + most === text.length ? text.length : borderBefore(text, start, most);
    yield text.slice(start, end);
    start = end;
  }
}

/** Where to end a piece that begins at `start` and may take `most` characters. */
function borderBefore(text: string, start: number, most: number): number {
  const window = text.slice(start, start + most);
  const afterLast = (border: string): number =>
    window.includes(border) ? window.lastIndexOf(border) + border.length : 0;
  const [paragraph = 0, line = 0, word = 0] = BORDERS.map(afterLast);
  if (paragraph > most / 2) return start + paragraph;
  // However short the piece gets, a line that could be kept whole is not broken.
  if (line > 0) return start + line;

  const wanted = word > most / 2 ? word : most;
  for (let length = wanted; length > Math.max(0, wanted - MAX_RETREAT); length--) {
    const end = start + length;
    const [rest = ""] = text.slice(end, end + MAX_RETREAT).split("\n");
    if (!insidePair(text, end) && !looksLikeFence(rest)) return end;
  }
  if (!insidePair(text, start + wanted)) return start + wanted;
  return wanted > 1 ? start + wanted - 1 : start + 2;
}

function insidePair(text: string, index: number): boolean {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff;
}

/** The largest count up to `most` that is accepted, or 1. Its cost follows the answer, not `most`. */
function largest(most: number, accepts: (count: number) => boolean): number {
  let good = 1;
  while (good * 2 <= most && accepts(good * 2)) good *= 2;
  let bad = Math.min(good * 2, most + 1);
  while (bad - good > 1) {
    const middle = Math.floor((good + bad) / 2);
    if (accepts(middle)) good = middle;
    else bad = middle;
  }
  return good;
}

/** Keeps the first line's indentation, which can carry meaning. */
function trimBlankLines(text: string): string {
  const firstVisible = text.length - text.trimStart().length;
  return text.slice(text.lastIndexOf("\n", firstVisible) + 1).trimEnd();
}
