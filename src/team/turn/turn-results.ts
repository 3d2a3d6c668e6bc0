/** The two results that most turns have: a report of work, and a review. */
import { z } from "zod";
import type { ActionContext, ActionResult, AskOptions } from "../action-context.ts";
import { HUMAN } from "../log/events.ts";
import { readVerdict } from "./verdict.ts";

export type Report = Pick<ActionResult, "text" | "next" | "undone">;
export type Review = Report &
  Pick<ActionResult, "verdict"> & { summary?: string | undefined; start?: string | undefined };

export const textField = z
  .string()
  .describe("Your post in the thread, with any doubts and anything that you could not do.");

const verdictField = z.enum(["approved", "rejected"]);

const summaryField = z
  .string()
  .optional()
  .describe("With an approval: one sentence on what the change does, for the closing message.");

const startField = z
  .string()
  .optional()
  .describe("If it is a program, the command that starts it, for the closing message.");

export const undoneField = z
  .array(z.string())
  .optional()
  .describe(
    "The team's one list of what was asked for and is still not done or not checked, a short line each, for the closing message. Not what a colleague is about to do. Yours replaces the list, and [] clears it. Leave it out to keep it.",
  );

/** The optional hand-off of a result's schema. */
export function nextField({
  colleagues,
}: ActionContext): z.ZodOptional<z.ZodEnum<Record<string, string>>> {
  return z
    .enum([HUMAN, ...colleagues])
    .optional()
    .describe(
      `Leave it out, and the work goes on as usual. A colleague's name gives them the next turn. ${HUMAN} asks the people, and waits for their answer.`,
    );
}

/** A plain reply ends the turn, and so does `submit`, which can also hand off. */
export function askForReport(
  context: ActionContext,
  prompt?: string,
  options?: AskOptions,
): Promise<Report> {
  const schema = z.object({ text: textField, next: nextField(context), undone: undoneField });
  const plain = (text: string): Report => ({ text });
  return context.askFor<Report>(schema, prompt, { stream: true, ...options, plain });
}

/** A review that is written out counts by its verdict line. Without one it has no verdict. */
export function askForReview(
  context: ActionContext,
  prompt?: string,
  {
    handOff = true,
    summary,
    start,
    ...options
  }: AskOptions & { handOff?: boolean; summary?: boolean; start?: boolean } = {},
): Promise<Review> {
  const fields = { verdict: verdictField, text: textField };
  const usual = z.object(
    handOff ? { ...fields, next: nextField(context), undone: undoneField } : fields,
  );
  const schema = usual.extend({
    ...(summary && { summary: summaryField }),
    ...(start && { start: startField }),
  }) as typeof usual;
  const plain = (text: string): Review => ({ text, verdict: readVerdict(text) });
  return context.askFor<Review>(schema, prompt, { stream: true, ...options, plain });
}
