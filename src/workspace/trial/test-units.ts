/** Cuts a test file into its tests and helpers, as lines that compare equal however they are formatted. */
import { extractFacts } from "../../code/parse/extract.ts";
import { FileFacts } from "../../code/parse/facts.ts";
import { languageOf } from "../../code/parse/grammars.ts";
import { isTest } from "../../code/test-files.ts";
import { Pace } from "../../team/util/pace.ts";
import { withoutComments } from "./code-text.ts";

const CHECK =
  /assert|expect\w*[(!]|\.(raises|warns)\(|\.(should\b|to[A-Z.])|^((verify|check)\w*|fail|panic!?)\(|\brequire\.[A-Z]|\bt\w?\.(?!Run|Helper|Parallel|Log|Skip|test|plan|end|skip)\w+\(/i;
const GO_CONDITION = /^(\}else )?if\b/;
const IMPORT = /^\s*(import|from|use|package)\s|^\s*(const|let|var)\s.*=\s*require\(/;
const OPENS_FUNCTION = /=>|->|\b(def|fn|func|function)\b|\|.*\| *\{|\w+ \w+\(.*\) *\{/;
const OPENS_TEST = /^\s*(\w+\.(Run|test)|it|test)\(/;

/** A test, a helper, or the lines of a file that lie outside them all. */
export interface Unit {
  path: string;
  /** Empty for the lines outside. */
  name: string;
  key: string;
  isTest: boolean;
  lines: string[];
}

export async function unitsOf(path: string, text: string | undefined): Promise<Unit[]> {
  if (text === undefined) return [];
  const language = languageOf(path);
  const facts = language && (await extractFacts(language, text, new Pace()));
  const symbols = facts ? new FileFacts(facts).symbols : [];
  const lines = withoutComments(path, text).split("\n");
  const outside: Unit = { path, name: "", key: path, isTest: false, lines: [] };
  const owners = lines.map(() => outside);
  const units = new Map([[path, outside]]);
  for (const symbol of symbols) {
    const { kind, name, qualifiedName, startLine, endLine } = symbol;
    const isOutermost = owners[startLine - 1] === outside;
    if (kind !== "test" && !(isOutermost && (kind === "function" || kind === "method"))) continue;
    let key = `${path}::${qualifiedName}`;
    // In Python, a second function of one name replaces the first.
    while (units.has(key) && !path.endsWith(".py")) key += "'";
    const unit = { path, name, key, isTest: isTest({ path, symbol }), lines: [] };
    units.set(key, unit);
    owners.fill(unit, startLine - 1, endLine);
  }
  for (const [index, line] of lines.entries()) {
    const isInner = /^\s*return\b/.test(line) && isInInnerFunction(lines, owners, index);
    const bare = bareLine(isInner ? line.replace("return", "") : line);
    if (/[^()[\]{}]/.test(bare) && !IMPORT.test(line)) owners[index]?.lines.push(bare);
  }
  return [...units.values()];
}

/** A `return` there does not end the test. This goes by indentation. */
function isInInnerFunction(lines: string[], owners: Unit[], at: number): boolean {
  const parents: string[] = [];
  let depth = lines[at]?.search(/\S/) ?? 0;
  for (let index = at - 1; index >= 0 && owners[index] === owners[at]; index--) {
    const line = lines[index] ?? "";
    const indent = line.search(/\S/);
    if (indent === -1 || indent >= depth) continue;
    parents.push(line);
    depth = indent;
  }
  return parents.slice(0, -1).some((line) => OPENS_FUNCTION.test(line) && !OPENS_TEST.test(line));
}

/** It keeps a space only between two words. */
export function bareLine(line: string): string {
  return line
    .replace(/\s+/g, " ")
    .replace(/(?<!\w) | (?!\w)/g, "")
    .replaceAll("'", '"')
    .replace(/[,;]$/, "");
}

export function isCheck(path: string, line: string): boolean {
  if (!languageOf(path)) return false;
  return CHECK.test(line) || (path.endsWith(".go") && GO_CONDITION.test(line));
}

/** Without its name, which a copy need not share. */
export function bodyOf({ name, lines }: Unit): string[] {
  const bare = bareLine(name);
  const at = lines.findIndex((line) => line.includes(bare));
  return lines.map((line, index) => (index === at ? line.replace(bare, "") : line));
}

/** Without its decorators and the line that names it. */
export function withoutHead({ name, lines }: Unit): string[] {
  const at = name ? lines.findIndex((line) => line.includes(bareLine(name))) : -1;
  return at === lines.length - 1 ? lines : lines.slice(at + 1);
}

/** The same for all the ways in which a formatter may wrap the lines. */
export function flat(lines: string[]): string {
  return lines.join("").replace(/[ ,;()[\]{}]/g, "");
}

/** The items that are left when each of the others has taken one like it. */
export function without(items: string[], others: string[]): string[] {
  const left = new Map<string, number>();
  for (const item of others) left.set(item, (left.get(item) ?? 0) + 1);
  return items.filter((item) => {
    const count = left.get(item) ?? 0;
    left.set(item, count - 1);
    return count <= 0;
  });
}
