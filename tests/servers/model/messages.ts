/** Anthropic's Messages API. */
import { blocksOf, hashOf } from "./prompt-cache.ts";
import { pieces } from "./turns.ts";
import type { Body, FullAnswer, Rendered } from "./types.ts";

const STOP_REASONS: Record<string, string> = { length: "max_tokens", content_filter: "refusal" };

/** A thought is bound to all that came before its message. */
export function signatureOf(thinking: string, before: Body): string {
  return hashOf([...blocksOf(before), { json: thinking, marked: false, tokens: 0 }]);
}

function parsed(written: string): object {
  try {
    return JSON.parse(written);
  } catch {
    return {};
  }
}

function contentOf({ reasoning, redacted, text, calls }: FullAnswer, body: Body): Body[] {
  return [
    reasoning && { type: "thinking", thinking: reasoning, signature: signatureOf(reasoning, body) },
    redacted && { type: "redacted_thinking", data: redacted },
    text && { type: "text", text },
    ...calls.map(({ id, name, arguments: written }) => ({ type: "tool_use", id, name, written })),
  ].filter(Boolean);
}

/** How a block opens in a stream, and the pieces that fill it. */
function streamed({ written, ...block }: Body, size: number | undefined): [Body, Body[]] {
  const deltas = (type: string, field: string, text: string) =>
    pieces(text, size).map((piece) => ({ type, [field]: piece }));
  if (block.type === "text")
    return [{ ...block, text: "" }, deltas("text_delta", "text", block.text)];
  if (block.type === "tool_use") {
    return [{ ...block, input: {} }, deltas("input_json_delta", "partial_json", written)];
  }
  if (block.type !== "thinking") return [block, []];
  const signed = { type: "signature_delta", signature: block.signature };
  return [
    { ...block, thinking: "", signature: "" },
    [...deltas("thinking_delta", "thinking", block.thinking), signed],
  ];
}

export function renderMessage(answer: FullAnswer, body: Body): Rendered {
  const { input = 0, output = 0, cached = 0, written = 0 } = answer.usage ?? {};
  const usage = {
    input_tokens: input - cached - written,
    cache_read_input_tokens: cached,
    cache_creation_input_tokens: written,
    output_tokens: output,
  };
  const usual = answer.calls.length > 0 ? "tool_use" : "end_turn";
  const stop_reason = answer.finish ? (STOP_REASONS[answer.finish] ?? answer.finish) : usual;
  const head = { id: "msg_1", type: "message", role: "assistant", model: body.model };
  const content = contentOf(answer, body);
  const message = {
    ...head,
    content: [],
    stop_reason: null,
    usage: { ...usage, output_tokens: 1 },
  };
  return {
    whole: {
      ...head,
      content: content.map(({ written, ...block }) =>
        block.type === "tool_use" ? { ...block, input: parsed(written) } : block,
      ),
      stop_reason,
      usage,
    },
    content: [
      { type: "message_start", message },
      { type: "ping" },
      ...content.flatMap((block, index) => {
        const [content_block, deltas] = streamed(block, answer.pieceSize);
        return [
          { type: "content_block_start", index, content_block },
          ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
          { type: "content_block_stop", index },
        ];
      }),
    ],
    ending: [
      { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: output } },
      { type: "message_stop" },
    ],
  };
}
