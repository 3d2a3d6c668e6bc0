import type { CallResult } from "../budget/meter.ts";
import type { Reply } from "../log/events.ts";
import { type Journal, recordValue } from "../log/journal.ts";
import { messagesAfter } from "../log/state.ts";
import { rolesCalled } from "../message.ts";
import type { ModelMessage, ToolCall } from "../model.ts";
import { needsAttention } from "../supervisor/waking.ts";
import { findCodeBlocks } from "../text/code-blocks.ts";
import { isRecord } from "../text/text.ts";
import { failure, type ToolResult } from "../tool.ts";
import { type ActionTools, asksPerson, finishCall, startCall } from "../turn/tool-calls.ts";
import { LoopWatch, type Outcome } from "./loop-watch.ts";
import { readAttachment } from "./previews.ts";
import { buildRequest, type Conversation } from "./role-request.ts";
import { drafter } from "./tidy.ts";
import { fittedCall } from "./window.ts";

const MAX_CONTINUATIONS = 2;
const SAME_START_LENGTH = 24;
const LAST_CALL = "Call no more tools. Say what you did, what you found, and what is still undone.";

/** People who keep writing must not keep a role from ever posting. */
const MOST_HOLDS = 2;
const HELD =
  "That is not posted yet, because a person has just written. Their message follows. Do what it asks of your part, then end your turn again, with your whole post. If it needs a colleague, say so and hand over to them.";
/** An answer to a question may prove to be a word for us, such as REQUEST, which no draft should show. */
const SHORTEST_ANSWER_DRAFT = 40;

/** A tool that ends the conversation, once a call to it has been accepted. */
export interface Ending {
  name: string;
  /** What the model is told of its call. `args` is left out when they are cut off or malformed. */
  answer(args: Record<string, unknown> | undefined, beside: string): string | Promise<string>;
  isReached(): boolean;
}

/** One journaled model call, on the conversation as it stands. */
export function speak(conversation: Conversation, streamed = false): Promise<CallResult> {
  const { journal, role, template, inputs } = conversation;
  const { stage } = journal;
  return journal.step([template, inputs], async (step, recorded) => {
    if (recorded?.reply) return { reply: recorded.reply, seen: recorded.seen };
    const model = stage.model(role.model);
    const { onDraft } = stage;
    const draft = streamed && onDraft ? drafter(role.name, onDraft) : undefined;
    const least = stage.run.inquiry ? SHORTEST_ANSWER_DRAFT : 0;
    return fittedCall(stage, {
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
  const watch = new LoopWatch(journal.stage.model(role.model));
  for (;;) {
    const result = await speak(conversation, streamed && !written);
    const { reply } = result;
    journal.hear(result.seen);
    const isEnding = reply.toolCalls.some(({ name }) => name === ending?.name);
    if (reply.toolCalls.length > 0 && (!lastCall || isEnding)) {
      const { messages, outcomes } = await runCalls(conversation, tools, result, ending);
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
    } else if (await isHeld(conversation, result)) {
      respond(conversation, result, HELD);
      written = "";
    } else {
      conversation.lastWords = { seen: result.seen, text: reply.text };
      return { ...result, reply: { ...reply, text: written } };
    }
  }
}

/** Whether a person wrote to this role, or to nobody in particular, while the model made its last reply. */
async function isHeld(conversation: Conversation, { seen }: CallResult): Promise<boolean> {
  const { journal, role, exchanges, hearsFirst } = conversation;
  const holds = exchanges.filter(({ messages }) => messages.some(({ text }) => text === HELD));
  if (!hearsFirst || holds.length >= MOST_HOLDS) return false;
  const { env } = journal.stage;
  return recordValue(journal.aside(`held${exchanges.length}`), "held", async () => {
    await env.drain();
    return messagesAfter(env.state, seen).some(
      (message) =>
        needsAttention(message) && (!message.calls || rolesCalled(message).includes(role.name)),
    );
  });
}

/** A model that is asked to continue may start again, or open its code block again. */
function join(written: string, more: string): string {
  const start = written.trimStart().slice(0, SAME_START_LENGTH);
  if (start.length === SAME_START_LENGTH && more.trimStart().startsWith(start)) return more;
  const isOpen = written !== "" && findCodeBlocks(written).at(-1)?.closed === false;
  return written + (isOpen ? more.replace(/^\s*`{3,}\w+\n/, "") : more);
}

async function runCalls(
  conversation: Conversation,
  tools: ActionTools,
  result: CallResult,
  ending: Ending | undefined,
): Promise<{ messages: ModelMessage[]; outcomes: Outcome[] }> {
  const { reply } = result;
  const parsed = reply.toolCalls.map((call) => ({ call, args: parseArguments(call) }));
  // Some servers refuse a history whose arguments are not JSON.
  const toolCalls = parsed.map(({ call, args }) => (args ? call : { ...call, arguments: "{}" }));
  const messages: ModelMessage[] = [
    { role: "assistant", text: reply.text, toolCalls, echo: reply.echo },
  ];
  // Every sub-task is declared before the first is waited for, so that they are done at the same time.
  const started = [];
  for (const { call, args } of parsed) {
    const read =
      call.name === ending?.name
        ? async () => ({
            text: (await isHeld(conversation, result))
              ? HELD
              : await ending.answer(reply.cutOff ? undefined : args, reply.text),
          })
        : args && !reply.cutOff
          ? await start(conversation.journal.branch(), usable(conversation, tools), call.name, args)
          : async () => failure(malformed(reply));
    started.push({ call, read });
  }
  const outcomes: Outcome[] = [];
  for (const { call, read } of started) {
    const result: ToolResult = await read();
    const { text, quotes } = result;
    outcomes.push({ call, result });
    const told = { toolCallId: call.id, text: text || "(No output.)", ...(quotes && { quotes }) };
    messages.push({ role: "tool", ...told });
  }
  return { messages, outcomes };
}

/** A person may attach a large file at any time, so its tool is not among the action's own. */
function usable(conversation: Conversation, tools: ActionTools): ActionTools {
  const reader = readAttachment(conversation.journal, conversation.large, tools.tools);
  return reader ? { ...tools, tools: [...tools.tools, reader] } : tools;
}

/** Makes a call, and gives the way to read what the model is told of it. */
async function start(
  journal: Journal,
  tools: ActionTools,
  name: string,
  args: Record<string, unknown>,
): Promise<() => Promise<ToolResult>> {
  const call = await startCall(journal, tools, name, args);
  return async () => {
    const result = await finishCall(journal, call);
    tools.onCall?.(name, args, result);
    // The answer comes as the person's own message, which an edit or a deletion still reaches.
    const isAnswer = !result.failed && asksPerson(journal.stage, tools, name, args);
    return isAnswer ? { text: "A person has answered. Their message follows." } : result;
  };
}

/** Never repaired: a guess at a call's meaning is not a call that the model made. */
function parseArguments(call: ToolCall): Record<string, unknown> | undefined {
  try {
    const args: unknown = JSON.parse(call.arguments.trim() || "{}");
    return isRecord(args) ? args : undefined;
  } catch {
    return undefined;
  }
}

function malformed(reply: Reply): string {
  return reply.cutOff
    ? "This call was cut off at the output limit and was not run. Do the work in smaller calls."
    : "The arguments were not a valid JSON object, so the call was not run. Send it again as valid JSON.";
}
