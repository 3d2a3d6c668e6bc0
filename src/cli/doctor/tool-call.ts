import { parseJson } from "../../models/json.ts";
import type { ModelMessage, ModelReply, ModelRequest } from "../../team/model.ts";
import { isRecord, oneLine } from "../../team/text/text.ts";

export type Ask = (
  request: Omit<ModelRequest, "caller" | "maxOutputTokens">,
) => Promise<ModelReply>;

const QUOTE_LENGTH = 80;
const LOOK_UP = {
  name: "look_up",
  description: "Gives the value of a key.",
  parameters: { type: "object", properties: { key: { type: "string" } }, required: ["key"] },
};
const QUESTION: ModelMessage = {
  role: "user",
  text: 'Call look_up with the key "colour", then reply with its value.',
};

function isEmpty({ text, toolCalls }: ModelReply): boolean {
  return text.trim() === "" && toolCalls.length === 0;
}

/**
 * Plays one round of a tool loop, since servers that take a call may still refuse its result.
 * Gives what went wrong, as the end of a sentence.
 */
export async function tryToolCall(ask: Ask): Promise<string | undefined> {
  const request = { system: "This is a connection test.", tools: [LOOK_UP] };
  const reply = await ask({ ...request, messages: [QUESTION] });
  const { text, toolCalls, echo } = reply;
  if (isEmpty(reply)) return "its reply was empty";
  if (toolCalls.length === 0) {
    return `it did not call the tool that it was asked to, and wrote "${oneLine(text, QUOTE_LENGTH)}"`;
  }
  const isSound = toolCalls.every(
    (call) => call.name === LOOK_UP.name && isRecord(parseJson(call.arguments)),
  );
  if (!isSound) return "its tool call had a wrong name, or arguments that are not JSON";
  const results = toolCalls.map(
    ({ id }) => ({ role: "tool", toolCallId: id, text: "teal" }) as const,
  );
  const messages: ModelMessage[] = [
    QUESTION,
    { role: "assistant", text, toolCalls, echo },
    ...results,
  ];
  return isEmpty(await ask({ ...request, messages }))
    ? "its reply to a tool's result was empty"
    : undefined;
}
