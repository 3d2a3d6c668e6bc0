/** What Anthropic's Messages API refuses. */
import { signatureOf } from "./messages.ts";
import { blocksOf } from "./prompt-cache.ts";
import type { Body, RawReply, SeenRequest, ServerOptions } from "./types.ts";

const FIELDS =
  /^(model|messages|max_tokens|system|tools|tool_choice|stream|temperature|thinking|output_config)$/;
const BLOCK_TYPES = /^(text|image|tool_use|tool_result|thinking|redacted_thinking)$/;
const MOST_CACHE_MARKS = 4;

export function anthropicError(status: number, type: string, message: string): RawReply {
  return { status, body: { type: "error", error: { type, message } } };
}

function blockFault(block: Body, before: Body): string | undefined {
  if (!BLOCK_TYPES.test(block.type)) return `Input tag '${block.type}' does not match any tag`;
  if (block.type === "text" && !block.text.trim()) return "text content blocks must be non-empty";
  if (block.type === "tool_use" && !/^[\w-]+$/.test(block.id)) return "id: bad pattern";
  if (block.type === "tool_use" && typeof block.input !== "object") return "input: not an object";
  if (block.type.endsWith("thinking") && block.cache_control)
    return "Extra inputs are not permitted";
  if (block.type === "thinking" && block.signature !== signatureOf(block.thinking, before)) {
    return "Invalid `signature` in `thinking` block. The block is bound to a different conversation.";
  }
  return undefined;
}

function messagesFault(body: Body): string | undefined {
  const ids: string[] = [];
  let open: string[] = [];
  for (const [at, { role, content }] of body.messages.entries()) {
    if (role !== "user" && role !== "assistant") return `messages: Unexpected role "${role}".`;
    const blocks: Body[] = Array.isArray(content) ? content : [{ type: "text", text: content }];
    if (blocks.length === 0) return `messages.${at}: all messages must have non-empty content`;
    const before = { ...body, messages: body.messages.slice(0, at) };
    const fault = blocks.map((block) => blockFault(block, before)).find(Boolean);
    if (fault) return `messages.${at}.content: ${fault}`;
    const answered = blocks.slice(0, open.length).map((block) => block.tool_use_id);
    if (open.some((id) => !answered.includes(id))) {
      return `messages.${at}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after`;
    }
    open = blocks.flatMap((block) => (block.type === "tool_use" ? block.id : []));
    ids.push(...open);
  }
  return new Set(ids).size < ids.length ? "messages: `tool_use` ids must be unique" : undefined;
}

function bodyFault(body: Body): string | undefined {
  const extra = Object.keys(body).find((field) => !FIELDS.test(field));
  if (extra) return `${extra}: Extra inputs are not permitted`;
  if (!body.max_tokens) return "max_tokens: Field required";
  if (body.temperature < 1) return "`temperature` is deprecated for this model.";
  if (body.output_config?.effort && /haiku-4/.test(body.model)) {
    return "This model does not support the effort parameter.";
  }
  if (/any|tool/.test(body.tool_choice?.type))
    return "tool_choice: forced tool use is not supported.";
  if (body.tools?.some((tool: Body) => tool.input_schema?.type !== "object")) {
    return "tools.0.custom.input_schema.type: Field required";
  }
  if (blocksOf(body).filter(({ marked }) => marked).length > MOST_CACHE_MARKS) {
    return "A maximum of 4 blocks with cache_control may be provided.";
  }
  return messagesFault(body);
}

export function messagesRefusal(
  { body, headers }: SeenRequest,
  { workspaceId }: ServerOptions,
  apiKey: string,
): RawReply | undefined {
  if (headers["x-api-key"] !== apiKey) {
    return anthropicError(401, "authentication_error", "invalid x-api-key");
  }
  let fault = headers["anthropic-version"]
    ? bodyFault(body)
    : "anthropic-version: header is required";
  if (workspaceId && headers["anthropic-workspace-id"] !== workspaceId) {
    fault =
      "anthropic-workspace-id is required when authenticating with an identity-linked API key";
  }
  return fault ? anthropicError(400, "invalid_request_error", fault) : undefined;
}
