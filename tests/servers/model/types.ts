export type Dialect =
  "openai" | "azure" | "anthropic" | "gemini" | "ollama" | "llamacpp" | "vllm" | "openrouter";

/** A request's JSON, which tests look into freely. */
export type Body = ReturnType<typeof JSON.parse>;

export interface SeenRequest {
  api: "chat" | "responses" | "anthropic";
  body: Body;
  /** The path with its query. */
  path: string;
  headers: Record<string, string | string[] | undefined>;
  system: string;
  /** The text of all messages, the system's included, joined by newlines. */
  text: string;
  /** The text of the last message. */
  last: string;
  toolNames: string[];
  /** Settles when the client hangs up before the reply is complete. */
  closed: Promise<void>;
}

/** `input` includes the tokens that were read from the cache and those written to it. */
export interface Tokens {
  input: number;
  output: number;
  cached?: number;
  written?: number;
}

export interface Answer {
  text?: string;
  /** Sent wherever the dialect puts it. */
  reasoning?: string;
  /** The data of a `redacted_thinking` block, on the Messages API. */
  redacted?: string;
  toolCalls?: { name: string; arguments: object | string }[];
  /** `length` and `content_filter` are put in each API's words. Any other is sent as it is. */
  finish?: string;
  /** Left out, it is a token for every four characters. With `null` none is reported. */
  usage?: Tokens | null;
  /** Characters in each streamed piece. */
  pieceSize?: number;
  /** The pause after each streamed piece. */
  pieceMs?: number;
  /** Answers with plain JSON even when asked for a stream. */
  plain?: boolean;
  /**
   * What happens to a stream after its content: it ends cleanly with no finish reason,
   * its connection drops, it stays silent, or it carries an error.
   */
  fault?: "end" | "drop" | "stall" | { error: object };
}

export interface RawReply {
  status: number;
  /** A string is sent as it is, and anything else as JSON. */
  body: unknown;
  headers?: Record<string, string>;
}

export type Reply = string | Answer | RawReply;

/** An answer with nothing left to fill in. */
export interface FullAnswer extends Answer {
  text: string;
  calls: { id: string; name: string; arguments: string }[];
}

/** An answer in each form that it can take on the wire. */
export interface Rendered {
  whole: object;
  content: object[];
  ending: object[];
}

export interface ServerOptions {
  dialect?: Dialect;
  /** Refuses functions or images, in the dialect's words, or Ollama's paths under `/api`. */
  lacks?: ("tools" | "vision" | "ownApi")[];
  /** The only models that it serves and lists. Left out, it serves any and lists none. */
  models?: string[];
  /** The window that Ollama loads its models with. It is read at each request. */
  window?: number;
  /** Anthropic's key is of no single workspace, so each request must name this one. */
  workspaceId?: string;
}

export interface ModelServer {
  /** The base URL, ending in `/v1`. */
  url: string;
  env: { OPENAI_BASE_URL: string; OPENAI_API_KEY: string; TROUPE_MODEL: string };
  /** The provider's own variables alone. Gemini and OpenRouter have none for the address. */
  providerEnv: Record<string, string>;
  /** The tokens of each answer that reported them. */
  bill: Tokens[];
  /** The requests that reached `respond`. */
  requests: SeenRequest[];
  /** The requests that the dialect turned down by itself. */
  refused: SeenRequest[];
  /** Requests that some real server would refuse, and errors thrown by `respond`. */
  violations: string[];
  close(): Promise<void>;
}
