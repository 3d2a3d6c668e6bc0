import {
  createFinder,
  hiddenFormsOf,
  isCommonValue,
  replaceSpans,
  type Span,
} from "../config/secrets.ts";
import { REDACTED } from "../team/text/redacted.ts";

/** Shorter values, such as the "ollama" that stands in for a key, are ordinary words. */
const SHORTEST_SECRET = 8;

/** Each follows a word's start. */
const TOKEN_SHAPES = [
  /xox[abpers]-\d[\w-]{20,}|xapp-\d[\w-]{20,}/,
  /sk-(?:proj|ant|or|svcacct)-[\w-]{32,}|hf_[A-Za-z]{34}\b|tvly-[\w-]{32,}/,
  /gh[pousr]_\w{36,}|github_pat_\w{40,}/,
  // A Discord bot's.
  /[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}/,
];
const TOKENS = new RegExp(`\\b(?:${TOKEN_SHAPES.map(({ source }) => source).join("|")})`, "g");
/** The address of a webhook or of a command's reply is all that it takes to post there. */
const TOKENS_IN_URLS =
  /(\/(?:webhooks|interactions)\/\d{15,}\/|hooks\.slack\.com\/\w+\/T\w+\/\w+\/)[\w.-]{20,}/g;

function finderOf(
  secrets: string[],
  counts: (secret: string) => boolean,
): (text: string) => Span[] {
  let known = -1;
  let find = (_text: string): Span[] => [];
  return (text) => {
    // The list grows when a team file is edited.
    if (known !== secrets.length) {
      known = secrets.length;
      find = createFinder(secrets.filter(counts), SHORTEST_SECRET);
    }
    return find(text);
  };
}

/** Hides our own secrets, and tokens that people paste when their shape is unmistakable. */
export function createRedactor(
  secrets: string[],
  replacement: (hidden: string) => string = () => REDACTED,
): (text: string) => string {
  const find = finderOf(secrets, () => true);
  return (text) => {
    if (text.length < SHORTEST_SECRET) return text;
    const spans = find(text);
    for (const shape of [TOKENS, TOKENS_IN_URLS]) {
      for (let match = shape.exec(text); match; match = shape.exec(text)) {
        spans.push([match.index + (match[1]?.length ?? 0), shape.lastIndex]);
      }
    }
    return spans.length === 0 ? text : replaceSpans(text, spans, replacement);
  };
}

export function countHidden(text: string, secrets: string[]): number {
  let count = 0;
  createRedactor(secrets, () => String(count++))(text);
  return count;
}

/** Whether bytes give away one of our own secrets. Text that only looks like a token does not. */
export function createSecretCheck(secrets: string[]): (bytes: Uint8Array) => boolean {
  const find = finderOf(secrets, (secret) => !isCommonValue(secret));
  return (bytes) => {
    const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");
    // Without its NULs, UTF-16 reads like any other text.
    return find(text.replace(/\0+/g, "")).length > 0;
  };
}

const formsOf = new Map<string, string[]>();

/** Each way of writing the secret that a redactor hides. Remembered, since a draft asks at every token. */
export function redactedForms(secret: string): string[] {
  const forms = formsOf.get(secret) ?? hiddenFormsOf(secret, SHORTEST_SECRET);
  formsOf.set(secret, forms);
  return forms;
}

/** A copy as JSON would keep it, so that it is the same before and after a restart. */
export function redactAll<T>(value: T, redact: (text: string) => string): T {
  // A replacer would take JSON.stringify off its fast path, and every append comes through here.
  return redactInPlace(JSON.parse(JSON.stringify(value)), redact) as T;
}

function redactInPlace(value: unknown, redact: (text: string) => string): unknown {
  if (typeof value === "string") return redact(value);
  if (typeof value !== "object" || value === null) return value;
  const fields = value as Record<string, unknown>;
  for (const name of Object.keys(fields)) {
    const each = fields[name];
    if (name !== "type" || typeof each !== "string") fields[name] = redactInPlace(each, redact);
  }
  return value;
}
