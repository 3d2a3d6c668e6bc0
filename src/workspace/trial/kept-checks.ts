/** Tells a test that was rearranged from one that asks for less. Both pass, so only their text can. */
import { isCheck, type Unit, without, withoutHead } from "./test-units.ts";

const VALUE =
  /"(?:\\.|[^"\\])*"|\b\d[\w.]*|\b(true|false|null|nil|undefined)\b|(?<![@.])\b[A-Z]\w*\b(?![.(:])/g;
const MEMBER = /(?<=\.)[a-z_]\w*|\w+(?=\()/gi;
const SYNTAX = /^(assert.*|expect|if|for|in|not|len|to([A-Z].*)?|.*equals?|is|same|ok|raises)$/i;
const EXACT = /[=!]=|equal|_eq|\.(eql?|is|same|toBe)\(|\bis\b/i;
export const LOOSE =
  /approx|almost|close_?to|\bor\b|\|\||\bany\w*\(|is not None|toBe(Defined|Truthy)|NotNull|isinstance|[<>]=/i;
export const ASSIGNED = /^[\w., ]+:?=(?!=)/;
/** Go's tests compare in one line, and word the failure in the next. */
export const GO_REPORT = /^t\w?\.(Error|Fatal|Fail)/;

/** A test or helper as the patch has it, and the lines of it that are new. */
export interface Written {
  unit: Unit;
  added: string[];
}

/** What the patch writes in its test files, as it concerns one old test or helper. */
export interface Rewrite {
  /** The lines that the old one loses. */
  removed: string[];
  written: Written[];
}

/** Whether `heir` asks for all that this line of `old` did. */
export function keepsLine(old: Unit, line: string, heir: Written, rewrite: Rewrite): boolean {
  const { path } = old;
  if (old.isTest && !heir.unit.isTest) return false;
  const added = [...heir.added, ...sharedWith(heir, rewrite)];
  const whole = [...heir.unit.lines, ...added];
  if (GO_REPORT.test(line)) return added.some((each) => isCheck(path, each) && !/^if\b/.test(each));
  if (without(valuesIn([line]), valuesIn(added)).length > 0) return false;
  if (!has(whole, membersIn([line]))) return false;
  const isElsewhere = heir.unit.key !== old.key;
  // Many tests have the same assertion, each about its own input.
  if (isElsewhere && !has(whole, inputsOf(old, line, rewrite))) return false;
  if (!isCheck(path, line)) return true;
  // An assertion may have become a row in the table of another test.
  return (isElsewhere ? whole : added).some((each) => isCheck(path, each) && !isLooser(each, line));
}

export function isLooser(check: string, than: string): boolean {
  return (EXACT.test(than) && !EXACT.test(check)) || (LOOSE.test(check) && !LOOSE.test(than));
}

/** The new lines of the tables beside it, and of the helpers that it uses. */
function sharedWith({ unit: user }: Written, { written }: Rewrite): string[] {
  return written.flatMap(({ unit, added }) => {
    if (unit.isTest || unit === user) return [];
    if (unit.name) return has(user.lines, [unit.name]) ? added : [];
    return unit.path === user.path ? added.filter((line) => !isCheck(unit.path, line)) : [];
  });
}

/** The words of what prepares for the line: of the lines that left with it, or else of all above it. */
function inputsOf(old: Unit, line: string, { removed }: Rewrite): string[] {
  const body = withoutHead(old);
  const above = body.slice(0, body.indexOf(line) + 1).filter((each) => !isCheck(old.path, each));
  const variables = wordsIn(above.map((each) => ASSIGNED.exec(each)?.[0] ?? ""));
  const usesVariable = wordsIn([line]).some((word) => variables.includes(word));
  const onlyAssigns = above.every((each) => ASSIGNED.test(each));
  if (onlyAssigns && !usesVariable && isCheck(old.path, line)) return [];
  const moved = above.filter((each) => removed.includes(each));
  return wordsIn(moved.length > 0 ? moved : above).filter((word) => !variables.includes(word));
}

function wordsIn(lines: string[]): string[] {
  return lines.flatMap((line) => line.match(/\w+/g) ?? []);
}

function has(lines: string[], words: string[]): boolean {
  const all = new Set(wordsIn(lines));
  return words.every((word) => all.has(word));
}

/** Strings, numbers and constants. */
export function valuesIn(lines: string[]): string[] {
  return lines.flatMap((line) => line.match(VALUE) ?? []);
}

/** The functions and fields that the lines use, other than the means of asserting. */
function membersIn(lines: string[]): string[] {
  const names = lines.flatMap((line) => line.replace(VALUE, "").match(MEMBER) ?? []);
  return names.filter((name) => !SYNTAX.test(name));
}
