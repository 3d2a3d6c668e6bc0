import { z } from "zod";
import type { CodeSymbol } from "../../code/graph/index.ts";
import { oneLine } from "../../team/text/text.ts";
import { PathError } from "../../workspace/files/paths.ts";

const MAX_LINES = 150;
const MAX_CHARACTERS = 10_000;

export const offset = z.coerce.number().int().min(0).optional();

/** As many of the lines as fit one answer, and how to get the next ones. */
export function pageOf(lines: string[], start = 0): string {
  if (start > 0 && start >= lines.length) throw pastTheEnd(start, lines.length);
  const shown: string[] = [];
  let room = MAX_CHARACTERS;
  for (const line of lines.slice(start, start + MAX_LINES)) {
    if (room < 0) break;
    shown.push(line);
    room -= line.length + 1;
  }
  const end = start + shown.length;
  if (end < lines.length) shown.push(`[${lines.length - end} more lines. ${nextPageHint(end)}]`);
  return shown.join("\n");
}

export function nextPageHint(next: number): string {
  return `Call again with "offset": ${next}.`;
}

export function pastTheEnd(start: number, count: number): PathError {
  return new PathError(`"offset" is ${start}, but must be under ${count}. Leave it out to begin.`);
}

export function rangeOf({ startLine, endLine }: CodeSymbol): string {
  return startLine === endLine ? `${startLine}` : `${startLine}-${endLine}`;
}

export function summaryOf(docstring: string): string {
  return docstring ? `  — ${oneLine(docstring.split("\n", 1)[0] ?? "", 100)}` : "";
}
