/** The one comparison of two states of a workspace. */
import { basename } from "node:path";
import { isTestFile, subjectOf } from "../../code/test-files.ts";
import { isReproduction, staysOutOfPatch } from "../files/reserved-names.ts";
import { overlay } from "../git/overlay.ts";
import { hasMergedSince } from "../hand-over/conflicts.ts";
import { compareRuns, newFaults, type Runs, regressionTestsOf } from "./compare-runs.ts";
import { changedRunnerSettings, type SettingsChange } from "./runner-settings.ts";
import { Sides, type TrialContext } from "./sides.ts";
import { idsWith, missingIn, NO_RUN, passes, type SuiteRun } from "./suite-run.ts";
import { docTestEdits, testEdits } from "./test-edits.ts";
import {
  changesBetween,
  type FileChange,
  fromPart,
  type Parts,
  partsOf,
  pathsIn,
  withTestsOf,
} from "./trees.ts";
import type { ScriptRun, TestComparison, Trial } from "./trial.ts";
import { rewrittenIn, type TestChanges, weakeningsOf } from "./weakenings.ts";

const MAX_NEAREST_FILES = 20;
const MANIFEST =
  /^(package\.json|pyproject\.toml|setup\.(py|cfg)|.*requirements.*\.txt|go\.mod|Cargo\.toml|pom\.xml)$/;

export interface Reproduction {
  command: string;
  /** The checkpoint that holds its files. */
  from?: string;
  /** Existing tests that assert the wrong behaviour. */
  outdated?: string[];
}

export interface TrialRequest {
  after: string;
  /** The work that was approved before a follow-up. */
  since?: string;
  reproduction?: Reproduction;
  /** The test files to run when the whole suite does not fit the time limit. */
  related?: string[];
}

interface Patch extends Parts {
  code: FileChange[];
  tests: FileChange[];
}

/** Only inside `workspace.read`. */
export async function runTrial(context: TrialContext, request: TrialRequest): Promise<Trial> {
  const patch = await patchOf(context, request.after);
  return Sides.use(context, pathsOf(patch.code), async (sides) => {
    const first = await attempt(context, sides, patch, request);
    const isInstalled = first.mend === "install" && (await sides.install(patch.whole));
    const isBuilt = first.mend !== undefined && (await sides.startBuilding());
    return isInstalled || isBuilt
      ? (await attempt(context, sides, patch, request)).trial
      : first.trial;
  });
}

/** Runs a reproduction on one checkpoint's code. Only inside `workspace.read`. */
export async function runReproduction(
  context: TrialContext,
  reproduction: Reproduction,
  on: string,
): Promise<ScriptRun> {
  const patch = await patchOf(context, on);
  return Sides.use(context, pathsOf(patch.code), (sides) =>
    reproduce(context, sides, codeOf(patch), reproduction),
  );
}

async function patchOf({ now }: TrialContext, checkpoint: string): Promise<Patch> {
  const parts = await partsOf(now, checkpoint);
  return {
    ...parts,
    code: await changesBetween(now, parts.untouched, parts.codeOnly),
    tests: await changesBetween(now, parts.codeOnly, parts.whole),
  };
}

/** The patch's tests could clash with a reproduction, or bend it through a shared fixture. */
function codeOf({ untouched, codeOnly, whole }: Parts): string {
  return codeOnly === untouched ? whole : codeOnly;
}

async function reproduce(
  { now }: TrialContext,
  sides: Sides,
  code: string,
  { command, from }: Reproduction,
): Promise<ScriptRun> {
  const tree = from ? await overlay(now.history.git, code, from, staysOutOfPatch) : code;
  return sides.script(tree, command);
}

/** `mend` says what the environment may need. */
async function attempt(
  context: TrialContext,
  sides: Sides,
  patch: Patch,
  request: TrialRequest,
): Promise<{ trial: Trial; mend?: "install" | "build" }> {
  const script = request.reproduction;
  const reproduction = script && {
    command: script.command,
    before: await reproduce(context, sides, patch.untouched, script),
    after: await reproduce(context, sides, codeOf(patch), script),
  };
  const stillFails = reproduction !== undefined && reproduction.after.exitCode !== 0;
  const scriptLacks = stillFails && missingIn(reproduction.after.output);
  if (stillFails && !scriptLacks) return { trial: { reproduction } };

  const { runs, ...scope } = await runSuites(context, sides, patch, request.related ?? []);
  const changes = await changesToTests(context, patch, runs, script);
  const tests: TestComparison = { ...compareRuns(runs), ...weakeningsOf(runs, changes), ...scope };
  if (script && patch.code.length === 0 && !script.outdated?.length) {
    tests.gaps.push("it changes only tests, which can make a reproduction pass and fix nothing");
  }
  const trial: Trial = { ...(reproduction && { reproduction }), tests };
  if (
    request.since &&
    tests.failures.length === 0 &&
    !(await hasMergedSince(context.now, request.since))
  ) {
    const earlier = await partsOf(context.now, request.since);
    // The earlier trial's run of its own patch is stored.
    const before = await sides.tests(earlier.whole, scope.files);
    const withoutFix = await runNewTests(context, sides, earlier.whole, patch.whole, scope.files);
    trial.followUp = {
      ...(script && { before: await reproduce(context, sides, codeOf(earlier), script) }),
      regressionTests: regressionTestsOf({ ...runs, before, oldTests: before, withoutFix }),
    };
  }
  const { before, after } = runs;
  const addsDependency = patch.code.some(({ path }) => MANIFEST.test(basename(path)));
  if ((after.missing || scriptLacks) && (before.missing || addsDependency))
    return { trial, mend: "install" };
  const neverLoads = [...after.errors.keys()].some((where) => before.errors.has(where));
  return { trial, mend: neverLoads || scriptLacks ? "build" : undefined };
}

async function runSuites(
  context: TrialContext,
  sides: Sides,
  patch: Patch,
  related: string[],
): Promise<{ runs: Runs; files: string[]; flaky: string[] }> {
  const { untouched, codeOnly, whole } = patch;
  let files: string[] = [];
  let before = await sides.tests(untouched, files);
  if (before.limit) {
    files = await nearestTests(context, patch, related);
    if (files.length > 0) before = await sides.tests(untouched, files);
  }
  if (before.limit) {
    return {
      runs: { before, oldTests: before, after: before, withoutFix: NO_RUN },
      files,
      flaky: [],
    };
  }

  const flaky = new Set<string>();
  /** A test counts as failed only when it fails twice. */
  const confirm = async (tree: string, first: SuiteRun): Promise<SuiteRun> => {
    const second = await sides.testsAgain(tree, files);
    const tests = new Map(second.tests);
    for (const id of newFaults(before, second).keys()) {
      const earlier = first.tests.get(id);
      if (earlier?.status === "passed") tests.set(id, earlier);
    }
    const steady = { ...second, tests };
    const faults = [first, second].flatMap((run) => [...newFaults(before, run).keys()]);
    for (const id of faults) if (passes(steady, id)) flaky.add(id);
    return steady;
  };
  let after = await sides.tests(whole, files);
  if (newFaults(before, after).size > 0) after = await confirm(whole, after);
  // The old tests run under the old settings, so that a patch gains nothing by changing those either.
  const settings = settingsChanges(patch, before).map(({ path }) => path);
  const isSetting = (path: string): boolean => settings.includes(fromPart(context.now, path));
  const withOldTests = await overlay(context.now.history.git, codeOnly, untouched, isSetting);
  // A patch that fails its own tests needs no further runs.
  const isSettled = whole === withOldTests || newFaults(before, after).size > 0;
  let oldTests = isSettled ? after : await sides.tests(withOldTests, files);
  if (rewrittenIn({ before, oldTests, after }).length > 0 && !isSettled) {
    oldTests = await confirm(withOldTests, oldTests);
  }
  const withoutFix = isSettled
    ? NO_RUN
    : await runNewTests(context, sides, untouched, whole, files);
  return { runs: { before, oldTests, after, withoutFix }, files, flaky: [...flaky] };
}

/** Runs the tests that `whole` adds or changes, on the code of `base`. */
async function runNewTests(
  { now }: TrialContext,
  sides: Sides,
  base: string,
  whole: string,
  files: string[],
): Promise<SuiteRun> {
  const tree = await withTestsOf(now, base, whole);
  if (tree === base || tree === whole) return NO_RUN;
  const changes = await changesBetween(now, base, tree);
  const own = pathsOf(changes).filter(isTestFile);
  // A change to an existing fixture or helper can affect any test.
  const isLocal = changes.every(({ path, before }) => isTestFile(path) || before === undefined);
  return sides.tests(tree, isLocal && own.length > 0 ? own : files);
}

/** A project that had no tests has none to weaken, and must be free to set its runner up. */
function settingsChanges({ code, tests }: Patch, before: SuiteRun): SettingsChange[] {
  const hadTests = idsWith(before, "passed").length > 0;
  return hadTests ? changedRunnerSettings([...code, ...tests], before) : [];
}

async function changesToTests(
  context: TrialContext,
  patch: Patch,
  { before, after }: Runs,
  reproduction?: Reproduction,
): Promise<TestChanges> {
  const { now } = context;
  const { untouched, code, tests } = patch;
  const scripts = reproduction?.from
    ? await changesBetween(
        now,
        untouched,
        await overlay(now.history.git, untouched, reproduction.from, isReproduction),
      )
    : [];
  const tested = new Set([...before.tests.values()].map(({ file }) => file));
  const withExamples = code.filter(({ path }) => path.endsWith(".rs") || tested.has(path));
  // With a result for each test, the runs show what any other change to the settings does.
  const isOpaque = !before.perTest || !after.perTest;
  return {
    edits: [...(await testEdits(tests, scripts)), ...docTestEdits(withExamples)],
    settings: settingsChanges(patch, before).flatMap(({ path, hidesFailures }) =>
      hidesFailures || isOpaque ? path : [],
    ),
    outdated: reproduction?.outdated ?? [],
  };
}

/** The tests that the patch changes, those that use its code, and those that are named after it. */
async function nearestTests(
  context: TrialContext,
  patch: Patch,
  related: string[],
): Promise<string[]> {
  const subjects = new Set(pathsOf(patch.code).map(subjectOf));
  const namesakes = (await pathsIn(context.now, patch.whole)).filter(
    (path) => isTestFile(path) && subjects.has(subjectOf(path)),
  );
  const others = [...new Set([...related, ...namesakes])].slice(0, MAX_NEAREST_FILES);
  return [...new Set([...pathsOf(patch.tests).filter(isTestFile), ...others])];
}

function pathsOf(changes: FileChange[]): string[] {
  return changes.map(({ path }) => path);
}
