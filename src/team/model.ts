import type { Json } from "./message.ts";

export type JsonSchema = Record<string, unknown>;

export interface ToolSpec {
  name: string;
  description: string;
  parameters: JsonSchema;
}

export interface ToolCall {
  id: string;
  name: string;
  /** As the model wrote them, so possibly not valid JSON. */
  arguments: string;
}

export interface Image {
  mediaType: string;
  base64: string;
  /** Where the thread keeps its bytes. Never sent. */
  key?: string;
}

export type ModelMessage =
  | { role: "user"; text: string; images?: Image[] }
  | { role: "assistant"; text: string; toolCalls?: ToolCall[]; echo?: Json }
  /** `quotes` is as in `ToolResult`, and is never sent. */
  | { role: "tool"; toolCallId: string; text: string; images?: Image[]; quotes?: string };

export interface ModelRequest {
  /** The role that is asking, or "Supervisor". Never sent. */
  caller: string;
  system: string;
  /** Starts with a user turn and ends with a user turn or a tool result. */
  messages: ModelMessage[];
  tools?: ToolSpec[];
  /** The only useful reply is a call to the one tool. A model that can enforce that may. */
  expectsCall?: boolean;
  /** The budget has reserved this much and no more, hidden reasoning included. */
  maxOutputTokens: number;
}

export interface Usage {
  /** Includes those read from the provider's cache and those written to it. */
  inputTokens: number;
  /** Includes hidden reasoning. */
  outputTokens: number;
  cachedTokens?: number;
  /** These may cost more than plain input. */
  cacheWriteTokens?: number;
}

export interface ModelReply {
  /** Never holds reasoning text. */
  text: string;
  toolCalls: ToolCall[];
  /** The output limit ended it, so the text or the last call is incomplete. */
  cutOff: boolean;
  /** Left out when the server reported none. */
  usage?: Usage;
  /** What the server wants back with this turn in a tool loop. It is stored, so it survives restarts. */
  echo?: Json;
  /** The server refused the request's images, and answered it without them. */
  imagesRefused?: boolean;
}

export interface CallOptions {
  signal: AbortSignal;
  /** Called with all of the reply's text so far. */
  onText?: (text: string) => void;
  /** Whether the run works on a repository. Left out, it may. */
  inRepository?: boolean;
  /** The call answers a question about finished work, whatever tools it is offered. */
  isQuestion?: boolean;
}

export interface Model {
  readonly name: string;
  /** The server as people know it, such as its host. */
  readonly provider?: string | undefined;
  readonly contextWindow: number;
  readonly maxOutputTokens: number;
  /** Whether requests may hold images. */
  readonly vision: boolean;
  /** Said once in each run's thread, before the model's first call. */
  readonly notice?: string;
  /** How the operator gives it a larger window, as a sentence. */
  readonly windowAdvice?: string | undefined;
  /** Asks the server for the window that is in force. False when it could not be asked. */
  checkWindow?(signal: AbortSignal): Promise<boolean>;
  /** In dollars, or undefined when the price is not known. */
  cost(usage: Usage): number | undefined;
  /**
   * One billable attempt: the caller retries, because each attempt has to fit the budget.
   * Rejects with a ModelError, or with the signal's reason as soon as it aborts.
   */
  complete(request: ModelRequest, options: CallOptions): Promise<ModelReply>;
}

export type ModelFault =
  /** Rate limits, 5xx, timeouts and broken streams: the run waits and tries again. */
  | "transient"
  /** The request does not fit the context window. */
  | "overflow"
  /** A missing or refused key, or an unknown model. */
  | "setup"
  /** The account has run out of credit. */
  | "credit"
  /** Anything else that another attempt will not cure. */
  | "refused";

/** Its message is shown in the thread, so it says what happened and what to do, and holds no key. */
export class ModelError extends Error {
  override readonly name = "ModelError";
  readonly fault: ModelFault;
  readonly retryAfterMs: number | undefined;
  /** The server may have done work that it will charge for. */
  readonly billed: boolean;
  /** What the server reported for a reply that failed. */
  readonly usage: Usage | undefined;
  /** The server is up, but this reply was of no use. It gets a few more tries and no long wait. */
  readonly badReply: boolean;

  constructor(
    fault: ModelFault,
    message: string,
    details: {
      retryAfterMs?: number;
      billed?: boolean;
      usage?: Usage;
      badReply?: boolean;
      cause?: unknown;
    } = {},
  ) {
    super(message, { cause: details.cause });
    this.fault = fault;
    this.retryAfterMs = details.retryAfterMs;
    this.billed = details.billed ?? false;
    this.usage = details.usage;
    this.badReply = details.badReply ?? false;
  }
}
