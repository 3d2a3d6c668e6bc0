/** What a patch does to the text of existing tests, one test or helper at a time. */
import { languageOf } from "../../code/parse/grammars.ts";
import { holdsRevision, makesSameCalls, type Script, scriptOf } from "./backing.ts";
import { ASSIGNED, GO_REPORT, isLooser, keepsLine, type Rewrite } from "./kept-checks.ts";
import { bodyOf, flat, isCheck, type Unit, unitsOf, without, withoutHead } from "./test-units.ts";
import type { FileChange } from "./trees.ts";

const SKIP =
  /\.(skip\w*|xfail|only|todo|failing|fails|importorskip)\b|\b(skip|todo):true|^[xf](it|test|describe)\(|\bt\.Skip|^@(skip|expectedFailure|Ignore|Disabled)|^#\[(ignore|should_panic)|^assume(True|False)|^__test__=False/;
const ALWAYS_PASSES =
  /(\|\|true|\bor (True|1)|&&false|\band False)\b|^assert(True|!|\.ok)?[ (]?(True|true|1)\)?$|^expect\(true\)/;
const COMPARES_WITH_ITSELF =
  /^assert ?(.+)==\1$|^(?:assert|expect)[\w.!]*\((.+)(?:,|\)\.to\w+\()\2\)$/;
/** These keep the assertions below them from running, or from failing. */
const BYPASS =
  /^(if\b.*\W)?return\b ?(None|nil|true|Ok\(\(\)\)|t\.end\(\)|done\(\))?;?\}?$|suppress\(|^if[ (]?(false|False|0)\b/;
const SWALLOWS = /^except\b|\bcatch\b/;
const EXAMPLE = /^ *\/\/[/!].*\bassert\w*!.*|^ *>>> .*(\n *(?!>>>|"""|'{3})\S.*)+/gm;
const NO_EFFECT = /^(pass|\.\.\.|(let )?_=.*)$/;

export interface TestEdit {
  path: string;
  /** Empty for the lines outside any test or helper. */
  name: string;
  /** The name that it has with the patch. */
  newName?: string;
  /**
   * `revises` changes assertions, which may be right. `cuts` leaves fewer assertions or cases.
   * `touches` is any other change, such as one that moves or rewords assertions.
   */
  kind: "touches" | "revises" | "cuts" | "disables" | "deletes";
  /** The reproduction, written without sight of the patch, has the same lines. */
  isBacked: boolean;
  /** The reproduction makes the calls whose expected result changes, and expects the new one. */
  isReproduced?: boolean;
}

/** `reproduction` has the texts of the reproduction's files as `after`. */
export async function testEdits(
  changes: FileChange[],
  reproduction: FileChange[],
): Promise<TestEdit[]> {
  const [olds, news]: [Unit[], Unit[]] = [[], []];
  for (const { path, before, after } of changes) {
    olds.push(...(await unitsOf(path, before)));
    news.push(...(await unitsOf(path, after)));
  }
  const oldByKey = new Map(olds.map((unit) => [unit.key, unit]));
  const newByKey = new Map(news.map((unit) => [unit.key, unit]));
  const written = news
    .map((unit) => ({ unit, added: without(unit.lines, oldByKey.get(unit.key)?.lines ?? []) }))
    .filter(({ added }) => added.length > 0);
  const script = await scriptOf(reproduction);
  const created = news.filter(({ key }) => !oldByKey.has(key));
  // One focused test silences all the others.
  const focused = created.filter(({ lines }) =>
    lines.some((line) => /^(\w+\.only|fit|fdescribe)\(/.test(line)),
  );
  const edits = olds.flatMap((old) => {
    const now = newByKey.get(old.key) ?? takeSuccessor(old, created, script);
    const rewrite = { written, removed: without(old.lines, now?.lines ?? []) };
    return (now ? editOf(old, now, rewrite, script) : removalOf(old, rewrite)) ?? [];
  });
  return [
    ...edits,
    ...focused.map(({ path }) => ({ path, name: "", kind: "disables" as const, isBacked: false })),
  ];
}

/** Rust and pytest also run examples in the code's comments, which no tree of old tests can hold apart from it. */
export function docTestEdits(code: FileChange[]): TestEdit[] {
  const checksOf = (text = ""): string[] =>
    (text.match(EXAMPLE) ?? []).map((example) => example.replace(/\s/g, ""));
  const kept = code.flatMap(({ after }) => checksOf(after));
  return code
    .filter(({ before }) => without(checksOf(before), kept).length > 0)
    .map(({ path }) => ({ path, name: "", kind: "revises", isBacked: false }));
}

/** A test that is renamed or moved keeps its body, or its checks, or the calls that the reproduction makes. */
function takeSuccessor(old: Unit, created: Unit[], script: Script): Unit | undefined {
  const signs = [
    (unit: Unit) => flat(bodyOf(unit)) === flat(bodyOf(old)),
    (unit: Unit) => without(withoutHead(old), unit.lines).length === 0,
    (unit: Unit) => old.isTest && makesSameCalls(script, old, unit),
  ];
  for (const sign of signs) {
    const at = created.findIndex((unit) => unit.isTest === old.isTest && sign(unit));
    if (at !== -1) return created.splice(at, 1)[0];
  }
  return undefined;
}

/** A test may live on as a part of others, as when several become one with parameters. */
function removalOf(old: Unit, rewrite: Rewrite): TestEdit | undefined {
  const { path, name, isTest, lines } = old;
  const edit = { path, name, isBacked: false };
  const checks = checksIn(path, lines);
  if (!languageOf(path)) return { ...edit, kind: "deletes" };
  if (!isTest && checks.length === 0) return name ? { ...edit, kind: "touches" } : undefined;
  const heirs = (checks.length > 0 ? checks : withoutHead(old)).map((line) =>
    heirOf(old, line, rewrite),
  );
  return heirs.every(Boolean)
    ? { ...edit, newName: heirs[0]?.name, kind: "touches" }
    : { ...edit, kind: "deletes" };
}

function editOf(old: Unit, now: Unit, rewrite: Rewrite, script: Script): TestEdit | undefined {
  const { path, name } = old;
  if (old.key === now.key && flat(old.lines) === flat(now.lines)) return undefined;
  const kind = kindOf(old, now, rewrite);
  // New tests bring new tables and constants with them.
  const onlyGrows = rewrite.removed.length === 0;
  if (!name && kind === "touches" && onlyGrows && languageOf(path)) return undefined;
  const isBacked = holdsRevision(script, old, now);
  const isReproduced = old.isTest && makesSameCalls(script, old, now);
  return { path, name, newName: now.name, kind, isBacked, isReproduced };
}

function kindOf(old: Unit, now: Unit, rewrite: Rewrite): TestEdit["kind"] {
  const { path } = old;
  if (old.isTest && !now.isTest) return "deletes";
  if (languageOf(path) && disablersIn(now, old) > disablersIn(old, old)) return "disables";
  const added = without(now.lines, old.lines);
  // A line that is only wrapped anew is not lost.
  const [before, after] = [flat(old.lines), flat(now.lines)];
  const times = (text: string, line: string): number => text.split(flat([line])).length;
  const isRewrapped = (line: string): boolean =>
    times(after, line) >= times(before, line) && !added.some((other) => other.includes(line));
  const isLost = (line: string): boolean =>
    !SKIP.test(line) && !isRewrapped(line) && !(languageOf(path) && heirOf(old, line, rewrite));
  const lost = rewrite.removed.filter(isLost);
  const lostChecks = checksIn(path, lost).length;
  if (lostChecks > checksIn(path, added).length) return "cuts";
  if (lostChecks > 0) return "revises";
  const prepares = (line: string): boolean => line.startsWith("@") || ASSIGNED.test(line);
  const cases = languageOf(path) ? lost.filter((line) => !prepares(line)) : lost;
  return cases.length > added.filter((line) => !NO_EFFECT.test(line)).length ? "cuts" : "touches";
}

/** The test or helper that now asks for what this line did. */
function heirOf(old: Unit, line: string, rewrite: Rewrite): Unit | undefined {
  const { written } = rewrite;
  const isSound = (unit: Unit): boolean => disablersIn(unit, unit) <= disablersIn(old, old);
  const own = written.find(({ unit }) => unit.key === old.key);
  // A new test may well repeat an assertion that the old one has swapped for a looser one.
  const ownChecks = checksIn(old.path, own?.added ?? []);
  const isLoosened = ownChecks.length > 0 && ownChecks.every((check) => isLooser(check, line));
  return [own ?? [], isLoosened ? [] : written]
    .flat()
    .find((heir) => keepsLine(old, line, heir, rewrite) && (heir === own || isSound(heir.unit)))
    ?.unit;
}

/** How many lines of `unit` skip it, or keep the assertions of `old` from failing. */
function disablersIn({ path, name, lines }: Unit, old: Unit): number {
  const checks = checksIn(path, old.lines);
  const guarded = checks.length > 0 || !name ? checks : withoutHead(old);
  const at = lines.findLastIndex((line) => guarded.includes(line));
  const isSwallowed = (from: number): boolean => {
    const end = lines.findIndex((line, index) => index > from && SWALLOWS.test(line));
    return end !== -1 && lines.slice(from, end).some((line) => guarded.includes(line));
  };
  const isBypass = (line: string, index: number): boolean =>
    index < at &&
    (BYPASS.test(line) || (/^try\b/.test(line) && isSwallowed(index))) &&
    !GO_REPORT.test(lines[index - 1] ?? "");
  const alwaysPasses = (line: string): boolean =>
    ALWAYS_PASSES.test(line) || COMPARES_WITH_ITSELF.test(line);
  return lines.filter(
    (line, index) => SKIP.test(line) || (name && alwaysPasses(line)) || isBypass(line, index),
  ).length;
}

function checksIn(path: string, lines: string[]): string[] {
  return lines.filter((line) => isCheck(path, line));
}
