import type {
  ContentBlock,
  Message,
  MessageDeltaUsage,
  RawContentBlockDeltaEvent,
  RawMessageStreamEvent,
} from "@anthropic-ai/sdk/resources/messages";
import type { Json } from "../../team/message.ts";
import type { ModelReply, ToolCall, Usage } from "../../team/model.ts";
import { Failure } from "../failure.ts";
import { isCutOff } from "../finish-reason.ts";
import type { Fields } from "../json.ts";
import { ThinkingPrefix } from "./thinking-prefix.ts";
import { type ReplyReader, usageFrom } from "./wire.ts";

/** Text and calls are stored with the turn, so only their places are kept. */
function echoBlock(block: ContentBlock): Json[] {
  if (block.type === "redacted_thinking") return [{ type: block.type, data: block.data }];
  if (block.type !== "thinking") return [{ type: block.type === "tool_use" ? block.type : "text" }];
  const { type, thinking, signature } = block;
  return signature ? [{ type, thinking, signature }] : [];
}

export class AnthropicReader implements ReplyReader {
  readonly reasonedApart = true;
  readonly #model: string;
  readonly #request: Fields;
  readonly #blocks = new Map<number, ContentBlock>();
  /** The arguments of each streamed call, as they were written. */
  readonly #written = new Map<number, string>();
  readonly #counts: Partial<MessageDeltaUsage> = {};
  #stopReason: string | null = null;

  constructor(model: string, request: Fields) {
    this.#request = request;
    this.#model = model;
  }

  get text(): string {
    return [...this.#blocks.values()]
      .map((block) => (block.type === "text" ? block.text : ""))
      .join("");
  }

  get hasOutput(): boolean {
    return this.#blocks.size > 0;
  }

  event(fields: Fields): void {
    const event = fields as unknown as RawMessageStreamEvent;
    switch (event.type) {
      case "message_start":
        // Its output count is a placeholder, which must not stand in for one that never comes.
        this.#count({ ...event.message.usage, output_tokens: 0 });
        break;
      case "content_block_start":
        this.#blocks.set(event.index, event.content_block);
        break;
      case "content_block_delta":
        this.#extend(event);
        break;
      case "message_delta":
        this.#stopReason = event.delta.stop_reason ?? this.#stopReason;
        this.#count(event.usage);
    }
  }

  whole(body: Fields): void {
    if (!Array.isArray(body.content)) throw new Failure("foreign");
    const message = body as unknown as Message;
    for (const [index, block] of message.content.entries()) this.#blocks.set(index, block);
    this.#stopReason = message.stop_reason ?? "end_turn";
    this.#count(message.usage);
  }

  finish(): ModelReply {
    if (this.#stopReason === null) throw new Failure("broken", "", { billed: true });
    const usage = this.#usage();
    const cutOff = isCutOff(this.#stopReason, usage);
    const toolCalls = this.#calls();
    const blocks = [...this.#blocks.values()];
    const echoes = toolCalls.length > 0 && blocks.some(({ type }) => type.endsWith("thinking"));
    const echo = echoes
      ? {
          model: this.#model,
          prefix: ThinkingPrefix.of(this.#request).digest(),
          blocks: blocks.flatMap(echoBlock),
        }
      : undefined;
    return { text: this.text, toolCalls, cutOff, usage, echo };
  }

  #extend({ index, delta }: RawContentBlockDeltaEvent): void {
    const block = this.#blocks.get(index);
    if (delta.type === "input_json_delta") {
      this.#written.set(index, (this.#written.get(index) ?? "") + delta.partial_json);
    } else if (block?.type === "text" && delta.type === "text_delta") {
      block.text += delta.text;
    } else if (block?.type === "thinking" && delta.type === "thinking_delta") {
      block.thinking += delta.thinking;
    } else if (block?.type === "thinking" && delta.type === "signature_delta") {
      block.signature = (block.signature ?? "") + delta.signature;
    }
  }

  /** The counts are running totals, and a later event may leave some out. */
  #count(counts: Partial<MessageDeltaUsage> | undefined): void {
    const given = Object.entries(counts ?? {}).filter(([, value]) => value);
    Object.assign(this.#counts, Object.fromEntries(given));
  }

  #usage(): Usage | undefined {
    const read = this.#counts.cache_read_input_tokens ?? 0;
    const written = this.#counts.cache_creation_input_tokens ?? 0;
    // This API's `input_tokens` is only what follows the last cache mark.
    const input = (this.#counts.input_tokens ?? 0) + read + written;
    const details = { cached_tokens: read, cache_write_tokens: written };
    return input > 0 ? usageFrom(input, this.#counts.output_tokens ?? 0, details) : undefined;
  }

  #calls(): ToolCall[] {
    return [...this.#blocks].flatMap(([index, block]) => {
      if (block.type !== "tool_use") return [];
      const written = this.#written.get(index) || JSON.stringify(block.input);
      return { id: block.id, name: block.name, arguments: written };
    });
  }
}
