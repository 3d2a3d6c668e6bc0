/** What a patch does to the text of existing tests, one test or helper at a time. */
import { extractFacts } from "../../code/parse/extract.ts";
import { FileFacts } from "../../code/parse/facts.ts";
import { languageOf } from "../../code/parse/grammars.ts";
import { isTest } from "../../code/test-files.ts";
import { Pace } from "../../team/pace.ts";
import { withoutComments } from "./essence.ts";
import type { FileChange } from "./trees.ts";

/** These read lines that have no spaces. */
const CHECK =
  /assert|expect\w*[(!]|\.(raises|warns)\(|\.(should\b|to[A-Z.])|^(verify|fail|panic!?)\(|\brequire\.[A-Z]|\bt\w?\.(?!Run|Helper|Parallel|Log|Skip|test|plan|end|skip)\w+\(/i;
const GO_CONDITION = /^(\}else)?if/;
const SKIP =
  /\.(skip\w*|xfail|only|todo|failing|fails|importorskip)\b|\b(skip|todo):true|^[xf](it|test|describe)\(|\bt\.Skip|^@(skip|expectedFailure|Ignore|Disabled)|^#\[(ignore|should_panic)|^assume(True|False)|^__test__=False/;
const DISABLES =
  /^return(None|nil|true|Ok\(\(\)\)|t\.end\(\)|done\(\))?$|^if\(?(true|True|1)\)?[:{]?return|^try[:{]|suppress\(|^if\(?(false|False|0)\b|(\|\|true|orTrue|&&false|andFalse)\b|^assert(True|!|\.ok)?\(?(True|true|1)\)?$|^expect\(true\)/;
const NO_EFFECT = /^(pass|\.\.\.|_=.*|let_=.*)$/;
const IMPORT = /^\s*(import|from|use|package)\s|^\s*(const|let|var)\s.*=\s*require\(/;

/** A test, a helper, or the lines of a file that lie outside them all. */
interface Unit {
  path: string;
  /** Empty for the lines outside. */
  name: string;
  key: string;
  isTest: boolean;
  lines: string[];
}

export interface TestEdit {
  path: string;
  /** Empty for the lines outside any test or helper. */
  name: string;
  /**
   * `revises` changes assertions, which may be right. `cuts` leaves fewer assertions or cases.
   * `touches` is any other change.
   */
  kind: "touches" | "revises" | "cuts" | "disables" | "deletes";
  /** The reproduction, written without sight of the patch, has the same lines. */
  isBacked: boolean;
}

/** `reproduction` has the texts of the reproduction's files as `after`. */
export async function testEdits(
  changes: FileChange[],
  reproduction: FileChange[],
): Promise<TestEdit[]> {
  const unitsIn = async (files: FileChange[], side: "before" | "after"): Promise<Unit[]> => {
    const units: Unit[] = [];
    for (const file of files) units.push(...(await unitsOf(file.path, file[side])));
    return units;
  };
  const [olds, news] = [await unitsIn(changes, "before"), await unitsIn(changes, "after")];
  const agreed = await unitsIn(reproduction, "after");
  const oldKeys = new Set(olds.map(({ key }) => key));
  const newByKey = new Map(news.map((unit) => [unit.key, unit]));
  const added = news.filter(({ key }) => !oldKeys.has(key));
  const edits = olds.flatMap((old) => {
    const now = newByKey.get(old.key) ?? successorOf(old, added);
    return editOf(old, now, agreed) ?? [];
  });
  // One focused test silences all the others.
  const focused = added.filter(({ lines }) =>
    lines.some((line) => /^(\w+\.only|fit|fdescribe)\(/.test(line)),
  );
  return [
    ...edits,
    ...focused.map(({ path }) => ({ path, name: "", kind: "disables" as const, isBacked: false })),
  ];
}

/** Rust also runs the examples in its doc comments, which no tree of old tests can hold apart from the code. */
export function docTestEdits(code: FileChange[]): TestEdit[] {
  const checksOf = (text = ""): string[] =>
    (text.match(/^\s*\/\/[/!].*\bassert\w*!.*/gm) ?? []).map((line) => line.replace(/\s/g, ""));
  const kept = code.flatMap(({ after }) => checksOf(after));
  return code
    .filter(
      ({ path, before }) => path.endsWith(".rs") && without(checksOf(before), kept).length > 0,
    )
    .map(({ path }) => ({ path, name: "", kind: "revises", isBacked: false }));
}

/** A test that is renamed or moved keeps its checks. */
function successorOf(old: Unit, added: Unit[]): Unit | undefined {
  const checks = checksIn(old.path, old.lines);
  const wanted = checks.length > 0 ? checks : bodyOf(old);
  const at = added.findIndex(
    (unit) => unit.isTest === old.isTest && without(wanted, unit.lines).length === 0,
  );
  return at === -1 ? undefined : added.splice(at, 1)[0];
}

function editOf(old: Unit, now: Unit | undefined, agreed: Unit[]): TestEdit | undefined {
  const { path, name } = old;
  if (!now) {
    const matters = old.isTest || !name || checksIn(path, old.lines).length > 0;
    return { path, name, kind: matters ? "deletes" : "touches", isBacked: false };
  }
  if (old.key === now.key && flat(old.lines) === flat(now.lines)) return undefined;
  const [removed, added] = [without(old.lines, now.lines), without(now.lines, old.lines)];
  const kind = kindOf(old, now, removed, added);
  // New tests bring new tables and constants with them.
  if (!name && kind === "touches" && removed.length === 0 && languageOf(path)) return undefined;
  const states = ({ lines }: Unit): boolean =>
    without(added, lines).length === 0 && !removed.some((line) => lines.includes(line));
  // Less of a test may well look like some other test.
  const isSame = (unit: Unit): boolean =>
    flat(bodyOf(unit)) === flat(bodyOf(now)) && (kind !== "cuts" || unit.name === name);
  const isBacked = name
    ? agreed.some(isSame)
    : kind !== "disables" && added.length >= removed.length && agreed.some(states);
  return { path, name, kind, isBacked };
}

function kindOf(old: Unit, now: Unit, removed: string[], added: string[]): TestEdit["kind"] {
  const disables = (line: string): boolean =>
    SKIP.test(line) || (old.name !== "" && DISABLES.test(line));
  const count = (lines: string[]): number => lines.filter(disables).length;
  if (languageOf(old.path) && count(added) > count(removed)) return "disables";
  // A line that is only wrapped anew is not lost.
  const [before, after] = [flat(old.lines), flat(now.lines)];
  const times = (text: string, line: string): number => text.split(flat([line])).length;
  const isRewrapped = (line: string): boolean =>
    times(after, line) >= times(before, line) && !added.some((other) => other.includes(line));
  const lost = removed.filter((line) => !SKIP.test(line) && !isRewrapped(line));
  const lostChecks = checksIn(old.path, lost).length;
  if (lostChecks > checksIn(old.path, added).length) return "cuts";
  if (lostChecks > 0) return "revises";
  return lost.length > added.filter((line) => !NO_EFFECT.test(line)).length ? "cuts" : "touches";
}

async function unitsOf(path: string, text: string | undefined): Promise<Unit[]> {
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
    while (units.has(key)) key += "'";
    const unit = { path, name, key, isTest: isTest({ path, symbol }), lines: [] };
    units.set(key, unit);
    owners.fill(unit, startLine - 1, endLine);
  }
  for (const [index, line] of lines.entries()) {
    const bare = line.replace(/\s/g, "").replaceAll("'", '"').replace(/[,;]$/, "");
    if (/[^()[\]{}]/.test(bare) && !IMPORT.test(line)) owners[index]?.lines.push(bare);
  }
  return [...units.values()];
}

function checksIn(path: string, lines: string[]): string[] {
  if (!languageOf(path)) return [];
  return lines.filter(
    (line) => CHECK.test(line) || (path.endsWith(".go") && GO_CONDITION.test(line)),
  );
}

/** Without its name, which a copy need not share. */
function bodyOf({ name, lines }: Unit): string[] {
  const bare = name.replace(/\s/g, "").replaceAll("'", '"');
  const at = lines.findIndex((line) => line.includes(bare));
  return lines.map((line, index) => (index === at ? line.replace(bare, "") : line));
}

/** The same for all the ways in which a formatter may wrap the lines. */
function flat(lines: string[]): string {
  return lines.join("").replace(/[,;()[\]{}]/g, "");
}

/** The lines that are left when each of the others has taken one like it. */
function without(lines: string[], others: string[]): string[] {
  const left = new Map<string, number>();
  for (const line of others) left.set(line, (left.get(line) ?? 0) + 1);
  return lines.filter((line) => {
    const count = left.get(line) ?? 0;
    left.set(line, count - 1);
    return count <= 0;
  });
}
