import type { CallResult } from "../budget/meter.ts";
import { fittedCall } from "../budget/window.ts";
import { messagesAfter } from "../log/state.ts";
import { needsAttention, rolesCalled } from "../message.ts";
import type { ModelMessage } from "../model.ts";
import { recordValue } from "../runtime/journal.ts";
import { findCodeBlocks } from "../text/code-blocks.ts";
import type { ActionTools } from "../tool-calls/tool-calls.ts";
import { LoopWatch } from "./loop-watch.ts";
import { buildRequest, type Conversation } from "./role-request.ts";
import { type Closing, runCalls } from "./run-calls.ts";
import { drafter } from "./tidy.ts";

const MAX_CONTINUATIONS = 2;
const SAME_START_LENGTH = 24;
const LAST_CALL = "Call no more tools. Say what you did, what you found, and what is still undone.";

/** People who keep writing must not keep a role from ever posting. */
const MOST_HOLDS = 2;
const holdCounts = new WeakMap<Conversation, number>();
const HELD =
  "That is not posted yet, because a person has just written. Their message follows. Do what it asks of your part, then end your turn again, with your whole post.";
const HELD_OR_HAND_OVER = `${HELD} If it needs a colleague, say so and hand over to them.`;
/** A reply may prove to be a word for us, such as REQUEST or PASS, which no draft should show. */
const SHORTEST_ANSWER_DRAFT = 40;

/** A tool that ends the conversation, once a call to it has been accepted. */
export interface Ending {
  name: string;
  /** What the model is told of its call. `args` is left out when they are cut off or malformed. */
  answer(args: Record<string, unknown> | undefined, beside: string): string | Promise<string>;
  isReached(): boolean;
}

/** One journaled model call, on the conversation as it stands. */
export function callModel(conversation: Conversation, streamed = false): Promise<CallResult> {
  const { journal, role, template, inputs } = conversation;
  const { runtime } = journal;
  return journal.step([template, inputs], async (step, recorded) => {
    if (recorded?.reply) return { reply: recorded.reply, seen: recorded.seen };
    const model = runtime.model(role.model);
    const { onDraft } = runtime;
    const draft = streamed && onDraft ? drafter(role.name, onDraft) : undefined;
    const least = runtime.run.inquiry || runtime.team.debate ? SHORTEST_ANSWER_DRAFT : 0;
    return fittedCall(runtime, {
      model,
      step,
      onText: draft && ((text) => draft(text.length < least ? "" : text)),
      build: (limits) => buildRequest(conversation, model, limits),
    });
  });
}

/** Adds a reply and our answer to it, for the next call to see. */
export function respond(
  conversation: Conversation,
  { reply, seen }: CallResult,
  text: string,
): void {
  const said: ModelMessage[] = reply.text.trim() ? [{ role: "assistant", text: reply.text }] : [];
  conversation.lastWords = undefined;
  conversation.exchanges.push({ seen, messages: [...said, { role: "user", text }] });
}

/** Asks until the model answers in words, running the tools that it calls on the way. */
export async function converse(
  conversation: Conversation,
  tools: ActionTools,
  streamed: boolean,
  ending?: Ending,
): Promise<CallResult> {
  let written = "";
  let continuations = 0;
  let nudged = false;
  let lastCall = false;
  const { journal, role } = conversation;
  const watch = new LoopWatch(journal.runtime.model(role.model));
  for (;;) {
    const result = await callModel(conversation, streamed && !written);
    const { reply } = result;
    journal.hear(result.seen);
    const isEnding = reply.toolCalls.some(({ name }) => name === ending?.name);
    if (reply.toolCalls.length > 0 && (!lastCall || isEnding)) {
      const closing = ending && closingOf(conversation, result, ending);
      const { messages, outcomes } = await runCalls(conversation, tools, reply, closing);
      conversation.exchanges.push({ seen: result.seen, messages });
      if (ending?.isReached()) return result;
      lastCall ||= watch.isStuck(outcomes);
      if (lastCall) messages.push({ role: "user", text: LAST_CALL });
      written = "";
      continue;
    }
    written = join(written, reply.text);
    if (reply.cutOff && written && continuations++ < MAX_CONTINUATIONS) {
      respond(
        conversation,
        result,
        "That was cut off. Continue from its last character, repeating nothing.",
      );
    } else if (!written.trim() && !nudged) {
      nudged = true;
      respond(conversation, result, "Your reply held no text. Write your answer now, briefly.");
    } else if (!written.trim() && reply.cutOff) {
      throw new Error(
        "The model used its whole output limit before it wrote anything. " +
          "Raise `maxOutputTokens` or lower `reasoningEffort` in its settings.",
      );
    } else if (await hasUnreadMessage(conversation, result)) {
      respond(conversation, result, heldText(conversation, ending));
      written = "";
    } else {
      conversation.lastWords = { seen: result.seen, text: reply.text };
      return { ...result, reply: { ...reply, text: written } };
    }
  }
}

/** A hand-off goes through the tool that ends the turn, and in a debate the rounds decide who speaks. */
function heldText({ journal }: Conversation, ending: Ending | undefined): string {
  return ending && journal.turn.debateRound === undefined ? HELD_OR_HAND_OVER : HELD;
}

/** Whether a person wrote to this role, or to nobody in particular, while the model made its last reply. */
async function hasUnreadMessage(
  conversation: Conversation,
  { seen }: CallResult,
): Promise<boolean> {
  const { journal, role, exchanges, hearsFirst } = conversation;
  const holds = holdCounts.get(conversation) ?? 0;
  if (!hearsFirst || holds >= MOST_HOLDS) return false;
  const { env } = journal.runtime;
  const hasNews = await recordValue(journal.aside(`held${exchanges.length}`), "held", async () => {
    await env.drain();
    return messagesAfter(env.state, seen).some(
      (message) =>
        needsAttention(message) && (!message.calls || rolesCalled(message).includes(role.name)),
    );
  });
  if (hasNews) holdCounts.set(conversation, holds + 1);
  return hasNews;
}

/** A reply is held once, however many of its calls try to end the conversation. */
function closingOf(conversation: Conversation, result: CallResult, ending: Ending): Closing {
  let held: boolean | undefined;
  return {
    name: ending.name,
    async answer(args) {
      held ??= await hasUnreadMessage(conversation, result);
      return held ? heldText(conversation, ending) : ending.answer(args, result.reply.text);
    },
  };
}

/** A model that is asked to continue may start again, or open its code block again. */
function join(written: string, more: string): string {
  const start = written.trimStart().slice(0, SAME_START_LENGTH);
  if (start.length === SAME_START_LENGTH && more.trimStart().startsWith(start)) return more;
  const isOpen = written !== "" && findCodeBlocks(written).at(-1)?.closed === false;
  return written + (isOpen ? more.replace(/^\s*`{3,}\w+\n/, "") : more);
}
