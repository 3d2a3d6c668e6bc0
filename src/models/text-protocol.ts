import { imagesIn } from "../team/images.ts";
import type { Model, ModelMessage, ModelRequest, ToolCall } from "../team/model.ts";
import { paragraphs } from "../team/text/text.ts";
import { liveText } from "./live-text.ts";
import { beforeCalls, findCalls } from "./written-calls.ts";

export type Complete = Model["complete"];

function instructions({ tools = [], expectsCall }: ModelRequest): string {
  const list = tools.map(
    (tool) => `## ${tool.name}\n${tool.description}\nArguments: ${JSON.stringify(tool.parameters)}`,
  );
  const only = tools.length === 1 ? tools[0]?.name : undefined;
  return paragraphs(
    "# Tools",
    ...list,
    "# Calling a tool\nWrite the call in this form, with the arguments as a JSON object, and then stop:",
    `<tool_call>\n{"name": "${only ?? "TOOL_NAME"}", "arguments": {"ARGUMENT_NAME": "value"}}\n</tool_call>`,
    expectsCall
      ? "Reply with one call and nothing else."
      : "The result comes in the next message. Never write a result yourself. When you need no tool, answer in plain text.",
  );
}

function writtenCall(call: ToolCall): string {
  const name = JSON.stringify(call.name);
  return `<tool_call>\n{"name": ${name}, "arguments": ${call.arguments}}\n</tool_call>`;
}

function writtenTurns(messages: ModelMessage[]): ModelMessage[] {
  const names = new Map<string, string>();
  const turns: ModelMessage[] = [];
  for (const [index, turn] of messages.entries()) {
    if (turn.role === "user") {
      turns.push(turn);
    } else if (turn.role === "assistant") {
      const calls = turn.toolCalls ?? [];
      for (const call of calls) names.set(call.id, call.name);
      turns.push({ role: "assistant", text: paragraphs(turn.text, ...calls.map(writtenCall)) });
    } else {
      // A page or a file must not be able to end its own result and speak as the user.
      const text = turn.text.replaceAll("</tool_result", "<\\/tool_result");
      const name = JSON.stringify(names.get(turn.toolCallId) ?? "");
      const result = `<tool_result name=${name}>\n${text}\n</tool_result>`;
      const earlier = messages[index - 1]?.role === "tool" ? turns.splice(-1) : [];
      const images = [...earlier, turn].flatMap(imagesIn);
      turns.push({
        role: "user",
        text: paragraphs(earlier[0]?.text ?? "", result),
        ...(images.length > 0 && { images }),
      });
    }
  }
  return turns;
}

function readingCalls(complete: Complete, taught: boolean): Complete {
  return async (request, options) => {
    if (!request.tools?.length) return complete(request, options);
    const show = liveText(options);
    const onText = options.onText && ((text: string) => show(beforeCalls(text)));
    const reply = await complete(request, { ...options, onText });
    const { text, calls } =
      reply.toolCalls.length > 0
        ? { text: reply.text, calls: reply.toolCalls }
        : findCalls(reply.text, request, taught);
    show(text);
    return { ...reply, text, toolCalls: calls };
  };
}

/** For native function calling: small models often write the call into their text instead. */
export function withRecoveredCalls(complete: Complete): Complete {
  return readingCalls(complete, false);
}

/** Function calling for any model that lacks it: tools go in the prompt, calls come in tags. */
export function withTextTools(complete: Complete): Complete {
  return readingCalls((request, options) => {
    const system = paragraphs(request.system, request.tools?.length ? instructions(request) : "");
    const messages = writtenTurns(request.messages);
    return complete({ ...request, system, messages, tools: undefined }, options);
  }, true);
}
