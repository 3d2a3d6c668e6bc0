import { referenceTo } from "../images.ts";
import type { Reply } from "../log/events.ts";
import type { ModelMessage, ToolCall } from "../model.ts";
import { readAttachment } from "../prompt/previews.ts";
import type { Journal } from "../runtime/journal.ts";
import { isRecord } from "../text/text.ts";
import { failure, type ToolResult } from "../tool.ts";
import { type ActionTools, asksPerson, finishCall, startCall } from "../tool-calls/tool-calls.ts";
import type { Outcome } from "./loop-watch.ts";
import type { Conversation } from "./role-request.ts";

/** Each may start a process or open a connection. */
const MOST_TOGETHER = 8;

/** A tool that the conversation answers itself. `args` is left out when they are cut off or malformed. */
export interface Closing {
  name: string;
  answer(args: Record<string, unknown> | undefined): Promise<string>;
}

/** A call that has been made, and the way to read what the model is told of it. */
interface Started {
  call: ToolCall;
  read(): Promise<ToolResult>;
}

/** Runs a reply's calls, and gives the messages that tell the model of them, in its own order. */
export async function runCalls(
  conversation: Conversation,
  offered: ActionTools,
  reply: Reply,
  closing: Closing | undefined,
): Promise<{ messages: ModelMessage[]; outcomes: Outcome[] }> {
  const tools = usable(conversation, offered);

  async function begin(call: ToolCall): Promise<Started> {
    const args = reply.cutOff ? undefined : parseArguments(call);
    if (call.name === closing?.name) {
      return { call, read: async () => ({ text: await closing.answer(args) }) };
    }
    if (!args) return { call, read: async () => failure(malformed(reply)) };
    // The branch is taken before any wait, so a replay numbers the calls alike whichever ends first.
    return { call, read: await start(conversation.journal.branch(), tools, call.name, args) };
  }

  // Every sub-task is declared before the first is waited for, so that they are done at the same time.
  const started: Started[] = [];
  for (const batch of batchesOf(reply.toolCalls, tools)) {
    const starting = batch.map(begin);
    // When one throws, the others must not go on writing to the log after the turn has ended.
    await Promise.allSettled(starting);
    started.push(...(await Promise.all(starting)));
  }

  // Some servers refuse a history whose arguments are not JSON.
  const toolCalls = reply.toolCalls.map((call) =>
    parseArguments(call) ? call : { ...call, arguments: "{}" },
  );
  const messages: ModelMessage[] = [
    { role: "assistant", text: reply.text, toolCalls, echo: reply.echo },
  ];
  const outcomes: Outcome[] = [];
  for (const { call, read } of started) {
    const result = await read();
    const { text, quotes, shown } = result;
    outcomes.push({ call, result });
    const told = { toolCallId: call.id, text: text || "(No output.)", ...(quotes && { quotes }) };
    messages.push({ role: "tool", ...told, ...(shown && { images: shown.map(referenceTo) }) });
  }
  return { messages, outcomes };
}

/** Neighbours that only read share a batch. A call that may write, or waits for a person, is alone. */
function batchesOf(calls: ToolCall[], { tools }: ActionTools): ToolCall[][] {
  const onlyReads = (call: ToolCall): boolean =>
    tools.some(({ name, readOnly, approval }) => name === call.name && readOnly && !approval);
  const batches: ToolCall[][] = [];
  for (const call of calls) {
    const last = batches.at(-1);
    if (last && last.length < MOST_TOGETHER && [...last, call].every(onlyReads)) last.push(call);
    else batches.push([call]);
  }
  return batches;
}

/** A person may attach a large file at any time, so its tool is not among the action's own. */
function usable(conversation: Conversation, tools: ActionTools): ActionTools {
  const reader = readAttachment(conversation.journal, conversation.large, tools.tools);
  return reader ? { ...tools, tools: [...tools.tools, reader] } : tools;
}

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
    const isAnswer = !result.failed && asksPerson(journal.runtime, tools, name, args);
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
