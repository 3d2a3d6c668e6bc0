/** The one comparison of two states of a workspace. */
import { basename } from "node:path";
import { isTestFile, subjectOf } from "../../code/test-files.ts";
import { isReproduction, staysOutOfPatch } from "../files/reserved-names.ts";
import { compareRuns, newFaults, type Runs } from "./compare-runs.ts";
import type { ScriptRun } from "./findings.ts";
import { changedRunnerSettings } from "./runner-settings.ts";
import { type Bench, Sides } from "./sides.ts";
import { idsWith, missingIn, NO_RUN, passes, type SuiteRun } from "./suite-run.ts";
import { docTestEdits, testEdits } from "./test-edits.ts";
import {
  changesBetween,
  type FileChange,
  fromPart,
  overlay,
  type Parts,
  partsOf,
  withTestsOf,
} from "./trees.ts";
import type { TestComparison, Trial } from "./trial.ts";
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
  before?: string;
  after: string;
  reproduction?: Reproduction;
  /** The test files to run when the whole suite does not fit the time limit. */
  related?: string[];
}

interface Patch extends Parts {
  code: FileChange[];
  tests: FileChange[];
}

/** Only inside `workspace.read`. */
export async function runTrial(bench: Bench, request: TrialRequest): Promise<Trial> {
  const patch = await patchOf(bench, request);
  return Sides.use(bench, pathsOf(patch.code), async (sides) => {
    const first = await attempt(bench, sides, patch, request);
    const isInstalled = first.mend === "install" && (await sides.install(patch.whole));
    const isBuilt = first.mend !== undefined && (await sides.startBuilding());
    return isInstalled || isBuilt
      ? (await attempt(bench, sides, patch, request)).trial
      : first.trial;
  });
}

/** Runs a reproduction on one checkpoint's code. Only inside `workspace.read`. */
export async function runReproduction(
  bench: Bench,
  reproduction: Reproduction,
  on: string,
): Promise<ScriptRun> {
  const patch = await patchOf(bench, { after: on });
  return Sides.use(bench, pathsOf(patch.code), (sides) =>
    reproduce(bench, sides, codeOf(patch), reproduction),
  );
}

async function patchOf({ now }: Bench, { before, after }: TrialRequest): Promise<Patch> {
  const parts = await partsOf(now, after, before);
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
  { now }: Bench,
  sides: Sides,
  code: string,
  { command, from }: Reproduction,
): Promise<ScriptRun> {
  const tree = from ? await overlay(now.history.git, code, from, staysOutOfPatch) : code;
  return sides.script(tree, command);
}

/** `mend` says what the environment may need. */
async function attempt(
  bench: Bench,
  sides: Sides,
  patch: Patch,
  request: TrialRequest,
): Promise<{ trial: Trial; mend?: "install" | "build" }> {
  const script = request.reproduction;
  const reproduction = script && {
    command: script.command,
    before: await reproduce(bench, sides, patch.untouched, script),
    after: await reproduce(bench, sides, codeOf(patch), script),
  };
  const stillFails = reproduction !== undefined && reproduction.after.exitCode !== 0;
  const scriptLacks = stillFails && missingIn(reproduction.after.output);
  if (stillFails && !scriptLacks) return { trial: { reproduction } };

  const { runs, ...scope } = await runSuites(bench, sides, patch, request.related ?? []);
  const changes = await changesToTests(bench, patch, runs.before, script);
  const tests: TestComparison = { ...compareRuns(runs), ...weakeningsOf(runs, changes), ...scope };
  const trial = { ...(reproduction && { reproduction }), tests };
  const { before, after } = runs;
  const addsDependency = patch.code.some(({ path }) => MANIFEST.test(basename(path)));
  if ((after.missing || scriptLacks) && (before.missing || addsDependency))
    return { trial, mend: "install" };
  const neverLoads = [...after.errors.keys()].some((where) => before.errors.has(where));
  return { trial, mend: neverLoads || scriptLacks ? "build" : undefined };
}

async function runSuites(
  bench: Bench,
  sides: Sides,
  patch: Patch,
  related: string[],
): Promise<{ runs: Runs; files: string[]; flaky: string[] }> {
  const { untouched, codeOnly, whole } = patch;
  let files: string[] = [];
  const runOn = async (tree: string, paths = files, again = false): Promise<SuiteRun> => {
    const present = paths.length > 0 ? await pathsIn(bench, tree) : [];
    const own = paths.filter((path) => present.includes(path));
    if (paths.length > 0 && own.length === 0) return NO_RUN;
    return again ? sides.testsAgain(tree, own) : sides.tests(tree, own);
  };
  let before = await runOn(untouched);
  if (before.limit) {
    files = await nearestTests(bench, patch, related);
    if (files.length > 0) before = await runOn(untouched);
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
    const second = await runOn(tree, files, true);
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
  let after = await runOn(whole);
  if (newFaults(before, after).size > 0) after = await confirm(whole, after);
  // A patch that fails its own tests needs no further runs.
  const isSettled = whole === codeOnly || newFaults(before, after).size > 0;
  let oldTests = isSettled ? after : await runOn(codeOnly);
  if (rewrittenIn({ before, oldTests, after }).length > 0 && !isSettled) {
    oldTests = await confirm(codeOnly, oldTests);
  }
  const changed = pathsOf(patch.tests);
  // A changed fixture or helper can affect any test.
  const affected = changed.every(isTestFile) ? changed : files;
  const withoutFix = isSettled
    ? NO_RUN
    : await runOn(await withTestsOf(bench.now, untouched, whole), affected);
  return { runs: { before, oldTests, after, withoutFix }, files, flaky: [...flaky] };
}

async function changesToTests(
  bench: Bench,
  patch: Patch,
  before: SuiteRun,
  reproduction?: Reproduction,
): Promise<TestChanges> {
  const { now } = bench;
  const { untouched, code, tests } = patch;
  const scripts = reproduction?.from
    ? await changesBetween(
        now,
        untouched,
        await overlay(now.history.git, untouched, reproduction.from, isReproduction),
      )
    : [];
  // A project that had no tests has none to weaken, and must be free to set its runner up.
  const hadTests = idsWith(before, "passed").length > 0;
  return {
    edits: [...(await testEdits(tests, scripts)), ...docTestEdits(code)],
    settings: hadTests ? changedRunnerSettings([...code, ...tests], before) : [],
    outdated: reproduction?.outdated ?? [],
  };
}

/** The tests that the patch changes, those that use its code, and those that are named after it. */
async function nearestTests(bench: Bench, patch: Patch, related: string[]): Promise<string[]> {
  const subjects = new Set(pathsOf(patch.code).map(subjectOf));
  const namesakes = (await pathsIn(bench, patch.whole)).filter(
    (path) => isTestFile(path) && subjects.has(subjectOf(path)),
  );
  const others = [...new Set([...related, ...namesakes])].slice(0, MAX_NEAREST_FILES);
  return [...new Set([...pathsOf(patch.tests).filter(isTestFile), ...others])];
}

async function pathsIn({ now }: Bench, tree: string): Promise<string[]> {
  return (await now.history.git.entries(tree)).map(({ path }) => fromPart(now, path));
}

function pathsOf(changes: FileChange[]): string[] {
  return changes.map(({ path }) => path);
}
