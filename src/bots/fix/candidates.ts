import type { ActionContext } from "../../team/action-context.ts";
import { ModelError } from "../../team/model.ts";
import { oneLine } from "../../team/text/text.ts";
import { promptWith } from "../shared/prompts.ts";
import { briefingOf, lastResult, requestsOf, startOf } from "./progress.ts";
import { adopt, REPRODUCE, WRITE_PATCH } from "./steps.ts";
import { hasRegressionTest, judge, type Trial, tryPatch } from "./trial.ts";
import { PATCH_PROMPT, patchInputs } from "./write-patch.ts";

export interface Candidate {
  number: number;
  /** The model's name in the settings. Left out, it is the coder's own. */
  model?: string | undefined;
  trial: Trial;
  /** Why its model wrote nothing, or stopped short. */
  mishap?: string | undefined;
}

/** More patches, each written by the coder in a worktree of its own, with no sight of the others. */
export async function moreCandidates(
  context: ActionContext,
  first: Trial,
  count: number,
): Promise<Candidate[]> {
  const role = context.whoDoes(WRITE_PATCH);
  const models = await context.step("models", () => context.otherModels(role));
  const { reproduction } = briefingOf(context);
  const start = startOf(context);
  // A test that has proved itself on one patch is a fair demand on the others.
  const isProved = judge(first).standing === "verified" && hasRegressionTest(first);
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
    try {
      await worktree.ask(promptWith(PATCH_PROMPT, inputs), { ...options, model });
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      mishap = oneLine(error.message, 200);
    }
    return { number: index + 2, model, mishap, trial: await tryPatch(branch, { worktree }) };
  };
  return context.parallel(
    Array.from({ length: count }, (_unused, index) => (branch) => write(branch, index)),
  );
}
