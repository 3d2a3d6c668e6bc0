import type { Json } from "../../team/message.ts";
import type { ModelReply, ToolCall, Usage } from "../../team/model.ts";
import { isRecord } from "../../team/text/text.ts";
import { Failure, failureFrom } from "../failure.ts";
import { isCutOff } from "../finish-reason.ts";
import { type Fields, parseJson } from "../json.ts";
import { type CacheCounts, type ReplyReader, usageFrom } from "./wire.ts";

type Detail = Record<string, Json>;

/** Looser than the SDK's types, which describe OpenAI's server alone. */
interface CallPiece {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: Json };
  extra_content?: Json;
}

interface MessagePiece {
  content?: string | { type: string; text?: string }[] | null;
  refusal?: string | null;
  reasoning?: string | null;
  reasoning_content?: string | null;
  reasoning_details?: Detail[] | null;
  tool_calls?: CallPiece[] | null;
}

interface Chunk {
  system_fingerprint?: string | null;
  choices?: {
    delta?: MessagePiece;
    message?: MessagePiece;
    finish_reason?: string | null;
    /** OpenRouter passes on its upstream's own. */
    native_finish_reason?: string | null;
    error?: unknown;
  }[];
  usage?: {
    prompt_tokens?: number;
    completion_tokens?: number;
    total_tokens?: number;
    prompt_tokens_details?: CacheCounts | null;
  } | null;
}

interface OpenCall extends ToolCall {
  index: number | undefined;
  extra: Json;
}

function usageOf({ usage }: Chunk): Usage | undefined {
  if (!usage?.prompt_tokens) return undefined;
  // Gemini counts its thinking in the total only.
  const beyondPrompt = (usage.total_tokens ?? 0) - usage.prompt_tokens;
  const output = Math.max(usage.completion_tokens ?? 0, beyondPrompt);
  return usageFrom(usage.prompt_tokens, output, usage.prompt_tokens_details);
}

function textOf({ content, refusal }: MessagePiece): string {
  if (!Array.isArray(content)) return content || refusal || "";
  return content.map((part) => (part.type === "text" ? (part.text ?? "") : "")).join("");
}

export class ChatReader implements ReplyReader {
  text = "";
  reasonedApart = false;
  fingerprint = "";
  readonly #model: string;
  readonly #calls: OpenCall[] = [];
  readonly #details: Detail[] = [];
  #reasoningContent = "";
  #earlyExtra: Json = null;
  #finishReason: string | undefined;
  #usage: Usage | undefined;

  constructor(model: string) {
    this.#model = model;
  }

  get hasOutput(): boolean {
    return this.text !== "" || this.reasonedApart || this.#calls.length + this.#details.length > 0;
  }

  event(event: Fields): void {
    const chunk: Chunk = event;
    const choice = chunk.choices?.[0];
    if (choice?.error) throw failureFrom(choice);
    this.fingerprint = chunk.system_fingerprint ?? this.fingerprint;
    this.#usage = usageOf(chunk) ?? this.#usage;
    if (choice?.finish_reason) {
      const reasons = new Set([choice.finish_reason, choice.native_finish_reason]);
      this.#finishReason = [...reasons].filter(Boolean).join(", ");
    }
    const piece = choice?.delta ?? choice?.message;
    if (!piece) return;
    this.text += textOf(piece);
    this.reasonedApart ||= Boolean(piece.reasoning || piece.reasoning_content);
    this.#reasoningContent += piece.reasoning_content ?? "";
    for (const detail of piece.reasoning_details ?? []) this.#addDetail(detail);
    for (const call of piece.tool_calls ?? []) this.#addCall(call);
  }

  whole(body: Fields): void {
    if (!Array.isArray(body.choices)) throw new Failure("foreign");
    this.event(body);
    if (body.choices.length > 0) this.#finishReason ??= "stop";
  }

  finish(): ModelReply {
    const reason = this.#finishReason;
    if (reason === undefined) throw new Failure("broken", "", { billed: true });
    return {
      text: this.text,
      toolCalls: this.#calls,
      cutOff: isCutOff(reason, this.#usage),
      usage: this.#usage,
      echo: this.#echo(),
    };
  }

  #addCall(piece: CallPiece): void {
    const name = piece.function?.name ?? "";
    const written = piece.function?.arguments ?? "";
    if (!piece.id && !name && !written && this.#calls.length === 0) {
      this.#earlyExtra = piece.extra_content ?? this.#earlyExtra;
      return;
    }
    const call = this.#continued(piece) ?? this.#open(piece);
    call.id ||= piece.id ?? "";
    call.name ||= name;
    call.arguments += typeof written === "string" ? written : JSON.stringify(written);
    call.extra = piece.extra_content ?? call.extra;
  }

  /** Servers leave out the index, the id or both, and some give every call the same one. */
  #continued(piece: CallPiece): OpenCall | undefined {
    const index = piece.index ?? undefined;
    const call = this.#calls.findLast((open) => index === undefined || open.index === index);
    if (!call || (piece.id && call.id && piece.id !== call.id && piece.function?.name)) {
      return undefined;
    }
    const name = piece.function?.name;
    if (!name || !call.name) return call;
    // Others repeat the name in every piece, so it opens a call only after a complete one.
    const follows = Boolean(piece.function?.arguments) && isRecord(parseJson(call.arguments));
    return name !== call.name || follows ? undefined : call;
  }

  #open(piece: CallPiece): OpenCall {
    const extra = this.#calls.length === 0 ? this.#earlyExtra : null;
    const call = { id: "", name: "", arguments: "", index: piece.index ?? undefined, extra };
    this.#calls.push(call);
    return call;
  }

  /** OpenRouter streams each block of reasoning in pieces, and wants it back whole. */
  #addDetail(piece: Detail): void {
    const last = this.#details.at(-1);
    const field = piece.type === "reasoning.summary" ? "summary" : "text";
    const continues = last?.type === piece.type && last?.index === piece.index;
    if (!last || !continues || piece.type === "reasoning.encrypted") {
      this.#details.push({ ...piece });
      return;
    }
    last[field] = `${last[field] ?? ""}${piece[field] ?? ""}`;
    if (piece.signature) last.signature = piece.signature;
  }

  #echo(): Json | undefined {
    const message: Detail = {};
    if (this.#reasoningContent) message.reasoning_content = this.#reasoningContent;
    if (this.#details.length > 0) message.reasoning_details = this.#details;
    const calls = this.#calls.map((call) => call.extra);
    const wanted = Object.keys(message).length > 0 || calls.some(Boolean);
    return calls.length > 0 && wanted ? { model: this.#model, message, calls } : undefined;
  }
}
