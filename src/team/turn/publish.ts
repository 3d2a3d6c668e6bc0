import type { ActionResult, Attachment } from "../action-context.ts";
import type { Action } from "../definitions.ts";
import { type Event, FINISH, HUMAN } from "../log/events.ts";
import { messagesAfter } from "../log/state.ts";
import type { Message, StoredFile } from "../message.ts";
import type { Journal } from "../runtime/journal.ts";
import { type Runtime, record } from "../runtime/runtime.ts";
import { withoutTags } from "../text/redacted.ts";
import { storeFile } from "../workbench.ts";
import type { Actor } from "./actor.ts";

/** An action written in JavaScript can return anything. */
export function checked(
  runtime: Runtime,
  action: Action,
  output: string | ActionResult,
): ActionResult {
  const result = typeof output === "string" ? { text: output } : output;
  if (typeof result?.text !== "string") {
    throw new Error(`${action.name} must return a string, or an object with \`text\`.`);
  }
  if (![undefined, "approved", "rejected"].includes(result.verdict)) {
    throw new Error(`${action.name}'s verdict is "${result.verdict}". Use approved or rejected.`);
  }
  if (result.to !== undefined && !Array.isArray(result.to)) {
    throw new Error(`${action.name}'s \`to\` is "${result.to}". Use a list of roles' names.`);
  }
  const { undone = [] } = result;
  if (!Array.isArray(undone) || undone.some((each) => typeof each !== "string")) {
    throw new Error(`${action.name}'s \`undone\` is "${undone}". Use a list of sentences.`);
  }
  const names = runtime.team.roles.map(({ name }) => name);
  const isEnd = result.next === HUMAN || result.next === FINISH;
  const named = [...(result.to ?? []), ...(result.next && !isEnd ? [result.next] : [])];
  const unknown = named.find((name) => !names.includes(name));
  if (unknown !== undefined) {
    throw new Error(`${action.name} names "${unknown}", but the roles are ${names.join(", ")}.`);
  }
  return result;
}

export function publish(
  journal: Journal,
  actor: Actor,
  causeBy: string,
  {
    text,
    data,
    files = [],
    verdict,
    to,
    quiet,
    unposted,
    resultOf,
    language,
    undone,
  }: ActionResult & Pick<Message, "language" | "resultOf">,
): Promise<void> {
  const { runtime, turn } = journal;
  return journal.step(["post", causeBy], async (step, recorded) => {
    const from = turn.role;
    if (recorded) {
      actor.position = Math.max(actor.position, recorded.seen);
      return;
    }
    const own = await storeAttachments(runtime, files);
    const others = unposted ? [] : waitingFiles(journal);
    const stored = [...own, ...others.filter(({ key }) => !own.some((file) => file.key === key))];
    const id = `turn-${turn.id}-${runtime.env.state.seq}-${step.key}`;
    const message = { id, from, causeBy, text, data, verdict, to, quiet, resultOf, turn: turn.id };
    const extras = {
      language,
      unposted,
      files: stored[0] && stored,
      undone: undone?.map((text) => ({ text })),
    };
    const events: Event[] =
      text.trim() || stored.length > 0
        ? [{ type: "message", message: { ...message, ...extras }, step }]
        : [
            { type: "notice", text: `${from} gave an empty reply.` },
            { type: "step.ended", step, value: null },
          ];
    actor.position = (await record(runtime, events)).at(-1)?.seq ?? actor.position;
  });
}

/** What the turn's tool calls have attached, and no post has carried yet. Of one name, the last counts. */
export function waitingFiles({ runtime, turn }: Journal): StoredFile[] {
  const attached = [...turn.steps.values()].flatMap(({ result }) => result?.attached ?? []);
  const posted = messagesAfter(runtime.env.state, turn.start).flatMap((message) =>
    message.turn === turn.id ? (message.files ?? []) : [],
  );
  return [...new Map(attached.map((file) => [file.name, file])).values()].filter(
    ({ key }) => !posted.some((file) => file.key === key),
  );
}

async function storeAttachments(
  runtime: Runtime,
  attachments: Attachment[],
): Promise<StoredFile[]> {
  const stored: StoredFile[] = [];
  for (const attachment of attachments) {
    if ("key" in attachment) {
      stored.push(attachment);
      continue;
    }
    const file =
      "path" in attachment
        ? await runtime.toolbox.readFile(attachment.path, runtime.signal)
        : { name: attachment.name, bytes: Buffer.from(withoutTags(attachment.text)) };
    if (file) stored.push(await storeFile(runtime.blobs, file));
  }
  return stored;
}
