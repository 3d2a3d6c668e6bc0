import { getBOMEncoding, normalizeEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { createSinglebyteEncoder } from "@exodus/bytes/single-byte.js";
import { utf16fromStringLoose } from "@exodus/bytes/utf16.js";

/** How a file spells its text. */
export interface Encoding {
  /** As the WHATWG Encoding Standard has it. */
  name: string;
  hasMark: boolean;
}

interface Decoded {
  text: string;
  encoding: Encoding;
}

interface Hints {
  /** The labels that came with the bytes, the most trusted first. Unknown ones are passed over. */
  declared?: (string | undefined)[];
  /** The bytes may stop in the middle of a character, which is then dropped. */
  isCut?: boolean;
}

/** As much as git looks at to tell a binary file. */
const SNIFFED_BYTES = 8000;

export const UTF8: Encoding = { name: "utf-8", hasMark: false };

/**
 * The product's one way from bytes to text, without the byte order mark. That mark decides, then a
 * label, then the bytes themselves.
 */
export function decodeText(
  bytes: Uint8Array,
  { declared = [], isCut = false }: Hints = {},
): Decoded {
  const marked = getBOMEncoding(bytes);
  const labelled = declared
    .map((label) => normalizeEncoding(label ?? ""))
    .find((name) => name && name !== "replacement");
  const name = marked ?? labelled ?? unlabelled(bytes, isCut);
  const text = new TextDecoder(name).decode(bytes, { stream: isCut });
  return { text, encoding: { name, hasMark: marked !== null } };
}

/** Undefined for a binary file. */
export function decodeFile(bytes: Uint8Array): Decoded | undefined {
  const start = decodeText(bytes.subarray(0, SNIFFED_BYTES), { isCut: true });
  return start.text.includes("\0") ? undefined : decodeText(bytes);
}

/** Undefined unless the bytes are sound UTF-8 or UTF-16, for files in which a guess could do harm. */
export function decodeUnicode(bytes: Uint8Array): string | undefined {
  const decoded = decodeText(bytes);
  return decoded.encoding.name.startsWith("utf-") && isExact(decoded, bytes)
    ? decoded.text
    : undefined;
}

/** For output that quotes many files, each in an encoding of its own. */
export function decodeLines(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  // Git ends a file's name with a NUL.
  return bytes
    .toString("latin1")
    .replace(/[^\n\0]+/g, (part) => decodeText(Buffer.from(part, "latin1")).text);
}

/** Whether writing the text back gives the same bytes, which damaged ones do not. */
export function isExact({ text, encoding }: Decoded, bytes: Uint8Array): boolean {
  return encodeText(text, encoding)?.equals(bytes) ?? false;
}

/** Windows-1252 comes last, because it can read any bytes and write them back. */
function unlabelled(bytes: Uint8Array, isCut: boolean): string {
  const start = String.fromCharCode(...bytes.subarray(0, 8));
  if (/^([\s -~\xc0-\xff]\0){4}/.test(start)) return "utf-16le";
  if (/^(\0[\s -~\xc0-\xff]){4}/.test(start)) return "utf-16be";
  return isUtf8(bytes, isCut) ? "utf-8" : "windows-1252";
}

function isUtf8(bytes: Uint8Array, isCut = false): boolean {
  try {
    new TextDecoder("utf-8", { fatal: true }).decode(bytes, { stream: isCut });
    return true;
  } catch {
    return false;
  }
}

/** For an encoding that `decodeText` found with no label. Undefined if it cannot hold the text. */
export function encodeText(text: string, { name, hasMark }: Encoding): Buffer | undefined {
  const whole = hasMark ? `\uFEFF${text}` : text;
  if (name === "utf-8") return Buffer.from(whole);
  if (name === "utf-16le") return Buffer.from(utf16fromStringLoose(whole, "uint8-le"));
  if (name === "utf-16be") return Buffer.from(utf16fromStringLoose(whole, "uint8-be"));
  const encode = createSinglebyteEncoder(name);
  try {
    return Buffer.from(encode(whole));
  } catch {
    return undefined;
  }
}

/** With no padding, and plain line breaks. */
export function normalised(decoded: string): string {
  return decoded.toWellFormed().replace(/\0+/g, "").replace(/\r\n?/g, "\n");
}
