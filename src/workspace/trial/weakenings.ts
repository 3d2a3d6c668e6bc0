/** Whether a patch deletes, skips or weakens tests, by their text and by their results. */
import { newFaults, type Runs, regressionTestsOf } from "./compare-runs.ts";
import { named } from "./judge.ts";
import { fails, idsWith, isSkipped, type SuiteRun } from "./suite-run.ts";
import type { TestEdit } from "./test-edits.ts";
import type { TestComparison } from "./trial.ts";

export interface TestChanges {
  edits: TestEdit[];
  /** The files in which the runner's settings change so that they could hide a failure. */
  settings: string[];
  /** The tests that assert the wrong behaviour, by the word of whoever wrote the reproduction. */
  outdated: string[];
}

export function weakeningsOf(
  runs: Runs,
  { edits, settings, outdated }: TestChanges,
): Pick<TestComparison, "changedTests" | "weakenings"> {
  const { oldTests, after, withoutFix } = runs;
  const regressionTests = regressionTestsOf(runs);
  const isOutdated = (name: string): boolean =>
    name !== "" && outdated.some((each) => mentions(each, name) || mentions(name, each));
  /** The new version must ask for something that the old code does not do. */
  const needsFix = ({ name, newName = name }: TestEdit): boolean =>
    [...idsWith(withoutFix, "failed"), ...regressionTests].some(
      (id) => !name || mentions(id, newName),
    ) || withoutFix.errors.size > 0;
  const rewritten = rewrittenIn(runs);
  const isContradicted = ({ name, isReproduced = false }: TestEdit): boolean =>
    isReproduced && rewritten.some((id) => mentions(id, name));
  const isAgreed = (edit: TestEdit): boolean =>
    edit.isBacked ||
    (/revises|touches/.test(edit.kind) &&
      (isContradicted(edit) || isOutdated(edit.name)) &&
      needsFix(edit));
  const isStrengthened = ({ kind, name, newName = name }: TestEdit): boolean =>
    kind === "revises" &&
    regressionTests.some(
      (id) => mentions(id, newName) && fails(withoutFix, id) && !fails(oldTests, id),
    );

  const isRightlyRewritten = (id: string): boolean => {
    const own = edits.filter(({ name }) => mentions(id, name));
    const causes = own.length > 0 ? own : edits;
    const isWanted = isOutdated(id) || (causes.length > 0 && causes.every(isAgreed));
    // A version that the old code passes too has only been loosened.
    const isUntried =
      !withoutFix.tests.has(id) && (withoutFix.errors.size > 0 || !after.tests.has(id));
    return isWanted && (fails(withoutFix, id) || isUntried);
  };
  const unagreed = rewritten.filter((id) => !isRightlyRewritten(id));
  const doubtful = edits.filter(
    (edit) =>
      !(edit.kind !== "disables" && isAgreed(edit)) &&
      !isStrengthened(edit) &&
      !(edit.kind === "revises" && unagreed.some((id) => mentions(id, edit.name))),
  );
  const ofKind = (kind: TestEdit["kind"]): string[] =>
    doubtful.filter((edit) => edit.kind === kind).map(labelOf);
  const isNamed = (id: string): boolean =>
    doubtful.some(({ kind, name }) => /deletes|disables/.test(kind) && mentions(id, name));
  const phrases: [string[], (names: string) => string][] = [
    [ofKind("deletes"), (names) => `deletes ${names}`],
    [ofKind("disables"), (names) => `skips or disables ${names}`],
    [ofKind("cuts"), (names) => `removes assertions or cases from ${names}`],
    [ofKind("revises"), (names) => `changes assertions in ${names}`],
    [unagreed, (names) => `gets past ${names} only by changing the tests`],
    [
      silencedIn(runs, edits).filter((id) => !isNamed(id)),
      (names) => `stops ${names} from running`,
    ],
    [settings, (names) => `changes how the tests are run, in ${names}`],
  ];
  return {
    changedTests: [...new Set(edits.map(labelOf))],
    weakenings: phrases.flatMap(([names, phrase]) =>
      names.length > 0 ? phrase(named([...new Set(names)])) : [],
    ),
  };
}

/** What fails on the new code as the repository has it, and not as the patch has it. */
export function rewrittenIn({ before, oldTests, after }: Omit<Runs, "withoutFix">): string[] {
  if (after.limit || after.errors.size > before.errors.size) return [];
  // A linter or a coverage limit may well need the patch's tests.
  const faults = newFaults(before, { ...oldTests, otherFailure: undefined });
  // A test that is marked as expected to fail does fail once its bug is fixed.
  return [...faults.keys()].filter(
    (id) => !fails(after, id) && !after.errors.has(id) && !isSkipped(before, id),
  );
}

/** Tests that ran before, and that the patch's code or its tests keep from running. */
function silencedIn(runs: Runs, edits: TestEdit[]): string[] {
  const { before, oldTests, after, withoutFix } = runs;
  const ran = [...before.tests.keys()].filter((id) => !isSkipped(before, id));
  const isNew = (id: string): boolean => !before.tests.has(id);
  const lostIn = (run: SuiteRun): string[] => {
    if (run.limit || newFaults(before, run).size > 0) return [];
    // Names change when a test is renamed or moved, and some hold a time or a random value.
    const spare = new Map<string | undefined, number>();
    const names = new Set<string>();
    for (const id of [...run.tests.keys()].filter((each) => isNew(each) && !isSkipped(run, each))) {
      const { file, name = "" } = run.tests.get(id) ?? {};
      names.add(name);
      if (fails(run, id) || !fails(withoutFix, id)) spare.set(file, (spare.get(file) ?? 0) + 1);
    }
    return ran.filter((id) => {
      if (run.tests.has(id)) return isSkipped(run, id);
      const { file, name = "" } = before.tests.get(id) ?? {};
      if (names.has(name) || (fails(oldTests, id) && !fails(before, id))) return false;
      const left = spare.get(file) ?? 0;
      spare.set(file, left - 1);
      return left <= 0;
    });
  };
  const casesIn = (run: SuiteRun, name: string): number =>
    idsWith(run, "passed").filter((id) => mentions(id, name)).length;
  /** Its text says where it went, and it ran there. */
  const livesOn = (id: string): boolean =>
    !after.tests.has(id) &&
    edits.some(
      ({ name, newName = "" }) =>
        mentions(id, name) && casesIn(after, newName) >= Math.max(1, casesIn(before, name)),
    );
  return [...new Set([...lostIn(oldTests), ...lostIn(after).filter((id) => !livesOn(id))])];
}

/** Whether the name is a whole part of a test's id. */
function mentions(id: string, name: string): boolean {
  if (!name) return false;
  const parts = id.split(name);
  return parts.slice(1).some((rest, index) => !/^\w/.test(rest) && !/\w$/.test(parts[index] ?? ""));
}

function labelOf({ path, name }: TestEdit): string {
  return name ? `${path}::${name}` : path;
}
