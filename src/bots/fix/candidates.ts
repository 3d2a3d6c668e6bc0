import type { Patch } from "../library/helpers.ts";
import {
  adopt,
  briefingOf,
  currentPatch,
  DESCRIBE_CHANGE,
  oneLine,
  promptWith,
  REPRODUCE,
  requestsOf,
  standingOf,
} from "../library/helpers.ts";
import {
  type ActionContext,
  type AskOptions,
  type Findings,
  ModelError,
  runTrial,
} from "../library/index.ts";
import { lastResult, startOf, WRITE_PATCH } from "./steps.ts";
import { PATCH_PROMPT, patchInputs } from "./write-patch.ts";

export interface Candidate {
  number: number;
  /** The model's name in the settings. Left out, it is the coder's own. */
  model?: string | undefined;
  patch: Patch;
  findings: Findings;
  /** The arguments with which its coder described it. */
  description?: Parameters<ActionContext["tool"]>[1];
  /** Why its model wrote nothing, or stopped short. */
  mishap?: string | undefined;
}

/** More patches, each written by the coder in a worktree of its own, with no sight of the others. */
export async function moreCandidates(
  context: ActionContext,
  first: Candidate,
  count: number,
): Promise<Candidate[]> {
  const role = context.whoDoes(WRITE_PATCH);
  const models = await context.step("models", () => context.otherModels(role));
  const { reproduction } = briefingOf(context);
  const start = startOf(context);
  // A test that has proved itself on one patch is a fair demand on the others.
  const isProved = standingOf(first.findings) === "proven" && first.findings.hasRegressionTest;
  const parts = {
    reproductionFrom: reproduction?.checkpoint,
    testsFrom: isProved ? first.patch.checkpoint : undefined,
  };
  const report = lastResult(context, REPRODUCE);
  const inputs = patchInputs(context);
  const options = { role, inputs, messages: requestsOf(context).concat(report ?? []) };

  const write = async (branch: ActionContext, index: number): Promise<Candidate> => {
    // The coder's own model comes round after all the others.
    const model = models[index % (models.length + 1)];
    const worktree = await branch.fork();
    if (start) await adopt(worktree, start, parts);
    let mishap: string | undefined;
    let description: Candidate["description"];
    const onTool: AskOptions["onTool"] = (name, args, { failed }) => {
      if (name === DESCRIBE_CHANGE && !failed)
        description = { ...description, ...(args as object) };
    };
    try {
      await worktree.ask(promptWith(PATCH_PROMPT, inputs), { ...options, model, onTool });
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      mishap = oneLine(error.message, 200);
    }
    const patch = await currentPatch(worktree);
    const findings = await runTrial(branch, { worktree });
    // An objection holds for the same code, whoever wrote it.
    const { review } = first.findings;
    const isRejected =
      review?.verdict === "rejected" && patch.fingerprint === first.patch.fingerprint;
    return {
      number: index + 2,
      model,
      mishap,
      description,
      patch,
      findings: isRejected ? { ...findings, review } : findings,
    };
  };
  return context.parallel(
    Array.from({ length: count }, (_unused, index) => (branch) => write(branch, index)),
  );
}
