import { posix } from "node:path";
import { abridged, listOf } from "../../team/text/text.ts";
import { splitWords } from "../sandbox/shell-words.ts";
import type { Comparison, Counts } from "./findings.ts";
import { type Bench, type Outcomes, runTestsOn } from "./test-runs.ts";
import { fromPart, isTestFile, partsOf, withTestsOf } from "./trees.ts";

const MAX_NAMED = 3;

interface Runs {
  /** The repository's tests on its own code, and on the patched code. */
  before: Outcomes;
  after: Outcomes;
  /** The test files that the patch changes or adds, with its code and without. */
  withFix: Outcomes;
  withoutFix: Outcomes;
  /** The files that `withFix` ran. */
  revised: string[];
}

/** The repository's own tests judge the patched code, so a patch gains nothing by editing them. */
export async function compareTests(
  bench: Bench,
  checkpoint: string,
  nearby: string[],
): Promise<Comparison> {
  const { now } = bench;
  const { git } = now.history;
  const related = withoutIgnored(nearby, bench.workspace.commands.test);
  const start = now.start.checkpoint;
  const { codeOnly, whole } = await partsOf(now, checkpoint);
  const testsOnly = whole === codeOnly ? start : await withTestsOf(now, start, whole);
  const pathsIn = async (tree: string): Promise<Set<string>> =>
    new Set((await git.entries(tree)).map(({ path }) => fromPart(now, path)));
  const [original, present] = [await pathsIn(start), await pathsIn(whole)];

  const touched = (await git.changedPaths(codeOnly, whole)).map((path) => fromPart(now, path));
  const changed = touched.filter(isTestFile);
  const files = [...new Set([...related, ...changed])].filter((path) => original.has(path));
  const existing = related.length > 0 ? files : [""];
  // A changed fixture or helper can affect any test.
  const affected = touched.length > changed.length ? [...changed, ...existing] : changed;
  const revised = [...new Set(affected)].filter((path) => path === "" || present.has(path));
  const runs = {
    before: await runTestsOn(bench, start, existing),
    after: await runTestsOn(bench, codeOnly, existing),
    withFix: await runTestsOn(bench, whole, revised),
    withoutFix: await runTestsOn(bench, testsOnly, revised),
    revised,
  };
  return { files: existing.filter(Boolean), ...judge(runs) };
}

/** pytest runs a file that is named even when the repository's command has `--ignore` for it. */
export function withoutIgnored(paths: string[], command = ""): string[] {
  const words = splitWords(command.replaceAll("--ignore=", "--ignore "));
  const ignored = words.filter((_word, index) => words[index - 1] === "--ignore");
  return paths.filter((path) =>
    ignored.every((each) => !`${path}/`.startsWith(posix.normalize(`${each}/`))),
  );
}

function judge({ before, after, withFix, withoutFix, revised }: Runs): Omit<Comparison, "files"> {
  const passes = (run: Outcomes, id: string): boolean => run.get(id)?.status === "passed";
  const fails = (run: Outcomes, id: string): boolean => run.get(id)?.status === "failed";
  const isSilenced = (run: Outcomes, id: string): boolean =>
    !passes(run, id) && !fails(run, id) && ![...run.values()].some(isNewBreak);
  const isNewBreak = ({ name, brokeOff }: { name: string; brokeOff?: boolean }): boolean =>
    brokeOff === true && !fails(before, name);

  const passedBefore = [...before.keys()].filter((id) => passes(before, id));
  const rewritten = passedBefore.filter((id) => fails(after, id) && passes(withFix, id));
  const silenced = passedBefore.filter(
    (id) =>
      isSilenced(after, id) ||
      (revised.includes(before.get(id)?.file ?? "") && isSilenced(withFix, id)),
  );
  // A file that could not even be loaded had no passing test to break.
  const failedBefore = (id: string): boolean =>
    fails(before, id) || (!before.has(id) && fails(before, after.get(id)?.file ?? ""));
  const failures = [...new Map([...after, ...withFix])]
    .filter(([id]) => (fails(after, id) || fails(withFix, id)) && !failedBefore(id))
    .filter(([id]) => !passes(withFix, id))
    .map(([id, { message }]) => ({ name: id, message: after.get(id)?.message ?? message ?? "" }));
  // When a new test stops its file from loading, the old ones beside it prove nothing by not running.
  const needsFix = (id: string): boolean =>
    before.has(id) ? fails(withoutFix, id) : !passes(withoutFix, id) && !after.has(id);
  const regressionTests = [...withFix.keys()].filter(
    (id) => passes(withFix, id) && needsFix(id) && !fails(before, id),
  );
  const old = [...after].filter(([id]) => fails(after, id) && failedBefore(id));
  const first = old[0]?.[1];
  return {
    before: countsOf(before),
    after: countsOf(after),
    alreadyFailing: old.length,
    ...(first && { oldFailure: { file: first.file ?? "", message: first.message ?? "" } }),
    failures,
    regressionTests: regressionTests.filter((id) => !rewritten.includes(id)),
    flags: [
      ...(rewritten.length > 0 ? [`passes ${named(rewritten)} only by changing the tests`] : []),
      ...(silenced.length > 0 ? [`stops ${named(silenced)} from running`] : []),
    ],
  };
}

function countsOf(run: Outcomes): Counts {
  const count = (wanted: string): number =>
    [...run.values()].filter(({ status }) => status === wanted).length;
  return { passed: count("passed"), failed: count("failed") };
}

function named(ids: string[]): string {
  const quoted = ids.map((id) => `\`${id}\``);
  return listOf(abridged(quoted, MAX_NAMED));
}
