import { z } from "zod";
import { textField, undoneField } from "../library/helpers.ts";
import type { ActionContext, AskOptions, Report } from "../library/index.ts";
import { FINISH, HUMAN } from "../library/index.ts";

const NEXT = `${FINISH} if all that the people asked for is now done, or cannot be. Else the colleague \
who must go on, or ${HUMAN} to ask the people and wait.`;

/** A role that says who goes next saves the supervisor's call. After a plain reply the supervisor decides. */
export function askForFindings(
  context: ActionContext,
  prompt: string | undefined,
  options: AskOptions,
): Promise<Report> {
  const next = z
    .enum([FINISH, HUMAN, ...context.colleagues])
    .optional()
    .describe(NEXT);
  const schema = z.object({ text: textField, next, undone: undoneField });
  return context.askFor<Report>(schema, prompt, { ...options, plain: (text) => ({ text }) });
}
