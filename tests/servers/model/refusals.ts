import { anthropicError, messagesRefusal } from "./messages-refusals.ts";
import { turnsOf } from "./turns.ts";
import type { Body, Dialect, RawReply, SeenRequest, ServerOptions } from "./types.ts";

export const API_KEY = "sk-test-4f9a1c7e2b6d8035";
export const THOUGHT_SIGNATURE = "c2lnbmVkIHRob3VnaHQ=";

const KEYLESS: Dialect[] = ["ollama", "llamacpp", "vllm"];

function refuse(message: string, fields: object = {}, status = 400): RawReply {
  return { status, body: { error: { message, type: "invalid_request_error", ...fields } } };
}

function openai(body: Body): RawReply | undefined {
  const reasons = /^(gpt-[5-9]|o\d)/.test(body.model) && body.reasoning_effort !== "none";
  if (reasons && "max_tokens" in body) {
    return refuse(
      "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
      { param: "max_tokens", code: "unsupported_parameter" },
    );
  }
  if (reasons && (body.temperature ?? 1) !== 1) {
    return refuse("Unsupported value: 'temperature' supports only the default (1) value.", {
      param: "temperature",
      code: "unsupported_value",
    });
  }
  if (reasons && body.messages && body.tools && /^gpt-(5\.[4-9]|[6-9])/.test(body.model)) {
    return refuse(
      `Function tools with reasoning_effort are not supported for ${body.model} in /v1/chat/completions. Use /v1/responses or set reasoning_effort to 'none'.`,
      { param: "reasoning_effort" },
    );
  }
  const lost = body.input?.find(
    (item: Body) => item.type === "reasoning" && !item.encrypted_content,
  );
  return lost && refuse(`Item with id '${lost.id}' not found.`, { param: "input" }, 404);
}

function anthropic(body: Body): RawReply | undefined {
  if (body.tool_choice && body.tool_choice !== "auto" && body.tool_choice !== "none") {
    return refuse("tool_choice: forced tool use is not supported for this model.");
  }
  if (body.temperature < 1) return refuse("`temperature` is deprecated for this model.");
  if (turnsOf(body).some((turn) => turn.role !== "tool" && !turn.text && !turn.calls.length)) {
    return refuse("messages: text content blocks must be non-empty");
  }
  return undefined;
}

function gemini(body: Body): RawReply | undefined {
  const invalid = (message: string) => ({
    status: 400,
    body: [{ error: { code: 400, message, status: "INVALID_ARGUMENT" } }],
  });
  for (const [at, message] of body.messages.entries()) {
    if (!message.tool_calls) continue;
    if (!["user", "tool"].includes(body.messages[at - 1]?.role)) {
      return invalid(
        "A function call turn must come right after a user or function response turn.",
      );
    }
    if (message.tool_calls[0].extra_content?.google?.thought_signature !== THOUGHT_SIGNATURE) {
      return invalid("Function call is missing a thought_signature in functionCall parts.");
    }
  }
  return undefined;
}

/** These servers parse earlier calls' arguments to fill their chat template. */
function templated(body: Body): RawReply | undefined {
  try {
    for (const call of body.messages.flatMap((message: Body) => message.tool_calls ?? [])) {
      JSON.parse(call.function.arguments);
    }
    return undefined;
  } catch {
    return refuse("invalid tool call arguments");
  }
}

function llamacpp(body: Body): RawReply | undefined {
  const patterns = JSON.stringify(body.tools ?? []).match(/(?<="pattern":")(\\.|[^"])*/g) ?? [];
  if (patterns.every((pattern) => /^\^.*\$$/.test(pattern))) return templated(body);
  return refuse("JSON schema conversion failed:\nPattern must start with '^' and end with '$'");
}

const RULES: Record<Dialect, (body: Body) => RawReply | undefined> = {
  openai,
  azure: openai,
  anthropic,
  gemini,
  ollama: templated,
  llamacpp,
  vllm: templated,
  openrouter: () => undefined,
};

function noTools(dialect: Dialect, model: string): RawReply | undefined {
  // llama.cpp takes the request and leaves the tools out of the prompt.
  if (dialect === "llamacpp") return undefined;
  if (dialect === "openrouter") return refuse("No endpoints found that support tool use.", {}, 404);
  if (dialect !== "vllm") return refuse(`${model} does not support tools`);
  const message = '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser';
  return { status: 400, body: { object: "error", message, type: "BadRequestError", code: 400 } };
}

function noVision(dialect: Dialect): RawReply {
  if (dialect === "llamacpp") return refuse("image input is not supported", {}, 500);
  if (dialect === "openrouter")
    return refuse("No endpoints found that support image input", {}, 404);
  return refuse("Invalid content type. image_url is only supported by certain models.");
}

/** What the real server would answer without asking its model. */
export function refusalOf(request: SeenRequest, options: ServerOptions): RawReply | undefined {
  const { dialect = "openai", lacks = [], models } = options;
  const { api, body, headers } = request;
  if (models && !models.includes(body.model)) {
    if (api === "anthropic") return anthropicError(404, "not_found_error", `model: ${body.model}`);
    return refuse(`The model \`${body.model}\` does not exist.`, { code: "model_not_found" }, 404);
  }
  if (api === "anthropic") return messagesRefusal(request, options, API_KEY);
  const key = headers["api-key"] ?? String(headers.authorization).replace("Bearer ", "");
  if (!KEYLESS.includes(dialect) && key !== API_KEY) {
    return refuse(`Incorrect API key provided: ${key}.`, { code: "invalid_api_key" }, 401);
  }
  if (!body.messages && dialect !== "openai" && dialect !== "azure") {
    return { status: 404, body: "404 page not found" };
  }
  if (lacks.includes("tools") && body.tools) return noTools(dialect, body.model);
  if (lacks.includes("vision") && JSON.stringify(body).includes('"image_url"')) {
    return noVision(dialect);
  }
  return RULES[dialect](body);
}
