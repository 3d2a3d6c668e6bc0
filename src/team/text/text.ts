import { looseJsonParser } from "./loose-json.ts";

/** Errs on the high side for prose and code alike, because windows rest on it. */
const BYTES_PER_TOKEN = 3;

export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

export const CLIP_MARK = "\n[… the middle is left out, to fit …]\n";

/** Keeps the start and the end, and splits no character. */
export function clip(text: string, tokens: number): string {
  const size = estimateTokens(text);
  if (size <= tokens) return text;
  const kept = Math.max(0, Math.floor((text.length * tokens) / size) - CLIP_MARK.length);
  const head = Math.ceil(kept * 0.7);
  const start = text.slice(0, head).replace(/[\ud800-\udbff]$/, "");
  const end = text.slice(text.length - (kept - head)).replace(/^[\udc00-\udfff]/, "");
  return `${start}${CLIP_MARK}${end}`;
}

/** Keeps the start, within `length` code units, and splits no character. */
export function shorten(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

export function oneLine(text: string, length: number): string {
  const line = text
    .slice(0, length * 8)
    .replace(/\s{2,}|[^\S ]/g, " ")
    .trim();
  // A character takes at most two code units.
  const characters = [...line.slice(0, 2 * length + 2)];
  return characters.length <= length ? line : `${characters.slice(0, length - 1).join("")}…`;
}

export function listOf(items: string[], conjunction = "and"): string {
  if (items.length < 2) return items.join("");
  return `${items.slice(0, -1).join(", ")} ${conjunction} ${items.at(-1)}`;
}

/** The first `most` items, and then how many more there are. */
export function abridged(items: string[], most: number, lead = ""): string[] {
  const rest = items.length - most;
  return rest > 0 ? [...items.slice(0, most), `${lead}${rest} more`] : items;
}

export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** In one pass, so that braces inside a value are never filled in their turn. */
export function fillTemplate(template: string, values: Record<string, unknown>): string {
  return template.replace(/\{([^{}\s]+)\}/g, (whole, name: string) =>
    Object.hasOwn(values, name) ? String(values[name]) : whole,
  );
}

/** The first whole JSON object in a reply, with small slips mended. One that is cut off is never completed. */
export function findJsonObject(text: string): Record<string, unknown> | undefined {
  const parse = looseJsonParser();
  let start = text.indexOf("{");
  while (start >= 0) {
    const end = closingBrace(text, start);
    if (end === undefined) return undefined;
    const parsed = parse(text.slice(start, end + 1));
    if (isRecord(parsed)) return parsed;
    start = text.indexOf("{", end);
  }
  return undefined;
}

function closingBrace(text: string, start: number): number | undefined {
  let depth = 0;
  let quoted = false;
  for (let index = start; index < text.length; index++) {
    const character = text[index];
    if (quoted && character === "\\") index++;
    else if (character === '"') quoted = !quoted;
    else if (!quoted && character === "{") depth++;
    else if (!quoted && character === "}" && --depth === 0) return index;
  }
  return undefined;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** For a regular expression that is to match the text as it is. */
export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}
