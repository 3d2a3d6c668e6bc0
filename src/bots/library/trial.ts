/** The before-and-after trial, as every team asks for it. */
import type { ActionContext } from "../../team/action-context.ts";
import type { Json, Message, Verdict } from "../../team/message.ts";
import { whyUnresolved } from "../../team/text/undelivered.ts";
import { describeRun, describeTrial } from "../../workspace/trial/describe-trial.ts";
import { type Judgement, judgeTrial } from "../../workspace/trial/judge.ts";
import type { TestReport } from "../../workspace/trial/runners/test-report.ts";
import { whyNoProof } from "../../workspace/trial/script-faults.ts";
import type { Patch, ScriptRun, Trial } from "../../workspace/trial/trial.ts";
import type { PageVerdict } from "./page-verdict.ts";
import { changesOf } from "./quotes.ts";
import {
  briefingOf,
  dataOf,
  REPRODUCE,
  type Reproduction,
  reportOf,
  requestSeq,
  requestsOf,
} from "./thread.ts";

const NO_SANDBOX = "there is no sandbox, so nothing was run";

const MEND = `The patch cannot be tried, because of the environment: {fault}

{output}

Mend the environment, for instance by installing what is missing. Changes to files are thrown away. \
The trial runs again when you end. If you cannot mend it, say so.`;

/** All that is known of one version of the files. */
export type Findings = {
  checkpoint: string;
  outcome: Judgement["outcome"] | "empty";
  /** Why the outcome is less than `proven`. */
  reason: string;
  /** The evidence, a line for each thing that was run. */
  lines: string[];
  /** For a post: whether the tests passed, and a line for each failure. */
  result: string;
  /** What the failures printed. */
  output: string;
  hasRegressionTest?: boolean;
  /** The failure is the reproduction's. */
  isScriptFailing?: boolean;
  /** What a browser showed, if the work has a page. */
  page?: PageVerdict["outcome"];
  /** How a person starts it, for the closing message. */
  usage?: { text: string };
  /** It can only lower a patch's standing. */
  review?: { verdict?: Verdict; text: string };
};

/** For the tools that nothing can go on without. */
async function mustCall(
  context: ActionContext,
  name: string,
  args?: Record<string, Json>,
): Promise<Json | undefined> {
  const { failed, text, data } = await context.tool(name, args);
  if (failed) throw new Error(text);
  return data;
}

export async function currentPatch(context: ActionContext): Promise<Patch> {
  return (await mustCall(context, "describe_patch")) as Patch;
}

export async function adopt(
  context: ActionContext,
  checkpoint: string,
  parts: { reproductionFrom?: string | undefined; testsFrom?: string | undefined } = {},
): Promise<void> {
  const { reproductionFrom = null, testsFrom = null } = parts;
  await mustCall(context, "adopt", { checkpoint, reproductionFrom, testsFrom });
}

export function isEmpty({ code, tests }: Patch): boolean {
  return code.length + tests.length === 0;
}

export function findingsIn(message: Message | undefined): Findings | undefined {
  return dataOf<{ findings: Findings }>(message).findings;
}

/** Those of the last turn, if they are of these files. Any other turn may have installed something. */
export function latestFindings(context: ActionContext, checkpoint?: string): Findings | undefined {
  const since = requestSeq(context);
  const last = context.memory.all().findLast(({ seq, data }) => seq > since && data);
  const findings = findingsIn(last);
  return findings?.checkpoint === checkpoint ? findings : undefined;
}

/** The files as they were last approved before the newest request, by whichever team. */
export function approvedBefore(context: ActionContext): string | undefined {
  const request = requestSeq(context);
  const approval = context.memory.all().findLast((message) => {
    const { repo } = dataOf<{ repo: string | null }>(message);
    const isHere = findingsIn(message) && repo === (context.repo ?? null);
    return isHere && message.seq < request && message.verdict === "approved";
  });
  return findingsIn(approval)?.checkpoint;
}

export interface TrialOptions {
  /** The role that is asked to mend a broken environment, with this action's tools. */
  mender?: string | undefined;
  /** A fork whose files are tried in place of the thread's own. */
  worktree?: ActionContext;
}

/** Runs the tests, and any reproduction, without the team's changes and with them. The action needs `test`. */
export async function runTrial(
  context: ActionContext,
  { mender, worktree = context }: TrialOptions = {},
): Promise<Findings> {
  if (!context.repo) return testNewProject(context);
  const patch = (await worktree.tool("describe_patch")).data as Patch | undefined;
  if (!patch)
    return notRun("", "the files could not be read, or the action lacks the `test` tools");
  const { checkpoint } = patch;
  if (isEmpty(patch)) return { ...notRun(checkpoint, "no file was changed"), outcome: "empty" };
  if (patch.unresolved) {
    const reason = whyUnresolved(patch.unresolved);
    return { ...notRun(checkpoint, reason), outcome: "failed", output: reason };
  }
  if (!patch.canRun) return notRun(checkpoint, NO_SANDBOX);
  const found = (await worktree.tool("find_tests")).data as { tests: string[] } | undefined;
  const related = found?.tests ?? [];
  const findings = await compare(context, checkpoint, related);
  if (findings.outcome !== "environment" || !mender) return findings;
  const inputs = { fault: findings.reason, output: findings.output };
  await context.ask(MEND, { role: mender, inputs, messages: requestsOf(context) });
  await adopt(context, checkpoint, { reproductionFrom: checkpoint });
  const again = await compare(context, checkpoint, related);
  return { ...again, checkpoint: (await currentPatch(context)).checkpoint };
}

function notRun(checkpoint: string, reason: string): Findings {
  const result = `⚠️ **Not run:** ${reason}.`;
  return { checkpoint, outcome: "unproven", reason, lines: [], result, output: "" };
}

/** With no repository there is no "before", so every failure counts. */
async function testNewProject(context: ActionContext): Promise<Findings> {
  const { text, data, check } = await context.tool("run_tests");
  const { checkpoint = "" } = await changesOf(context);
  if (check) return { checkpoint, ...describeRun(data as TestReport, check.summary, text) };
  // A tool that is off answers with the list of the others.
  return notRun(checkpoint, text.startsWith("There is no tool") ? NO_SANDBOX : text);
}

async function compare(
  context: ActionContext,
  after: string,
  related: string[],
): Promise<Findings> {
  const { reproduction: script } = briefingOf(context);
  // Only a team that can revise the reproduction is bound by it, or can claim it as proof.
  const hasReproducer = context.whoDoes(REPRODUCE) !== undefined;
  const own = hasReproducer ? script : undefined;
  const reproduction = own && {
    command: own.command,
    from: own.checkpoint,
    outdated: own.outdated ?? [],
  };
  // The verdict is always against the untouched code. What a follow-up adds is told against the work before it.
  const since = approvedBefore(context);
  const args = { after, related, ...(since && { since }), ...(reproduction && { reproduction }) };
  const { data, text } = await context.tool("run_trial", args);
  if (!data) return notRun(after, `the trial could not be run (${text})`);
  const trial = data as Trial;
  let judgement = judgeScript(context, trial) ?? judgeTrial(trial);
  if (judgement.outcome === "passed") {
    if (hasReproducer) judgement = { ...judgement, outcome: "unproven" };
    else if (script && !(await passesOn(context, script, after))) {
      judgement = {
        outcome: "unproven",
        reason: "the reproduction of the earlier fix fails again",
      };
    }
  }
  return { checkpoint: after, ...judgement, ...describeTrial(trial, judgement, own?.isRevised) };
}

/** The script showed the bug when it was written. If it cannot run on that same code now, the environment has changed. */
function judgeScript(context: ActionContext, { reproduction }: Trial): Judgement | undefined {
  const fault = reproduction?.before.exitCode && whyNoProof(reproduction.before, reportOf(context));
  if (!fault) return undefined;
  const reason = `the reproduction no longer runs on the untouched code: ${fault}`;
  return { outcome: "environment", reason };
}

export async function passesOn(
  context: ActionContext,
  { command, checkpoint: from }: Reproduction,
  on: string,
): Promise<boolean> {
  const { data } = await context.tool("run_reproduction", { command, from, on });
  return (data as ScriptRun | undefined)?.exitCode === 0;
}
