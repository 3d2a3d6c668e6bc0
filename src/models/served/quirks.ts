import { providerOf } from "../../config/providers.ts";
import type { Api, ModelSettings } from "../../config/settings.ts";
import type { Failure } from "../failure.ts";
import { isOverflow } from "../faults.ts";
import type { Fields } from "../json.ts";
import { bareName } from "../prices.ts";

/** How one server wants its requests: guessed from its address, then corrected by its refusals. */
export interface Quirks {
  api: Api;
  limitField: "max_tokens" | "max_completion_tokens";
  outputCap: number;
  stream: boolean;
  streamUsage: boolean;
  tools: "native" | "text";
  /** Unset until the server shows that it honours `tool_choice: "required"`. */
  forcesCalls: boolean | undefined;
  /** llama.cpp makes a grammar of each tool's schema, and cannot do so for every `pattern`. */
  patterns: boolean;
  images: boolean;
  systemRole: boolean;
  /** The chat template takes no two user turns in a row. */
  alternates: boolean;
  /** Reasoning is carried from one call of a tool loop to the next. */
  echoes: boolean;
  /** Gemini wants a signature on every call, even on those that it did not sign. */
  signsCalls: boolean;
  /** Claude caches only the prefixes that a request marks. */
  marksCache: boolean;
  temperature: number | undefined;
  reasoningEffort: string | undefined;
}

export interface Adaptation {
  change: Partial<Quirks>;
  /** The fault lay in this request, so the next one starts afresh. */
  once?: boolean;
}

const OPENAI_REASONER = /^(gpt-[5-9]|o\d|codex)/;
/** The name that OpenRouter and other gateways give to Claude. */
const ROUTED_CLAUDE = /^~?anthropic\//;
const UNSUPPORTED =
  /unsupported|not (be )?(support|allow|permit|enabled)|n't support|only supported|unrecognized|unknown|unexpected|extra_forbidden|requires|no endpoints/i;
/** Claude's thinking is void once anything before it has changed, as it does when a turn is shortened. */
const REFUSED_ECHO =
  /encrypted.content|reasoning_(content|details)|`(redacted_)?thinking` blocks?/i;
/** A misspelt effort is reported to the operator. It is dropped only for a model with no such parameter. */
const NO_EFFORT =
  /(parameter|argument|field).*reasoning[._]effort|not support (thinking|the effort)|adaptive thinking is not|invalid (think|reasoning) value: \W*none/i;
const OUTPUT_CAP =
  /(?:at most|less than or equal to|<=|\d >|\[1,|maximum value (?:of|is)) `?(\d{3,})/;

export function firstQuirks(settings: ModelSettings): Quirks {
  const provider = providerOf(settings);
  const name = bareName(settings.model);
  const api = settings.api ?? provider?.api?.(name) ?? "chat";
  const likeOpenAi = !provider && OPENAI_REASONER.test(name);
  return {
    api,
    limitField: provider?.limitField ?? (likeOpenAi ? "max_completion_tokens" : "max_tokens"),
    outputCap: Number.POSITIVE_INFINITY,
    stream: settings.stream ?? true,
    streamUsage: true,
    tools: settings.tools === "none" ? "text" : (settings.tools ?? "native"),
    forcesCalls: undefined,
    patterns: true,
    images: true,
    systemRole: true,
    alternates: false,
    echoes: true,
    signsCalls: false,
    marksCache: api === "anthropic" || ROUTED_CLAUDE.test(settings.model),
    temperature: settings.temperature,
    reasoningEffort: settings.reasoningEffort,
  };
}

function adaptLimit(words: string, sent: Fields, quirks: Quirks): Partial<Quirks> | undefined {
  if (!/max_(completion_|output_)?tokens/.test(words)) return undefined;
  const limit = Number(sent.max_tokens ?? sent.max_completion_tokens ?? sent.max_output_tokens);
  const cap = Number(OUTPUT_CAP.exec(words)?.[1]);
  if (cap < limit) return { outputCap: cap };
  if (!words.includes(quirks.limitField) || !UNSUPPORTED.test(words)) return undefined;
  return {
    limitField: quirks.limitField === "max_tokens" ? "max_completion_tokens" : "max_tokens",
  };
}

function adaptApi(
  words: string,
  sent: Fields,
  settings: ModelSettings,
): Partial<Quirks> | undefined {
  if (!sent.messages || !/v1\/responses|Responses API/i.test(words)) return undefined;
  if (settings.api === undefined) return { api: "responses" };
  return words.includes("reasoning_effort") ? { reasoningEffort: "none" } : undefined;
}

function adaptParameter(words: string, sent: Fields): Partial<Quirks> | undefined {
  if (sent.stream_options && /stream_options|include_usage/.test(words))
    return { streamUsage: false };
  if (
    sent.stream &&
    /['"`]stream['"`]|streaming is not|verified to stream|tools with stream/i.test(words)
  ) {
    return { stream: false };
  }
  if (sent.temperature !== undefined && /temperature/i.test(words))
    return { temperature: undefined };
  if (/cache_control/.test(words)) return { marksCache: false };
  if (REFUSED_ECHO.test(words)) return { echoes: false };
  if ((sent.reasoning_effort || sent.reasoning || sent.output_config) && NO_EFFORT.test(words)) {
    return { reasoningEffort: undefined };
  }
  if (sent.tools && /schema conversion failed/i.test(words)) return { patterns: false };
  if (sent.tool_choice === "required" && /tool.choice|grammar|sampler/i.test(words)) {
    return { forcesCalls: false };
  }
  return undefined;
}

function adaptTurns(
  words: string,
  sent: Fields,
  settings: ModelSettings,
): Partial<Quirks> | undefined {
  if (/thought_signature/.test(words)) return { signsCalls: true };
  if (/roles must alternate/i.test(words)) return { alternates: true };
  if (!UNSUPPORTED.test(words)) return undefined;
  if (/system (role|message)|developer instruction|support 'system'/i.test(words)) {
    return { systemRole: false };
  }
  const aboutTools = /\btools\b|tool.(use|choice|call)|function.call/i.test(words);
  const aboutOneTool = /schema|tools(\[|\.\d)/i.test(words);
  if (sent.tools && settings.tools === undefined && aboutTools && !aboutOneTool) {
    return { tools: "text" };
  }
  return undefined;
}

/** What to change so that the server takes the request. A refusal is free, so trying again is too. */
export function adapt(
  failure: Failure,
  sent: Fields,
  quirks: Quirks,
  settings: ModelSettings,
): Adaptation | undefined {
  const { status = 0, billed } = failure.details;
  // llama.cpp turns requests down with 500, and OpenRouter with 404.
  if (billed || ![400, 404, 422, 500, 501].includes(status) || isOverflow(failure))
    return undefined;
  const { words } = failure;
  const change =
    adaptApi(words, sent, settings) ??
    adaptLimit(words, sent, quirks) ??
    adaptParameter(words, sent) ??
    adaptTurns(words, sent, settings);
  if (change) return { change, once: change.echoes === false };
  if (
    /image|vision|multimodal/i.test(words) &&
    /"(image_url|media_type)"/.test(JSON.stringify(sent))
  ) {
    const blind = /not support|only supported|no endpoints|not a multimodal/i.test(words);
    return { change: { images: false }, once: !blind };
  }
  return undefined;
}
