import type { DocumentOptions, DocumentSchema } from "../action-context.ts";
import { converse, type Ending, respond } from "../conversation/converse.ts";
import { type Conversation, visibleTo } from "../conversation/role-request.ts";
import { tidy } from "../conversation/tidy.ts";
import { findJsonObject, isRecord, paragraphs } from "../text/text.ts";
import type { ActionTools } from "../tool-calls/tool-calls.ts";
import { undoneAfter, undoneLines } from "./undone.ts";

const ATTEMPTS = 3;
/** The second is for an action that has a tool of its own with the first name. */
const NAMES = ["submit", "submit_result"] as const;
const DESCRIPTION =
  "Ends your turn with its result. Call it last, once your work is done, and write nothing beside it.";
const UNDONE =
  'The closing message will list these as not done or not checked. If that is no longer right, submit the whole list as it should be, in "undone":';
const NOT_WHOLE = "it is cut off or is not valid JSON, so make it shorter";

export function isSubmit({ name }: { name: string }): boolean {
  return NAMES.some((each) => each === name);
}

export class MalformedDocument extends Error {}

/** Asks until the model calls `submit` with a result that fits the schema. */
export async function converseForDocument<T>(
  conversation: Conversation,
  tools: ActionTools,
  { "~standard": schema }: DocumentSchema<T>,
  { plain, stream = false }: Pick<DocumentOptions<T>, "plain" | "stream"> = {},
): Promise<T> {
  const { $schema: _dialect, ...parameters } = schema.jsonSchema.input({ target: "draft-07" });
  const name = NAMES[tools.tools.some((tool) => tool.name === NAMES[0]) ? 1 : 0];
  conversation.expectsCall = !plain && conversation.tools.length === 0;
  conversation.tools = [...conversation.tools, { name, description: DESCRIPTION, parameters }];
  const fields = isRecord(parameters.properties) ? parameters.properties : {};
  if ("undone" in fields)
    conversation.suffix = paragraphs(conversation.suffix, undoneNote(conversation));
  if (!plain) conversation.suffix = paragraphs(conversation.suffix, `End by calling ${name}.`);

  const hasText = "text" in fields;
  const accepted: T[] = [];
  let failures = 0;
  const refuse = (fault: string): string => {
    if (++failures < ATTEMPTS) return `That cannot be used: ${fault}. Call ${name} with all of it.`;
    throw new MalformedDocument(
      `${conversation.role.name}'s model gave no usable document in ${ATTEMPTS} tries (${fault}).`,
    );
  };
  const check = async (document: Record<string, unknown>): Promise<string> => {
    const outcome = await schema.validate(document);
    if (outcome.issues) return refuse(outcome.issues.slice(0, 8).map(describeIssue).join("; "));
    accepted.push(outcome.value);
    return "Submitted.";
  };
  const ending: Ending = {
    name,
    isReached: () => accepted.length > 0,
    answer: (args, beside) =>
      args ? check(hasText ? withWords(args, beside) : args) : refuse(NOT_WHOLE),
  };

  while (!ending.isReached()) {
    const result = await converse(conversation, tools, stream, ending);
    if (ending.isReached()) break;
    const { text, cutOff } = result.reply;
    if (plain) return plain(tidy(text, conversation.role.name, cutOff));
    // A model that calls no tools may write the same object out.
    const written = cutOff ? undefined : findJsonObject(text);
    const fault = text.includes("{") ? NOT_WHOLE : "it holds no JSON object";
    const answer = written ? await check(written) : refuse(fault);
    if (!ending.isReached()) respond(conversation, result, answer);
  }
  return accepted[0] as T;
}

function undoneNote({ journal: { runtime, turn }, position }: Conversation): string {
  const seen = visibleTo(runtime, turn, position, turn.start);
  return undoneLines(UNDONE, undoneAfter(runtime.env.state, runtime.run, seen));
}

/** What a model writes beside the call may be its only word of doubt, so it joins the result's text. */
function withWords(args: Record<string, unknown>, beside: string): Record<string, unknown> {
  const text = args.text ?? "";
  if (typeof text !== "string" || text.includes(beside.trim())) return args;
  return { ...args, text: beside.includes(text) ? beside : paragraphs(beside.trim(), text) };
}

function describeIssue(issue: { message: string; path?: readonly unknown[] | undefined }): string {
  const path = issue.path?.map((part) => String(isRecord(part) ? part.key : part)).join(".");
  return path ? `${path}: ${issue.message}` : issue.message;
}
