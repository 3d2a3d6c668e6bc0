import { linesOf, toLf, withLineEndsOf } from "../files/text.ts";
import { ambiguous, EditError, missing } from "./edit-errors.ts";
import { findReindent, indentOf, isBlank, shift } from "./indent.ts";

export interface Edit {
  path: string;
  old?: string;
  new: string;
  from?: number;
  to?: number;
}

/** The whole file after an edit, and the lines that the new text takes up in it. */
export interface Edited {
  text: string;
  from: number;
  to: number;
  isReindented: boolean;
}

/** In offsets of the text with plain line ends. */
interface Splice {
  start: number;
  end: number;
  text: string;
  isReindented?: boolean;
}

const MAX_MATCHES = 1000;
const LINE_NUMBER = /^\d+[|>]/;

/**
 * The ways to read an edit, the most literal first. Each leaves every other byte of the file
 * alone, whatever its line ends.
 */
export function readingsOf(content: string, edit: Edit): Edited[] {
  const plain = toLf(content);
  const text = toLf(edit.new);
  const splices = edit.old
    ? byText(plain, { ...edit, old: toLf(edit.old), new: text })
    : byLines(plain, { ...edit, new: text });
  return splices.map((splice) => {
    const start = offsetIn(content, splice.start);
    const end = offsetIn(content, splice.end);
    const replaced = content.slice(start, end);
    const replacement = withLineEndsOf(replaced.includes("\n") ? replaced : content, splice.text);
    const [from = 1] = linesAt(plain, [splice.start]);
    return {
      text: content.slice(0, start) + replacement + content.slice(end),
      from,
      to: from + Math.max(0, linesOf(splice.text).length - 1),
      isReindented: splice.isReindented ?? false,
    };
  });
}

function byLines(plain: string, { path, from = 0, to = from, new: text }: Edit): Splice[] {
  const lines = linesOf(plain);
  const isInsertion = to === from - 1;
  if (from < 1 || to < from - 1 || to > lines.length) {
    throw new EditError(
      `${path} has ${lines.length} lines, so ${from} to ${to} is no range of it. To insert ` +
        `before line N, give "from": N and "to": N - 1.`,
      Math.min(from, lines.length),
    );
  }
  const start = Math.min(offsetOfLine(lines, from - 1), plain.length);
  const end = Math.min(offsetOfLine(lines, to), plain.length);
  // The file's last line may have no line end, and stays that way.
  const isOpenEnd = end === plain.length && plain !== "" && !plain.endsWith("\n");
  const join = (added: string[]): string => {
    if (added.length === 0) return "";
    if (!isOpenEnd) return `${added.join("\n")}\n`;
    return (isInsertion ? "\n" : "") + added.join("\n");
  };
  const added = linesOf(text);
  const given = indentOf(added.find((line) => !isBlank(line)) ?? "");
  const real = indentOf(lines.slice(from - 1).find((line) => !isBlank(line)) ?? "");
  const literal = { start, end, text: join(added) };
  if (given === real) return [literal];
  return [literal, { start, end, text: join(added.map(shift(given, real))), isReindented: true }];
}

function byText(plain: string, edit: Edit & { old: string }): Splice[] {
  const exact = matchesOf(plain, edit.old).map((start) => ({
    start,
    end: start + edit.old.length,
    text: edit.new,
  }));
  if (exact.length > 0) {
    const splice = theOne(plain, exact, edit);
    return [splice, ...withLineIndent(plain, splice)];
  }
  const loose = looseMatches(plain, edit);
  if (loose.length > 0) return [theOne(plain, loose, edit)];
  if (!linesOf(edit.old).every((line) => LINE_NUMBER.test(line))) throw missing(plain, edit);
  throw new EditError('"old" has line numbers, which are not part of the file. Leave them out.');
}

/** A match that starts inside its line's indent may have been written with less of one. */
function withLineIndent(plain: string, splice: Splice): Splice[] {
  const lead = plain.slice(plain.lastIndexOf("\n", splice.start - 1) + 1, splice.start);
  if (lead === "" || !isBlank(lead)) return [];
  const text = splice.text.replace(/\n(?=.*\S)/g, `\n${lead}`);
  return text === splice.text ? [] : [{ ...splice, text, isReindented: true }];
}

/** Whole lines that differ from `old` only by one change of indentation, or by trailing spaces. */
function looseMatches(plain: string, edit: Edit & { old: string }): Splice[] {
  const lines = linesOf(plain);
  const bare = lines.map((line) => line.trim());
  const wanted = linesOf(edit.old);
  const wantedBare = wanted.map((line) => line.trim());
  if (wanted.every(isBlank)) return [];
  const splices: Splice[] = [];
  for (let row = 0; row < lines.length && splices.length < MAX_MATCHES; row++) {
    if (!wantedBare.every((line, index) => line === bare[row + index])) continue;
    const reindent = findReindent(wanted, lines.slice(row, row + wanted.length));
    if (!reindent) continue;
    const text = edit.new.split("\n").map(reindent).join("\n");
    const end = offsetOfLine(lines, row + wanted.length) - (edit.old.endsWith("\n") ? 0 : 1);
    const start = offsetOfLine(lines, row);
    splices.push({
      start,
      end: Math.min(end, plain.length),
      text,
      isReindented: text !== edit.new,
    });
  }
  return splices;
}

function theOne(plain: string, splices: Splice[], { path, from = 0, to }: Edit): Splice {
  const starts = linesAt(
    plain,
    splices.map(({ start }) => start),
  );
  const isMeant = (line = 0): boolean => line >= from && line <= (to || from);
  const meant = splices.length === 1 ? splices : splices.filter((_, at) => isMeant(starts[at]));
  if (meant.length === 1 && meant[0]) return meant[0];
  throw ambiguous(path, linesOf(plain), starts);
}

function matchesOf(text: string, part: string): number[] {
  const offsets: number[] = [];
  let at = text.indexOf(part);
  for (; at !== -1 && offsets.length < MAX_MATCHES; at = text.indexOf(part, at + 1)) {
    offsets.push(at);
  }
  return offsets;
}

/** The line of each of some ascending offsets. */
function linesAt(text: string, offsets: number[]): number[] {
  let line = 1;
  let next = text.indexOf("\n");
  return offsets.map((offset) => {
    for (; next !== -1 && next < offset; next = text.indexOf("\n", next + 1)) line++;
    return line;
  });
}

function offsetOfLine(lines: string[], row: number): number {
  return lines.slice(0, row).reduce((offset, line) => offset + line.length + 1, 0);
}

/** Where an offset of the text with plain line ends lies in the text as it is. */
function offsetIn(content: string, plainOffset: number): number {
  let offset = plainOffset;
  let at = content.indexOf("\r\n");
  for (; at !== -1 && at < offset; at = content.indexOf("\r\n", at + 2)) offset++;
  return offset;
}
