import type { CallOptions, ModelReply, ModelRequest, ToolSpec, Usage } from "../../team/model.ts";
import { paragraphs } from "../../team/text/text.ts";
import type { Complete } from "../text-protocol.ts";
import { readThread } from "./read-thread.ts";
import { jobOf, shortRequest } from "./short-request.ts";

const QUESTION = "Say in one plain sentence whether the code does what was asked.";
const MOST_TOKENS = 80;

const VERDICT = {
  type: "object",
  properties: { verdict: { enum: ["approved", "rejected"] } },
  required: ["verdict"],
};

/** Asks for the review as prose and then for its verdict, since in JSON a small model only copies its prompt. */
export async function review(
  complete: Complete,
  request: ModelRequest,
  submit: ToolSpec,
  options: CallOptions,
): Promise<ModelReply> {
  const thread = readThread(request);
  const asked = {
    ...shortRequest(request, thread, paragraphs(jobOf(thread), QUESTION)),
    maxOutputTokens: Math.min(MOST_TOKENS, Math.ceil(request.maxOutputTokens / 2)),
  };
  const { text, usage } = await complete(asked, options);
  const question = `You wrote this review: ${text}\n\nIs the work approved or rejected?`;
  const verdict = await complete(
    {
      ...asked,
      messages: [{ role: "user", text: question }],
      tools: [{ ...submit, parameters: VERDICT }],
      expectsCall: true,
    },
    { signal: options.signal },
  );
  // What is written beside a call to `submit` becomes its text.
  return { text, toolCalls: verdict.toolCalls, cutOff: false, usage: sum(usage, verdict.usage) };
}

function sum(first: Usage | undefined, second: Usage | undefined): Usage | undefined {
  if (!first || !second) return undefined;
  return {
    inputTokens: first.inputTokens + second.inputTokens,
    outputTokens: first.outputTokens + second.outputTokens,
  };
}
