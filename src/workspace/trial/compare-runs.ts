/** What the runs of a suite say about a patch. */
import { oneLine } from "../../team/text/text.ts";
import { named } from "./judge.ts";
import { fails, idsWith, type SuiteRun } from "./suite-run.ts";
import type { Counts, Failure, TestComparison } from "./trial.ts";

const OLD_FAILURES_KEPT = 20;
const NEW_FAILURES_EXPLAINED = 50;
const BUILD = "the build";

export interface Runs {
  /** The old tests on the old code. */
  before: SuiteRun;
  /** The old tests on the new code, so that a patch gains nothing by editing them. */
  oldTests: SuiteRun;
  /** The new tests on the new code. */
  after: SuiteRun;
  /** The new tests on the old code. */
  withoutFix: SuiteRun;
}

/** What is wrong in `run` and was not in `before`, by name. */
export function newFaults(before: SuiteRun, run: SuiteRun): Map<string, string> {
  const faults = new Map<string, string>();
  if (before.limit) return faults;
  if (run.limit) faults.set(run.command, `It ran into the ${run.limit} limit with the patch.`);
  if (run.buildFailure && !before.buildFailure) faults.set(BUILD, run.buildFailure);
  // Where nothing loaded before, there was no passing test to break.
  const didNotLoad = (file = ""): boolean =>
    before.errors.has(file) || (before.errors.size > 0 && before.tests.size === 0);
  for (const [where, message] of run.errors) if (!didNotLoad(where)) faults.set(where, message);
  for (const id of idsWith(run, "failed")) {
    const { file, message = "" } = run.tests.get(id) ?? {};
    const isNew = before.tests.has(id)
      ? !fails(before, id)
      : !(didNotLoad(file) && run.errors.size > 0);
    if (isNew) faults.set(id, message);
  }
  if (run.otherFailure && before.exitedWell) faults.set(run.command, run.otherFailure);
  return faults;
}

/** The patch's own tests that pass with its code and not without. */
export function regressionTestsOf({ before, oldTests, after, withoutFix }: Runs): string[] {
  // When a new test stops its file from loading, the old ones beside it prove nothing by not running.
  const needsFix = (id: string): boolean =>
    fails(withoutFix, id) ||
    (withoutFix.errors.size > 0 &&
      !withoutFix.tests.has(id) &&
      !before.tests.has(id) &&
      !oldTests.tests.has(id));
  return idsWith(after, "passed").filter(
    (id) => after.perTest && needsFix(id) && !fails(before, id),
  );
}

type Findings = Omit<TestComparison, "files" | "flaky" | "changedTests" | "weakenings">;

export function compareRuns(runs: Runs): Findings {
  const { before, after } = runs;
  const faults = newFaults(before, after);
  const failures = [...faults].map(([name, message], index) => ({
    name,
    message: index < NEW_FAILURES_EXPLAINED ? message : "",
  }));
  const old: Failure[] = idsWith(after, "failed")
    .filter((id) => !faults.has(id))
    .map((name) => ({ name, message: after.tests.get(name)?.message ?? "" }));
  if (after.otherFailure && !before.exitedWell) {
    old.push({ name: `${after.command}, outside its tests`, message: after.otherFailure });
  }
  const brokenEnvironment = whyBroken(runs);
  return {
    command: after.command || before.command,
    perTest: after.perTest,
    before: countsOf(before),
    after: countsOf(after),
    failures,
    alreadyFailing: old.length,
    oldFailures: old.slice(0, OLD_FAILURES_KEPT),
    regressionTests: regressionTestsOf(runs),
    gaps: gapsIn(runs, faults),
    ...(brokenEnvironment && { brokenEnvironment }),
  };
}

function whyBroken({ before, after }: Runs): string | undefined {
  const copy = after.installedCopy ?? before.installedCopy;
  if (copy) return `the tests load an installed copy, ${named([copy])}, in place of this code`;
  const provesNothing = after.errors.size > 0 || countsOf(after).passed === 0;
  if (!before.missing || !after.missing || !provesNothing) return undefined;
  const what = after.errors.size > 0 ? [...after.errors.keys()] : [after.command];
  return `${named(what)} cannot run, with the patch or without: ${named([oneLine(after.missing, 160)])}`;
}

function gapsIn({ before, after }: Runs, faults: Map<string, string>): string[] {
  const limit = before.limit ?? after.limit;
  if (limit) return [`the tests ran into the ${limit} limit`];
  const unloaded = [...after.errors.keys()].filter((where) => !faults.has(where));
  if (unloaded.length > 0) {
    return [`${named(unloaded)} cannot load or finish, with the patch or without`];
  }
  const { passed, failed } = countsOf(after);
  if (passed > 0 || faults.size > 0) return [];
  if (failed === 0) return ["no tests ran"];
  return after.perTest
    ? ["none of the tests passes, with the patch or without"]
    : [
        `${named([after.command])} fails without the patch too, and gives no results for single tests`,
      ];
}

function countsOf(run: SuiteRun): Counts {
  return { passed: idsWith(run, "passed").length, failed: idsWith(run, "failed").length };
}
