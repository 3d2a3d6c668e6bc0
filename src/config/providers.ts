import { OLLAMA } from "./ollama.ts";
import type { Api, ModelSettings } from "./settings.ts";

/** Asks at a path of the server's own, beside its `/v1`. */
export type AskServer = (
  path: string,
  body?: Record<string, unknown>,
) => Promise<Record<string, unknown>>;

/** A server that people run themselves. */
export interface LocalServer {
  usualAddress: string;
  /** Its replies' `system_fingerprint`, by which it is known at any address. */
  fingerprint: string;
  listCommand: string;
  /** A model's name follows it. */
  fetchCommand: string;
  /** The base address for its variable's value. Undefined for a wrong one. */
  readAddress(text: string): string | undefined;
  /** Undefined when the server does not tell. */
  askWindow(ask: AskServer, settings: ModelSettings): Promise<number | undefined>;
}

/** All that is known of a provider before its server has answered. */
export interface Provider {
  name: string;
  /** Matches the host, port and path of its addresses. */
  address: RegExp;
  /** The path of an address that was given as a host alone. */
  basePath?: string;
  /** The variables that set it up, by the model's key that each stands for. */
  variables?: { apiKey?: string; baseUrl?: string };
  /** The variables that are sent as headers, by the header's name. */
  headerVariables?: Record<string, string>;
  baseUrl?: string;
  /** The default. */
  model?: string;
  keysPage?: string;
  /** It takes the key here, as well as in `authorization`. */
  keyHeader?: string;
  /** Left out, every model uses the chat API. `model` is a bare name. */
  api?(model: string): Api;
  limitField?: "max_completion_tokens";
  /** It needs no key, and its models have no price. */
  local?: LocalServer;
  /** The window to assume until the server has told its own. */
  window?: number;
  windowAdvice?: string;
}

export const OPENAI_URL = "https://api.openai.com/v1";

function openAiApi(model: string): Api {
  return /^gpt-(5\.([4-9]|\d\d)|[6-9])|-pro\b|codex|deep-research/.test(model)
    ? "responses"
    : "chat";
}

/** In the order in which their variables are looked for. */
const TABLE = {
  openai: {
    name: "OpenAI",
    address: /^([^/]*\.)?api\.openai\.com[:/]/,
    basePath: "/v1",
    variables: { baseUrl: "OPENAI_BASE_URL", apiKey: "OPENAI_API_KEY" },
    model: "gpt-6.1-sol",
    keysPage: "https://platform.openai.com/api-keys",
    api: openAiApi,
    limitField: "max_completion_tokens",
  },
  azure: {
    name: "Azure",
    address:
      /^[^/]*\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)[:/]|\/openai\/deployments\//,
    basePath: "/openai/v1",
    keyHeader: "api-key",
    api: openAiApi,
    limitField: "max_completion_tokens",
  },
  anthropic: {
    name: "Anthropic",
    address: /^api\.anthropic\.com[:/]/,
    basePath: "/v1",
    variables: { apiKey: "ANTHROPIC_API_KEY", baseUrl: "ANTHROPIC_BASE_URL" },
    headerVariables: { "anthropic-workspace-id": "ANTHROPIC_WORKSPACE_ID" },
    baseUrl: "https://api.anthropic.com/v1/",
    model: "claude-sonnet-5-5",
    keysPage: "https://platform.claude.com/settings/keys",
    api: () => "anthropic",
  },
  gemini: {
    name: "Gemini",
    address: /^generativelanguage\.googleapis\.com[:/]/,
    variables: { apiKey: "GEMINI_API_KEY" },
    baseUrl: "https://generativelanguage.googleapis.com/v1beta/openai/",
    model: "gemini-3.8-flash",
    keysPage: "https://aistudio.google.com/apikey",
  },
  openrouter: {
    name: "OpenRouter",
    address: /^([^/]*\.)?openrouter\.ai[:/]/,
    variables: { apiKey: "OPENROUTER_API_KEY" },
    baseUrl: "https://openrouter.ai/api/v1",
    model: "anthropic/claude-sonnet-5.5",
    keysPage: "https://openrouter.ai/keys",
  },
  ollama: {
    name: "Ollama",
    address: /^([^/]*[.-])?ollama[.:/-]|^[^/]*:11434\//,
    basePath: "/v1",
    variables: { baseUrl: "OLLAMA_HOST" },
    model: "qwen3:8b",
    local: OLLAMA,
    // Its smallest default. Past its window it drops messages and reports nothing.
    window: 4096,
    windowAdvice:
      "Start Ollama with `OLLAMA_CONTEXT_LENGTH=32768` or more, or raise the context length in its app's settings.",
  },
} satisfies Record<string, Provider>;

export type ProviderId = keyof typeof TABLE;
export const PROVIDERS: Record<ProviderId, Provider> = TABLE;

/** For each provider, the variable that is enough to give a default model. */
export const MODEL_VARIABLES: string[] = Object.values(PROVIDERS).flatMap(
  ({ variables }) => variables?.apiKey ?? variables?.baseUrl ?? [],
);

export const MODEL_VARIABLES_TEXT = `${MODEL_VARIABLES.slice(0, -1).join(", ")} or ${MODEL_VARIABLES.at(-1)}`;

/** Undefined for a server that is not in the table. */
export function providerOf({
  provider,
  baseUrl = OPENAI_URL,
}: Pick<ModelSettings, "provider" | "baseUrl">): Provider | undefined {
  if (provider) return PROVIDERS[provider];
  if (!URL.canParse(baseUrl)) return undefined;
  const { host, pathname } = new URL(baseUrl);
  return Object.values(PROVIDERS).find(({ address }) => address.test(host + pathname));
}
