import { decodeText } from "../../team/text/encoding.ts";
import type { Download } from "./download.ts";
import { WebFailure } from "./failure.ts";

const BINARY_TYPE = /^(image|audio|video|font)\/|^application\/(pdf|zip|gzip|wasm)$/;
const UNKNOWN_TYPES = new Set(["", "application/octet-stream"]);
const HTML_TYPES = new Set(["text/html", "application/xhtml+xml"]);
const SNIFFED_LENGTH = 4096;

/** A download as text. Servers mislabel files, so the content has a say in what counts as text. */
export function decode(page: Download): { text: string; isHtml: boolean } {
  const type = page.contentType.split(";")[0]?.trim().toLowerCase() ?? "";
  if (BINARY_TYPE.test(type) && !type.endsWith("+xml")) throw notText(page, type);
  const { text } = decodeText(page.bytes, { declared: charsetsOf(page, type), isCut: page.cut });
  const start = text.slice(0, SNIFFED_LENGTH);
  if (start.includes("\0") || start.startsWith("%PDF-")) throw notText(page, type);
  const looksLikeHtml = /^\s*<(!doctype html|html)/i.test(start);
  return {
    text: text.replaceAll("\0", ""),
    isHtml: HTML_TYPES.has(type) || (UNKNOWN_TYPES.has(type) && looksLikeHtml),
  };
}

function charsetsOf({ bytes, contentType }: Download, type: string): (string | undefined)[] {
  const inHeader = /charset\s*=\s*["']?([\w-]+)/i.exec(contentType)?.[1];
  const isMarkup = HTML_TYPES.has(type) || UNKNOWN_TYPES.has(type) || type.endsWith("xml");
  return [inHeader, isMarkup ? charsetInMarkup(bytes) : undefined];
}

function charsetInMarkup(bytes: Buffer): string | undefined {
  const start = bytes.toString("latin1", 0, SNIFFED_LENGTH);
  const label = /<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w-]+)/i.exec(start)?.[1];
  // A label that could be read as ASCII is not in UTF-16, whatever it says.
  return label?.toLowerCase().startsWith("utf-16") ? "utf-8" : label;
}

function notText(page: Download, type: string): WebFailure {
  return new WebFailure(
    `${page.url} is a binary file (${type || "of unknown type"}), which cannot be read. ` +
      "Look for an HTML, CSV, JSON or plain-text version of it.",
  );
}
