import {
  type CallOptions,
  type JsonSchema,
  type Model,
  ModelError,
  type ModelReply,
  type ModelRequest,
  type ToolSpec,
} from "../../team/model.ts";
import { isRecord, paragraphs } from "../../team/text/text.ts";
import { liveText } from "../live-text.ts";
import { withoutTools } from "../no-tools/index.ts";
import { ReasoningFilter } from "../reasoning.ts";
import { type Complete, withTextTools } from "../text-protocol.ts";
import { newCallId, settleCalls, tidy } from "../turns.ts";
import { type Engine, WorkerEnded } from "./engine.ts";

const MOST_OUTPUT_TOKENS = 2048;
const REASON_LENGTH = 160;

/** A GGUF model on this machine. */
export class EmbeddedModel implements Model {
  readonly name: string;
  readonly vision = false;
  readonly #engine: Engine;
  /** The runtime sets apart only the thoughts that the model's chat template tells it of. */
  readonly #reasoning: ReasoningFilter;

  readonly complete: Complete;

  constructor(name: string, engine: Engine, { callsTools = true } = {}) {
    const complete: Complete = (request, options) => this.#complete(request, options);
    this.complete = callsTools ? complete : withoutTools(complete);
    this.name = name;
    this.#engine = engine;
    this.#reasoning = new ReasoningFilter(name);
  }

  get contextWindow(): number {
    return this.#engine.contextWindow;
  }

  get maxOutputTokens(): number {
    return Math.min(MOST_OUTPUT_TOKENS, Math.floor(this.contextWindow / 4));
  }

  cost(): number {
    return 0;
  }

  async #complete(request: ModelRequest, options: CallOptions): Promise<ModelReply> {
    const [tool, ...others] = request.tools ?? [];
    if (request.expectsCall && tool && others.length === 0) {
      return this.#call(tool, request, options.signal);
    }
    const reply = await withTextTools((plain, call) => this.#write(plain, call))(request, options);
    return { ...reply, toolCalls: settleCalls(reply.toolCalls, request.tools) };
  }

  close(): Promise<void> {
    return this.#engine.close();
  }

  /** A grammar lets the model write the tool's arguments and nothing else. */
  async #call(tool: ToolSpec, request: ModelRequest, signal: AbortSignal): Promise<ModelReply> {
    const schema = narrowed(tool.parameters);
    const system = paragraphs(
      request.system,
      `To call ${tool.name}, answer with its arguments as one JSON object: ${JSON.stringify(schema)}`,
    );
    const write = withTextTools((plain, call) => this.#write(plain, call, schema));
    const reply = await write({ ...request, system, tools: undefined }, { signal });
    const call = { id: newCallId(), name: tool.name, arguments: reply.text.trim() };
    return { ...reply, text: "", toolCalls: [call] };
  }

  async #write(
    request: ModelRequest,
    options: CallOptions,
    schema?: JsonSchema,
  ): Promise<ModelReply> {
    const { system, messages } = tidy(request, { images: false, alternates: true });
    const turns = messages.map(({ role, text }) => ({ isModel: role === "assistant", text }));
    const maxTokens = Math.max(1, Math.min(request.maxOutputTokens, this.maxOutputTokens));
    const show = liveText(options);
    const onText = (raw: string): void => show(this.#reasoning.soFar(raw, request, false));
    const outcome = await this.#engine
      .generate({ system, turns, maxTokens, schema }, options.signal, onText)
      .catch((error: Error) => {
        options.signal.throwIfAborted();
        const fault = error instanceof WorkerEnded ? "transient" : "setup";
        const advice = "If this keeps happening, free some memory or set another model.";
        throw new ModelError(fault, `${this.name} stopped: ${error.message}. ${advice}`, {
          badReply: fault === "transient",
        });
      });
    if (outcome.type === "overflow") {
      const sizes = `${outcome.tokens} tokens, in a window of ${this.contextWindow}`;
      throw new ModelError("overflow", `The conversation is too long for ${this.name} (${sizes}).`);
    }
    if (outcome.type === "failed") {
      throw new ModelError("refused", `${this.name} could not answer: ${outcome.message}`);
    }
    const { cutOff, usage } = outcome;
    const text = schema
      ? outcome.text
      : this.#reasoning.final(outcome.text, request, false, cutOff);
    show(text);
    return { text, toolCalls: [], cutOff, usage };
  }
}

/**
 * The grammar makes every property compulsory, and a small model fills an optional one with noise.
 * Only a short `reason` is kept, since people are shown it.
 */
function narrowed(schema: JsonSchema): JsonSchema {
  const { properties, required } = schema;
  if (!isRecord(properties) || !Array.isArray(required)) return schema;
  const kept = Object.fromEntries(required.map((name) => [name, properties[name]]));
  if (isRecord(properties.reason)) kept.reason ??= { type: "string", maxLength: REASON_LENGTH };
  return { ...schema, properties: kept, required: Object.keys(kept) };
}
