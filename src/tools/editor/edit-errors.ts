import { distance } from "fastest-levenshtein";
import type { Problem } from "../../code/parse/syntax.ts";
import { PathError } from "../../workspace/files/paths.ts";
import { linesOf, numbered } from "../files/text.ts";

/** An edit that was not made, and the line that it seems to have been meant for. */
export class EditError extends PathError {
  readonly line: number | undefined;

  constructor(message: string, line?: number) {
    super(message);
    this.line = line;
  }
}

const MAX_CANDIDATES = 3;
const MAX_HINT_LINES = 30;
const MAX_COMPARED_LINES = 20_000;
const MAX_COMPARED_LENGTH = 120;
const MIN_LIKENESS = 0.55;

export function describeProblems(problems: Problem[], text: string): string {
  const lines = linesOf(text);
  return problems
    .map(({ line, message }) => `Line ${line}: ${message}\n${numbered(lines, line - 2, line + 2)}`)
    .join("\n");
}

export function ambiguous(path: string, lines: string[], starts: number[]): EditError {
  const distinct = [...new Set(starts)];
  const places = distinct.slice(0, 5).map((line) => numbered(lines, line - 1, line + 1));
  const listed = distinct.slice(0, 10).join(", ") + (distinct.length > 10 ? ", …" : "");
  return new EditError(
    `"old" matches more than one place in ${path} (lines ${listed}). Add the lines around it, ` +
      `or give the line where it starts as "from".\n${places.join("\n…\n")}`,
    starts[0],
  );
}

export function missing(
  plain: string,
  edit: { path: string; old: string; new: string },
): EditError {
  const lines = linesOf(plain);
  const wanted = linesOf(edit.old).slice(0, MAX_HINT_LINES).map(squeeze);
  const isMade = edit.new.trim() !== "" && plain.includes(edit.new);
  const made = isMade ? ' The file already holds "new", so the edit may have been made.' : "";
  const miss = `"old" was not found in ${edit.path}.${made}`;
  const candidates = nearest(lines.map(squeeze), wanted);
  const [best] = candidates;
  if (!best) return new EditError(`${miss} Call read_file and copy the text exactly.`);
  const isSpacing = best.likeness === 1 && wanted.length < MAX_HINT_LINES;
  const likeness = isSpacing ? "differs from it only in spacing" : "is the closest";
  const regions = candidates.map(({ start }) => numbered(lines, start + 1, start + wanted.length));
  return new EditError(
    `${miss} The text from line ${best.start + 1} ${likeness}. Copy it exactly, without the ` +
      `numbers:\n${regions.join("\nOr:\n")}`,
    best.start + 1,
  );
}

function squeeze(line: string): string {
  return line.replace(/\s+/g, "").slice(0, MAX_COMPARED_LENGTH);
}

function likenessOf(a: string, b: string): number {
  return a === b ? 1 : 1 - distance(a, b) / Math.max(a.length, b.length);
}

/** Tries the placings at which a line agrees, or at which the longest line nearly does. */
function nearest(lines: string[], wanted: string[]): { start: number; likeness: number }[] {
  const longest = wanted.reduce((a, b) => (b.length > a.length ? b : a), "");
  if (longest === "") return [];
  const votes = new Map<number, number>();
  const vote = (start: number, weight: number): void => {
    votes.set(Math.max(0, start), (votes.get(Math.max(0, start)) ?? 0) + weight);
  };
  for (const [index, line] of lines.entries()) {
    if (line === "") continue;
    if (wanted.includes(line)) vote(index - wanted.indexOf(line), 1);
    const likeness = index < MAX_COMPARED_LINES ? likenessOf(line, longest) : 0;
    if (likeness >= MIN_LIKENESS) vote(index - wanted.indexOf(longest), likeness);
  }
  const ranked = [...votes]
    .sort(([, a], [, b]) => b - a)
    .slice(0, 20)
    .map(([start]) => {
      const scores = wanted.map((line, index) => likenessOf(line, lines[start + index] ?? ""));
      return { start, likeness: scores.reduce((a, b) => a + b) / wanted.length };
    })
    .sort((a, b) => b.likeness - a.likeness);
  const best = ranked[0]?.likeness ?? 0;
  return ranked.filter(({ likeness }) => likeness >= best * 0.9).slice(0, MAX_CANDIDATES);
}
