import { pieces } from "./turns.ts";
import type { Body, FullAnswer, Rendered } from "./types.ts";

function outputOf(answer: FullAnswer, body: Body): object[] {
  const output: object[] = [];
  if (answer.reasoning) {
    const included = body.include?.includes("reasoning.encrypted_content");
    output.push({
      type: "reasoning",
      id: "rs_1",
      summary: [{ type: "summary_text", text: answer.reasoning }],
      encrypted_content: included ? Buffer.from(answer.reasoning).toString("base64") : undefined,
    });
  }
  if (answer.text) {
    const content = [{ type: "output_text", text: answer.text, annotations: [], logprobs: [] }];
    output.push({ type: "message", id: "msg_1", role: "assistant", status: "completed", content });
  }
  for (const call of answer.calls) {
    output.push({ ...call, type: "function_call", id: `fc_${call.id}`, call_id: call.id });
  }
  return output;
}

export function renderResponse(answer: FullAnswer, body: Body): Rendered {
  const { usage, finish } = answer;
  const output = outputOf(answer, body);
  const whole = {
    id: "resp_1",
    object: "response",
    model: body.model,
    status: finish ? "incomplete" : "completed",
    error: null,
    incomplete_details: finish && { reason: finish === "length" ? "max_output_tokens" : finish },
    output,
    usage: usage && {
      input_tokens: usage.input,
      input_tokens_details: { cached_tokens: usage.cached ?? 0, cache_write_tokens: usage.written },
      output_tokens: usage.output,
      total_tokens: usage.input + usage.output,
    },
  };
  const deltas = (type: string, text = "") =>
    pieces(text, answer.pieceSize).map((delta) => ({ type, delta }));
  return {
    whole,
    content: [
      { type: "response.created", response: { id: whole.id, status: "in_progress", output: [] } },
      ...deltas("response.reasoning_summary_text.delta", answer.reasoning),
      ...deltas("response.output_text.delta", answer.text),
      ...output.map((item) => ({ type: "response.output_item.done", item })),
    ],
    ending: [{ type: `response.${whole.status}`, response: whole }],
  };
}
