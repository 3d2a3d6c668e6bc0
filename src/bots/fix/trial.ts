import type { ActionContext } from "../../team/action-context.ts";
import { listOf, plural } from "../../team/text/text.ts";
import type { Comparison, Patch, ScriptRun } from "../../workspace/trial/findings.ts";
import { briefingOf, latestResult } from "./progress.ts";
import { currentPatch, isEmpty } from "./steps.ts";

/** The nearest ones. Each is run twice, and a large repository has hundreds that are related. */
const MAX_TEST_FILES = 8;

/** What a patch touches, and the test files that use it. */
type Reach = { symbols: string[]; tests: string[] };

/** All that our code saw of one patch. */
export type Trial = {
  patch: Patch;
  reach: Reach;
  script?: { command: string; before: ScriptRun; after: ScriptRun };
  tests?: Comparison;
  /** Why the review holds it back. It can only lower a patch's standing. */
  objection?: string;
};

/** The best first. `unverified` has not failed, but lacks some of the proof. */
export const STANDINGS = [
  "verified",
  "unverified",
  "flagged",
  "rejected",
  "failed",
  "empty",
] as const;

interface Judgement {
  standing: (typeof STANDINGS)[number];
  /** Why it is not verified. */
  reason: string;
}

/** Tries the patch in `worktree`. With `earlier`, the same tests are run as in that trial. */
export async function tryPatch(
  context: ActionContext,
  { worktree = context, earlier }: { worktree?: ActionContext; earlier?: Trial } = {},
): Promise<Trial> {
  const patch = await currentPatch(worktree);
  if (isEmpty(patch)) return { patch, reach: { symbols: [], tests: [] } };
  const reach = earlier?.reach ?? (await reachOf(worktree));
  if (!patch.canRun) return { patch, reach };
  // The reproduction runs without the patch's tests, so a new test cannot change its result.
  const isSameCode = patch.code.length > 0 && patch.codeTree === earlier?.patch.codeTree;
  const script = (isSameCode ? earlier?.script : undefined) ?? (await rerun(context, patch));
  if (script && script.after.exitCode !== 0) return { patch, reach, script };
  const { data } = await context.tool("compare_tests", {
    on: patch.checkpoint,
    files: reach.tests,
  });
  return { patch, reach, script, tests: data as Comparison | undefined };
}

async function reachOf(worktree: ActionContext): Promise<Reach> {
  const found = (await worktree.tool("find_tests")).data as Reach | undefined;
  return { symbols: found?.symbols ?? [], tests: found?.tests.slice(0, MAX_TEST_FILES) ?? [] };
}

/** "Before" is run again, since a change to an installed package can also make a script pass. */
async function rerun(context: ActionContext, patch: Patch): Promise<Trial["script"]> {
  const { reproduction } = briefingOf(context);
  if (!reproduction) return undefined;
  const { command, checkpoint: from } = reproduction;
  const before = (await context.tool("run_reproduction", { command, from })).data;
  const on = patch.checkpoint;
  const after = (await context.tool("run_reproduction", { command, from, on })).data;
  if (!before || !after) return undefined;
  return { command, before: before as ScriptRun, after: after as ScriptRun };
}

/** The trial in the verifier's or the selector's message, if nothing has happened since. */
export function latestTrial(context: ActionContext, { checkpoint }: Patch): Trial | undefined {
  const trial = latestResult(context)?.data as Partial<Trial> | undefined;
  return trial?.patch?.checkpoint === checkpoint ? (trial as Trial) : undefined;
}

export function flagsOf({ patch, tests }: Trial): string[] {
  return [...patch.flags, ...(tests?.flags ?? [])];
}

export function hasRegressionTest({ tests }: Trial): boolean {
  return Boolean(tests?.regressionTests.length);
}

export function judge(trial: Trial): Judgement {
  const { patch, script, tests } = trial;
  if (isEmpty(patch)) return { standing: "empty", reason: "no file was changed" };
  if (script && script.after.exitCode !== 0) {
    return { standing: "failed", reason: "the reproduction still fails" };
  }
  if (tests?.failures.length) {
    const reason = `it brings ${plural(tests.failures.length, "new test failure")}`;
    return { standing: "failed", reason };
  }
  if (trial.objection) return { standing: "rejected", reason: trial.objection };
  const flags = flagsOf(trial);
  if (flags.length > 0) return { standing: "flagged", reason: `it ${listOf(flags)}` };
  const gap = gapIn(trial);
  return gap ? { standing: "unverified", reason: gap } : { standing: "verified", reason: "" };
}

function gapIn({ patch, script, tests }: Trial): string | undefined {
  if (!patch.canRun) return "there is no sandbox, so nothing was run";
  if (!script) return "the bug was not reproduced";
  if (script.before.exitCode === 0) return "the reproduction now passes without the patch too";
  if (!tests) return "the tests could not be run";
  const isBlind = tests.after.passed === 0 && tests.after.failed > 0;
  return isBlind ? "none of the tests passes, with the patch or without" : undefined;
}
