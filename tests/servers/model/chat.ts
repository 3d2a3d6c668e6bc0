import { THOUGHT_SIGNATURE } from "./refusals.ts";
import { pieces } from "./turns.ts";
import type { Body, Dialect, FullAnswer, Rendered } from "./types.ts";

const REASONING_FIELD: Partial<Record<Dialect, string>> = {
  ollama: "reasoning",
  vllm: "reasoning",
  openrouter: "reasoning",
  llamacpp: "reasoning_content",
};
const SIGNED = { extra_content: { google: { thought_signature: THOUGHT_SIGNATURE } } };

function usageOf({ usage }: FullAnswer, dialect: Dialect) {
  if (!usage) return undefined;
  const knowsCache = dialect !== "ollama" && dialect !== "anthropic";
  return {
    prompt_tokens: usage.input,
    completion_tokens: usage.output,
    total_tokens: usage.input + usage.output,
    prompt_tokens_details: knowsCache
      ? { cached_tokens: usage.cached ?? 0, cache_write_tokens: usage.written }
      : undefined,
  };
}

function reasoningOf(text: string | undefined, dialect: Dialect) {
  const field = REASONING_FIELD[dialect];
  if (!field || !text) return {};
  if (dialect !== "openrouter") return { [field]: text };
  return { [field]: text, reasoning_details: [{ type: "reasoning.text", text, index: 0 }] };
}

function wireCall(call: FullAnswer["calls"][number], text = call.arguments) {
  return { id: call.id, type: "function", function: { name: call.name, arguments: text } };
}

function callDeltas(answer: FullAnswer, dialect: Dialect): object[] {
  return answer.calls.flatMap((call, index): object[] => {
    if (dialect === "ollama") return [{ index, ...wireCall(call) }];
    if (dialect === "gemini") return [{ ...wireCall(call), id: "" }, ...(index ? [] : [SIGNED])];
    return [
      { index, ...wireCall(call, "") },
      ...pieces(call.arguments, answer.pieceSize).map((piece) => ({
        index,
        function: { arguments: piece },
      })),
    ];
  });
}

export function renderChat(answer: FullAnswer, body: Body, dialect: Dialect): Rendered {
  const called = answer.calls.length > 0;
  const finish = answer.finish ?? (called && dialect !== "gemini" ? "tool_calls" : "stop");
  const usage = usageOf(answer, dialect);
  const head = {
    id: "chatcmpl-1",
    created: 1,
    model: body.model,
    system_fingerprint: dialect === "ollama" ? "fp_ollama" : undefined,
  };
  const chunk = (fields: object) => ({ ...head, object: "chat.completion.chunk", ...fields });
  const delta = (fields: object, reason: string | null = null) =>
    chunk({ choices: [{ index: 0, delta: fields, finish_reason: reason }] });
  const filterChunks = [
    chunk({ choices: [], prompt_filter_results: [] }),
    chunk({ choices: [{ index: 0, finish_reason: null, content_filter_results: {} }] }),
  ];
  const calls = answer.calls.map((call, index) => ({
    ...wireCall(call),
    ...(dialect === "gemini" && index === 0 ? SIGNED : {}),
  }));
  const message = {
    role: "assistant",
    content: answer.text || null,
    tool_calls: called ? calls : undefined,
    ...reasoningOf(answer.reasoning, dialect),
  };
  const sendsUsage = usage && (body.stream_options?.include_usage || dialect === "openrouter");
  return {
    whole: {
      ...head,
      object: "chat.completion",
      choices: [{ index: 0, message, finish_reason: finish }],
      usage,
    },
    content: [
      ...(dialect === "azure" ? filterChunks : []),
      delta({ role: "assistant", content: "" }),
      ...pieces(answer.reasoning ?? "", answer.pieceSize).map((piece) =>
        delta(reasoningOf(piece, dialect)),
      ),
      ...pieces(answer.text, answer.pieceSize).map((content) => delta({ content })),
      ...callDeltas(answer, dialect).map((call) => delta({ tool_calls: [call] })),
    ],
    ending: [delta({}, finish), ...(sendsUsage ? [chunk({ choices: [], usage })] : [])],
  };
}
