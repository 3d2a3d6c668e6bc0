import type { z } from "zod";
import {
  findJsonObject,
  nextField,
  paragraphs,
  textField,
  undoneField,
} from "../library/helpers.ts";
import {
  type ActionContext,
  type ActionResult,
  HUMAN,
  type Report,
  USER_REQUIREMENT,
} from "../library/index.ts";
import {
  BUILD,
  DESIGN,
  dueStep,
  endTurn,
  isFromPeople,
  lastWorkOf,
  PRD,
  TASKS,
} from "./procedure.ts";
import { type DocumentStep, FILES, folderOf, freeFolder, showDocuments } from "./project.ts";

export const DOCUMENT_TOOLS = ["read_file", "search_files", "list_files"];

const STEPS: DocumentStep[] = [PRD, DESIGN, TASKS];

const FIRST = "The document that you submit is saved with the project.";

const REVISION = `If your document must change, submit all of it again, starting from the saved copy: drop whatever the latest \
word contradicts, and keep the rest as it is. Then your post says only what changed. If it still \
holds, reply in a line without submit.`;

const AGAIN = "That document is cut off or lacks a part. Give all of it again.";

interface Document<T> {
  step: DocumentStep;
  schema: z.ZodObject & z.ZodType<T>;
  markdown(document: T): string;
  /** What the role needs to know beside its prompt. */
  situation: string;
  inputs?: Record<string, string>;
  /** What follows the role's words in its post. */
  footnote?(document: T): string;
}

/** The turn of a role that keeps a document. A plain reply leaves the document as it is. */
export async function writeDocument<T extends object>(
  context: ActionContext,
  { step, schema, markdown, situation, inputs, footnote }: Document<T>,
): Promise<ActionResult> {
  const isWritten = lastWorkOf(context, step) !== undefined;
  const { documents, shown } = await showDocuments(context, step);
  const fields = { text: textField.catch(""), next: nextField(context), undone: undoneField };
  const mayReply = isWritten || step === PRD || context.calledBy !== undefined;
  const whole = schema.extend(fields) as unknown as z.ZodType<T & Report>;
  const reply = await context.askFor<string | (T & Report)>(
    whole,
    // A replaced prompt need not hold these inputs, and the role cannot work without them.
    paragraphs(
      !context.prompt.includes("{documents}") && "{documents}",
      context.prompt,
      !context.prompt.includes("{situation}") && "{situation}",
    ),
    {
      inputs: {
        ...inputs,
        documents,
        situation: paragraphs(situation, isWritten ? REVISION : FIRST),
      },
      ...(mayReply && { plain: (text) => text }),
    },
  );
  const isWrittenOut = typeof reply === "string" && holdsDocument(reply, Object.keys(schema.shape));
  const result = isWrittenOut
    ? (whole.safeParse(findJsonObject(reply)).data ?? (await context.askFor(whole, AGAIN)))
    : reply;
  if (typeof result === "string") {
    const remark = { text: result, quiet: true, next: afterReply(context, step) };
    return endTurn(context, step, remark, { shown });
  }

  const title = "title" in result ? String(result.title) : "";
  const folder = folderOf(context) ?? (await freeFolder(context, title));
  const [name, content] = [FILES[step], `${markdown(result)}\n`];
  const saved = await context.tool("write_file", { path: `${folder}/${name}`, content });
  if (saved.failed) throw new Error(`${folder}/${name} was not saved: ${saved.text}`);
  const { text, next, undone } = result;
  // On Slack each file is a post of its own, so only the drafts that people may object to are attached.
  const files = isWritten || step === TASKS ? [] : [{ name, text: content }];
  const post = {
    text: paragraphs(text || `See \`${folder}/${name}\`.`, footnote?.(result)),
    files,
  };
  return endTurn(
    context,
    step,
    { ...post, next: firstWriting(context, step, next), undone },
    { folder, shown },
  );
}

/** A model that calls no tools writes its document out as JSON. */
function holdsDocument(reply: string, fields: string[]): boolean {
  return reply.includes("{") && fields.some((field) => reply.includes(`"${field}":`));
}

/** A hand-off may skip a revision, but not a document that has never been written. */
function firstWriting(
  context: ActionContext,
  step: DocumentStep,
  next?: string,
): string | undefined {
  const later = STEPS.slice(STEPS.indexOf(step) + 1);
  const earlier = STEPS.slice(0, STEPS.indexOf(step)).map((each) => context.whoDoes(each));
  const isSkipping = next !== HUMAN && !earlier.includes(next);
  return isSkipping && later.some((each) => !lastWorkOf(context, each)) ? undefined : next;
}

/** Who goes on when a document stays as it is. The documents that follow from it stay too. */
function afterReply(context: ActionContext, step: DocumentStep): string | undefined {
  if (!lastWorkOf(context, step)) return HUMAN;
  const due = dueStep(context);
  const request = context.memory.all().findLast(isFromPeople);
  const isRequest = request?.causeBy === USER_REQUIREMENT || request?.verdict === "rejected";
  if (due === step || (due === null && step === PRD && isRequest)) {
    return context.whoDoes(STEPS.find((each) => !lastWorkOf(context, each)) ?? BUILD);
  }
  return due === null ? undefined : context.whoDoes(due);
}
