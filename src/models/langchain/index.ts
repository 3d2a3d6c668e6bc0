import type { ModelSettings } from "../../config/settings.ts";
import type { Model, ModelRequest } from "../../team/model.ts";
import { isRecord } from "../../team/text/text.ts";
import { abortable } from "../abort.ts";
import { Failure, failureFrom } from "../failure.ts";
import { explain } from "../faults.ts";
import type { Fields } from "../json.ts";
import { liveText } from "../live-text.ts";
import { Profile } from "../profile.ts";
import { ReasoningFilter } from "../reasoning.ts";
import { chatTool } from "../served/wire.ts";
import { type Complete, withRecoveredCalls, withTextTools } from "../text-protocol.ts";
import { settleCalls, tidy } from "../turns.ts";
import { fromLangChainReply, type LangChainReply, textOf, toLangChain } from "./messages.ts";

interface Chunk extends LangChainReply {
  concat(next: unknown): Chunk;
}

interface Runnable {
  invoke(messages: unknown, options?: { signal?: AbortSignal }): Promise<LangChainReply>;
  stream?(messages: unknown, options?: { signal?: AbortSignal }): Promise<AsyncIterable<Chunk>>;
}

/** Structural, so that a model built on another copy of `@langchain/core` fits. */
export interface LangChainChatModel extends Runnable {
  bindTools?(tools: unknown[]): Runnable;
  profile?: { maxInputTokens?: number; imageInputs?: boolean; toolCalling?: boolean };
}

export interface LangChainOptions
  extends Pick<ModelSettings, "contextWindow" | "maxOutputTokens" | "price" | "vision" | "tools"> {
  /** The model's name, by which its price is looked up. Left out, the chat model is asked. */
  name?: string;
}

const LIMIT_FIELDS = ["maxTokens", "maxOutputTokens", "maxCompletionTokens", "numPredict"];

function fieldsOf(chatModel: LangChainChatModel): Fields {
  return chatModel as unknown as Fields;
}

function firstString(...values: unknown[]): string | undefined {
  return values.find((value) => typeof value === "string");
}

/**
 * LangChain has no call option for the output limit, so this builds a copy from the model's own
 * constructor arguments. The copy does not retry, because each attempt has to fit the budget.
 */
function limited(chatModel: LangChainChatModel, limit: number): LangChainChatModel {
  const fields = fieldsOf(chatModel);
  const field = LIMIT_FIELDS.find((name) => name in fields);
  if (field === undefined || !isRecord(fields.lc_kwargs)) return chatModel;
  const Twin = chatModel.constructor as new (fields: Fields) => LangChainChatModel;
  try {
    const twin = new Twin({ ...fields.lc_kwargs, [field]: limit, maxRetries: 0 });
    return fieldsOf(twin)[field] === limit ? twin : chatModel;
  } catch {
    // A subclass with a constructor of its own keeps the limit that it was given.
    return chatModel;
  }
}

function prepared(chatModel: LangChainChatModel, request: ModelRequest): Runnable {
  const model = limited(chatModel, request.maxOutputTokens);
  const tools = request.tools?.map(chatTool);
  return tools && model.bindTools ? model.bindTools(tools) : model;
}

async function gather(
  chunks: AsyncIterable<Chunk>,
  onText: (raw: string) => void,
): Promise<LangChainReply> {
  let message: Chunk | undefined;
  for await (const chunk of chunks) {
    message = message ? message.concat(chunk) : chunk;
    onText(textOf(message));
  }
  return message ?? { content: "" };
}

function asFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  const fields = isRecord(error) ? error : { message: String(error) };
  const response = isRecord(fields.response) ? fields.response : {};
  const status = [fields.status, fields.statusCode, fields.status_code, response.status].find(
    (value) => typeof value === "number",
  );
  const code = fields.name === "ContextOverflowError" ? "context_length_exceeded" : fields.code;
  return failureFrom(
    { message: fields.message, code, type: fields.type },
    { status, billed: status === undefined },
    fields.headers instanceof Headers ? fields.headers : undefined,
  );
}

function profileOf(
  chatModel: LangChainChatModel,
  name: string,
  options: LangChainOptions,
): Profile {
  const fields = fieldsOf(chatModel);
  const positive = (value: unknown): value is number => typeof value === "number" && value > 0;
  return new Profile({
    model: name,
    // Only the kind of server matters here: Ollama's models are unpriced and its window is small.
    provider: "numCtx" in fields ? "ollama" : undefined,
    contextWindow: [options.contextWindow, fields.numCtx, chatModel.profile?.maxInputTokens].find(
      positive,
    ),
    maxOutputTokens: [options.maxOutputTokens, ...LIMIT_FIELDS.map((field) => fields[field])].find(
      positive,
    ),
    price: options.price,
    vision: options.vision ?? chatModel.profile?.imageInputs,
  });
}

/** Lets a role use any LangChain chat model. One without `bindTools` calls tools through text. */
export function fromLangChain(
  chatModel: LangChainChatModel,
  options: LangChainOptions = {},
): Model {
  const fields = fieldsOf(chatModel);
  const name =
    firstString(options.name, fields.model, fields.modelName) ?? chatModel.constructor.name;
  const profile = profileOf(chatModel, name, options);
  const reasoning = new ReasoningFilter(name);
  const subject = {
    model: name,
    server: chatModel.constructor.name,
    secrets: [firstString(fields.apiKey) ?? ""],
    setting: (key: string): string => `the LangChain model's \`${key}\``,
  };

  const send: Complete = async (request, { signal, onText }) => {
    const tidied = tidy(request, { images: profile.vision });
    const messages = toLangChain(tidied, name);
    const show = liveText({ signal, onText });
    try {
      const runnable = prepared(chatModel, tidied);
      const chunks = onText && (await runnable.stream?.(messages, { signal }));
      const message = chunks
        ? await gather(chunks, (raw) => show(reasoning.soFar(raw, request, false)))
        : await runnable.invoke(messages, { signal });
      const reply = fromLangChainReply(message, name);
      const text = reasoning.final(reply.text, request, false, reply.cutOff);
      show(text);
      return { ...reply, text, toolCalls: settleCalls(reply.toolCalls, request.tools) };
    } catch (error) {
      throw explain(asFailure(error), subject);
    }
  };

  const native =
    chatModel.bindTools && options.tools !== "text" && chatModel.profile?.toolCalling !== false;
  const complete = native ? withRecoveredCalls(send) : withTextTools(send);
  return {
    name,
    contextWindow: profile.contextWindow,
    maxOutputTokens: profile.maxOutputTokens,
    vision: profile.vision,
    cost: (usage) => profile.cost(usage),
    complete: (request, call) => abortable(call.signal, () => complete(request, call)),
  };
}
