import { z } from "zod";
import type { ActionContext, ActionResult } from "../../team/action-context.ts";
import type { Message } from "../../team/message.ts";
import { MalformedDocument } from "../../team/submit.ts";
import { listFiles } from "../shared/file-blocks.ts";
import { designedFiles, documentsOf, type Project, showFiles } from "./project.ts";

const SORT = `A person wrote:
{message}

Sort that message, without acting on it yet.
- "work": it asks you to {job}, or tells you to go on.
- "feature": it asks for software, or for something new in what the software does.
- "talk": it is a question, a greeting, thanks or a remark, and asks for no change.`;

const ANSWER = `{documents}

The code:
{sources}

A person wrote:
{message}

Reply to them in a few sentences, from what is above, and say so if it does not hold the answer. \
Write no document and change nothing. If there is no project yet, ask what they would like built.`;

const intentSchema = z.object({
  intent: z.preprocess(
    (value) => String(value).trim().toLowerCase(),
    z.enum(["work", "feature", "talk"]),
  ),
});

type Intent = z.output<typeof intentSchema>["intent"];

/** Undefined when the model cannot give the document, for steps that the work can do without. */
export function unlessMalformed<T>(document: Promise<T>): Promise<T | undefined> {
  return document.catch((error: unknown) => {
    if (error instanceof MalformedDocument) return undefined;
    throw error;
  });
}

/** The last message that a person wrote to the team. */
export function lastWord({ memory }: ActionContext): Message | undefined {
  return memory.all().findLast(({ person, quiet }) => person && !quiet);
}

/** The words of the person who called on the role, or else of the last who wrote. */
export function requestOf(context: ActionContext): string {
  const message = context.calledBy ?? lastWord(context);
  return message?.text.slice(0, 4000) || "(See the attached files.)";
}

/** `job` completes "it asks you to …". */
export async function intentOf(context: ActionContext, job: string): Promise<Intent> {
  const options = { inputs: { message: requestOf(context), job }, tools: false };
  const messages = context.memory.last(4);
  const sorted = await unlessMalformed(
    context.askFor(intentSchema, SORT, { ...options, messages }),
  );
  return sorted?.intent ?? "work";
}

export async function answer(context: ActionContext, project: Project): Promise<ActionResult> {
  const existing = project.design ? await listFiles(context) : [];
  const paths = [...designedFiles(project), ...(project.report?.tests ?? [])];
  const inputs = {
    documents: documentsOf(project) || "There is no project yet.",
    sources: await showFiles(
      context,
      paths.filter((path) => existing.includes(path)),
    ),
    message: requestOf(context),
  };
  const text = await context.ask(ANSWER, { inputs, tools: false, stream: true });
  return { text, quiet: true };
}

interface Duty {
  job: string;
  /** What the role builds on exists, and is up to date. */
  isReady: boolean;
  /** It has not yet built on that. */
  isDue: boolean;
}

/**
 * Whether a role after the product manager has work to do. If not, this gives its whole turn: an
 * answer, a hand-over, or nothing.
 */
export async function listen(
  context: ActionContext,
  project: Project,
  { job, isReady, isDue }: Duty,
): Promise<"work" | ActionResult | undefined> {
  if (!context.calledBy) {
    if (isReady && isDue) return "work";
    // The revision that is on its way will wake this role again.
    if (!isReady) return undefined;
  }
  const intent = await intentOf(context, job);
  if (intent === "talk") return answer(context, project);
  const owner = project.prd?.from;
  if (intent === "feature" && owner) {
    const text = `That changes the requirements, so ${owner} goes first.`;
    return { text, quiet: true, next: owner, data: { passedOn: true } };
  }
  if (isReady) return "work";
  return { text: "Noted. I will do that when the work reaches me.", quiet: true };
}
