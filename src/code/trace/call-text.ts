import { shorten } from "../../team/text/text.ts";
import { foldLoops, type Row } from "./loops.ts";
import { numbered } from "./sources.ts";
import type { Call, Step, Values } from "./trace.ts";

const COMMENT_LENGTH = 320;
const FIRST_LINES = 6;
const INDENT = "      ";
const GAP = `${INDENT}… lines not recorded, as this code ran very often or during an import`;

/** Python comes back to the first line of a long statement, and to `with` at its end. */
const REVISITED = /[([{,]\s*$|^\s*(async )?with /;
const ONLY_CLOSES = /^[\s)\]};,]*$/;

export function signatureOf({ name, args }: Call): string {
  const list = shorten(pairs(args).join(", "), COMMENT_LENGTH);
  return shorten(name, 100) + (name === "<module>" ? "" : `(${list})`);
}

/** A call's lines in about `room` characters. When it is too long, its end matters most. */
export function bodyOf(call: Call, source: string[], room: number): string {
  const lines = linesOf(call, foldLoops(call.steps), source);
  if (call.inGap && !call.steps.at(-1)?.raised) lines.push(GAP);
  if (call.returned) lines.push(`${INDENT}${shorten(call.returned, COMMENT_LENGTH)}`);
  if (lines.join("\n").length <= room) return lines.join("\n");

  const head = fitting(lines.slice(0, FIRST_LINES), room / 4);
  const tail = fitting(lines.slice(head.length).reverse(), room * 0.75).reverse();
  const hidden = lines.length - head.length - tail.length;
  return [...head, ...(hidden > 0 ? [`${INDENT}… ${hidden} more lines`] : []), ...tail].join("\n");
}

function linesOf(call: Call, rows: Row[], source: string[]): string[] {
  const marker = call.file.endsWith(".py") ? "#" : "//";
  const fatal = call.raised ? call.steps.findLast((step) => step.raised) : undefined;
  let known = new Map(Object.entries(call.args));
  let previous = 0;
  const lines: string[] = [];
  for (const row of rows) {
    if ("passes" in row) {
      lines.push(`${INDENT}… ${row.passes} more ${row.passes === 1 ? "pass" : "passes"}`);
      known = new Map(Object.entries(call.args));
      previous = 0;
      continue;
    }
    const code = source[row.line - 1] ?? "";
    const comment = commentOn(row, known);
    const isIdle = ONLY_CLOSES.test(code) || (row.line < previous && REVISITED.test(code));
    previous = row.line;
    if (!comment && isIdle) continue;
    if (row.afterGap) lines.push(GAP);
    lines.push(numbered(row.line, code, row === fatal) + (comment && `  ${marker} ${comment}`));
  }
  return lines;
}

/** A value is given again only when it has changed, or on a line that raised. */
function commentOn({ values, raised }: Step, known: Map<string, string>): string {
  const changed = Object.entries(values).filter(
    ([name, value]) => raised || known.get(name) !== value,
  );
  for (const [name, value] of changed) known.set(name, value);
  const notes = [pairs(Object.fromEntries(changed)).join(", "), raised && `raised ${raised}`];
  return notes.flatMap((note) => (note ? shorten(note, COMMENT_LENGTH) : [])).join("; ");
}

function pairs(values: Values): string[] {
  return Object.entries(values).map(([name, value]) => `${name}=${value}`);
}

function fitting(lines: string[], room: number): string[] {
  let used = 0;
  return lines.filter((line, index) => {
    used += line.length + 1;
    return index === 0 || used <= room;
  });
}
