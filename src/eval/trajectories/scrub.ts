import { parseJson } from "../../models/json.ts";
import { createRedactor } from "../../redaction/redact.ts";
import type { ChatExample, ChatMessage, PreferencePair } from "./openai-format.ts";

type Rewrite = (text: string) => string;

const HIDDEN = "[redacted]";

/** A thread keeps these, as a team may have to work with them. Training data must not. */
const MORE_TOKENS = [
  /(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
  /AIza[\w-]{35}/,
  /[sr]k_(?:live|test)_\w{20,}|whsec_\w{24,}/,
  /sk-[A-Za-z0-9]{32,}|gsk_\w{40,}|xai-\w{40,}/,
  /npm_[A-Za-z0-9]{36}|pypi-[\w-]{50,}|glpat-[\w-]{20,}/,
  /eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}/,
];
const TOKENS = new RegExp(`\\b(?:${MORE_TOKENS.map(({ source }) => source).join("|")})`, "g");
/** With no end line where a result was clipped. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[\s\S]{0,8000}?-----END [A-Z ]*-----|[\w+/=\s\\]*)/g;
/** Each keeps its first group, which says that a credential follows. */
const CREDENTIALS = [
  /(:\/\/[^\s/:@]{0,64}:)[^\s/@${}]{1,256}(?=@)/g,
  /(\bBearer |\bAuthorization\W{1,6}Basic )(?=[\w.~+/-]*[\dA-Z])[\w.~+/-]{16,}=*/g,
  /((?:secret|token|passw(?:or)?d|api[_-]?key|access[_-]?key)\w{0,20}\\?["']?\s?[:=]\s?\\?["']?)(?=[\w+/-]*\d)[\w+/-]{16,}=*(?![\w(.[])/gi,
];
const AFTER_ESCAPE = /(?<=\\[nrt])/;
const JSON_VALUE = /"[^"\\]*(?:\\.[^"\\]*)*"|(?<![\d.])\d{15,}(?![\d.eE])/g;

export function createSecretRemover(secrets: string[]): Rewrite {
  const redact = createRedactor(secrets);
  const hideTokens: Rewrite = (text) => redact(text).replace(TOKENS, HIDDEN);
  return (text) => {
    // In a result that is JSON, the `n` of a line break would hide the start of a token.
    let rest = redact(text).split(AFTER_ESCAPE).map(hideTokens).join("");
    rest = rest.replace(PRIVATE_KEY, HIDDEN);
    for (const credential of CREDENTIALS) rest = rest.replace(credential, `$1${HIDDEN}`);
    return rest;
  };
}

/** Rewrites every text of an example, and leaves its structure and its JSON valid. */
export function scrub(
  example: ChatExample | PreferencePair,
  rewrite: Rewrite,
): ChatExample | PreferencePair {
  if (!("input" in example)) return scrubChat(example, rewrite);
  return {
    input: scrubChat(example.input, rewrite),
    preferred_output: [scrubMessage(example.preferred_output[0], rewrite)],
    non_preferred_output: [scrubMessage(example.non_preferred_output[0], rewrite)],
  };
}

function scrubChat({ messages, tools }: ChatExample, rewrite: Rewrite): ChatExample {
  return {
    messages: messages.map((message) => scrubMessage(message, rewrite)),
    tools: tools?.map(({ type, function: { name, description, parameters } }) => ({
      type,
      function: {
        name,
        description: rewrite(description ?? ""),
        parameters: JSON.parse(scrubJson(JSON.stringify(parameters), rewrite)),
      },
    })),
  };
}

function scrubMessage(message: ChatMessage, rewrite: Rewrite): ChatMessage {
  const { content, tool_calls: calls } = message;
  return {
    ...message,
    content: content && rewrite(content),
    tool_calls: calls?.map(({ id, type, function: { name, arguments: args } }) => ({
      id,
      type,
      function: { name, arguments: scrubJson(args, rewrite) },
    })),
  };
}

/** Value by value, so that the rest stays as the model wrote it and a long number keeps its digits. */
function scrubJson(json: string, rewrite: Rewrite): string {
  let previous = { text: "", end: 0 };
  return json.replace(JSON_VALUE, (literal, at: number) => {
    const text = literal.startsWith('"') ? String(parseJson(literal)) : literal;
    // A field's name may be all that marks its value as a secret.
    const isField = json.slice(previous.end, at).trim() === ":";
    const isSecret = isField && rewrite(`${previous.text}=${text}`).endsWith(`=${HIDDEN}`);
    previous = { text, end: at + literal.length };
    const rewritten = isSecret ? HIDDEN : rewrite(text);
    return rewritten === text ? literal : JSON.stringify(rewritten);
  });
}
