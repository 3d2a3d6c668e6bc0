/** The checker's model says how to show a finding. Our code runs that, and decides whether it is confirmed. */
import { z } from "zod";
import { causeOf, clip, oneLine, quoteOutside, whyNoProof } from "../library/helpers.ts";
import type { ActionContext } from "../library/index.ts";
import { type Claim, type Finding, findingSchema, type Pull } from "./findings.ts";

export const verdictSchema = z.object({
  findings: z
    .array(
      findingSchema.extend({
        command: z.string().optional().describe("Fails because of this fault"),
      }),
    )
    .describe("All that stand"),
  text: z
    .string()
    .optional()
    .describe("Only to answer a person, or to say what you could not review"),
});

type Checked = Claim & { command?: string | undefined };

export interface Trial {
  finding: Finding;
  /** Why its command shows nothing. */
  fault?: string | undefined;
  /** Its command passed, so the fault is not there. */
  isRefuted?: boolean;
}

/** The commands run in a worktree of their own, which nothing that the checker did has touched. */
export async function tryAll(
  context: ActionContext,
  pull: Pull,
  claims: Checked[],
  earlier: Finding[],
): Promise<Trial[]> {
  let untouched: ActionContext | undefined;
  const trials: Trial[] = [];
  for (const { command, ...claim } of claims) {
    const proof = earlier.find((each) => command && each.proof?.command === command)?.proof;
    if (proof || !command?.trim()) {
      trials.push({ finding: { ...claim, ...(proof && { proof }) } });
      continue;
    }
    untouched ??= await context.fork({ pull });
    trials.push(await tryOne(untouched, claim, command));
  }
  return trials;
}

async function tryOne(context: ActionContext, claim: Claim, command: string): Promise<Trial> {
  const { text, data } = await context.tool("shell", { command, discard: true });
  const { exitCode } = (data ?? {}) as { exitCode?: number | null };
  // There is no sandbox, or a person refused the command.
  if (exitCode === undefined) return { finding: claim };
  if (exitCode === 0) return { finding: claim, fault: "it succeeds", isRefuted: true };
  const output = text.slice(0, text.lastIndexOf("\nExit code")).replace(/^\(no output\)$/, "");
  const fault = whyNoProof({ exitCode, output }, claim.text);
  if (fault)
    return { finding: claim, fault: `${fault}\n${quoteOutside("its output", clip(output, 500))}` };
  return { finding: { ...claim, proof: { command, output: oneLine(causeOf(output), 300) } } };
}
