/** Whether the reproduction, which was written without sight of the patch, asks for a change to a test. */
import { LOOSE, valuesIn } from "./kept-checks.ts";
import { bareLine, bodyOf, flat, isCheck, type Unit, unitsOf, without } from "./test-units.ts";
import type { FileChange } from "./trees.ts";

const CALL = /\b(?!(?:if|for|in|not|func|function|async)\()(?:\w+\.)*(\w+)!?\(/g;

export interface Script {
  units: Unit[];
  lines: string[];
}

export async function scriptOf(files: FileChange[]): Promise<Script> {
  const units: Unit[] = [];
  for (const { path, after } of files) units.push(...(await unitsOf(path, after)));
  return { units, lines: files.flatMap(({ after = "" }) => after.split("\n").map(bareLine)) };
}

/** It has the new version of the test: as a test of its own, inside a shell script, or as a diff. */
export function holdsRevision({ units, lines }: Script, old: Unit, now: Unit): boolean {
  const [removed, added] = [without(old.lines, now.lines), without(now.lines, old.lines)];
  const signed = [...removed.map((line) => `-${line}`), ...added.map((line) => `+${line}`)];
  if (removed.length > 0 && without(signed, lines).length === 0) return true;
  // Less of a test may well look like some other test.
  const isShorter = added.length < removed.length;
  const isCopy = (unit: Unit): boolean =>
    flat(bodyOf(unit)) === flat(bodyOf(now)) && (unit.name === now.name || !isShorter);
  if (old.name && units.some(isCopy)) return true;
  if (isShorter || added.length === 0) return false;
  if (old.name) return flat(lines).includes(flat(now.lines));
  return without(added, lines).length === 0 && !removed.some((line) => lines.includes(line));
}

/** It makes the very calls whose expected result changes, and has the values that are now expected. */
export function makesSameCalls(script: Script, old: Unit, now: Unit): boolean {
  const removed = without(old.lines, now.lines);
  const isConcerned = (line: string): boolean =>
    !line.includes(bareLine(old.name)) && (removed.includes(line) || !isCheck(old.path, line));
  const kept = callsIn(now.path, now.lines);
  const calls = callsIn(old.path, old.lines.filter(isConcerned)).filter((call) =>
    kept.includes(call),
  );
  const made = callsIn(old.path, script.lines);
  const values = valuesIn(script.lines);
  const expected = without(valuesIn(bodyOf(now)), valuesIn(old.lines));
  const asksAgain = (line: string): boolean => {
    const own = callsIn(old.path, [line]);
    return own.length === 0 || own.some((call) => calls.includes(call));
  };
  return (
    // A call that has only variables as its arguments may mean anything.
    calls.some((call) => /\(.*(["[{]|\b\d)/.test(call)) &&
    calls.every((call) => made.includes(call)) &&
    !removed.some((line) => isCheck(old.path, line) && script.lines.includes(line)) &&
    !without(now.lines, old.lines).some((line) => LOOSE.test(line)) &&
    expected.every((value) => values.includes(value)) &&
    removed.filter(isConcerned).every(asksAgain)
  );
}

/** Each call with its arguments, other than those of assertions. */
function callsIn(path: string, lines: string[]): string[] {
  return lines.flatMap((line) =>
    [...line.matchAll(CALL)].flatMap(({ 0: head, 1: name, index }) => {
      const start = index + head.length;
      let end = start;
      for (let depth = 1; depth > 0 && end < line.length; end++) {
        depth += Number(line[end] === "(") - Number(line[end] === ")");
      }
      return isCheck(path, `.${head}`) ? [] : `${name}(${line.slice(start, end)}`;
    }),
  );
}
