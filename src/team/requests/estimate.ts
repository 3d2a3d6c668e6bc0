import { imagesIn } from "../images.ts";
import type { ModelMessage, ModelRequest } from "../model.ts";
import { estimateTokens } from "../text/text.ts";

const TOKENS_PER_MESSAGE = 8;
export const TOKENS_PER_IMAGE = 1600;

export function estimateMessage(message: ModelMessage): number {
  const calls = message.role === "assistant" && message.toolCalls;
  const reasoning = message.role === "assistant" && message.echo;
  return (
    TOKENS_PER_MESSAGE +
    estimateTokens(message.text) +
    (calls ? estimateTokens(JSON.stringify(calls)) : 0) +
    (reasoning ? estimateTokens(JSON.stringify(reasoning)) : 0) +
    imagesIn(message).length * TOKENS_PER_IMAGE
  );
}

/** A likely size, for fitting a window. The budget needs a bound, which is in `input-bound.ts`. */
export function estimateRequest(
  request: Pick<ModelRequest, "system" | "messages" | "tools">,
): number {
  const fixed = request.system + (request.tools ? JSON.stringify(request.tools) : "");
  return request.messages.reduce(
    (sum, message) => sum + estimateMessage(message),
    TOKENS_PER_MESSAGE + estimateTokens(fixed),
  );
}
