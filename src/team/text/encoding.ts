import { getBOMEncoding, normalizeEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { createSinglebyteEncoder } from "@exodus/bytes/single-byte.js";
import { utf16fromStringLoose } from "@exodus/bytes/utf16.js";

/** How a file spells its text. */
export interface Encoding {
  /** As the WHATWG Encoding Standard has it. */
  name: string;
  hasMark: boolean;
}

interface Hints {
  /** The labels that came with the bytes, the most trusted first. Unknown ones are passed over. */
  declared?: (string | undefined)[];
  /** The bytes may stop in the middle of a character, which is then dropped. */
  isCut?: boolean;
}

export const UTF8: Encoding = { name: "utf-8", hasMark: false };

/**
 * The product's one way from bytes to text, without the byte order mark. That mark decides, then a
 * label, then the bytes themselves.
 */
export function decodeText(
  bytes: Uint8Array,
  { declared = [], isCut = false }: Hints = {},
): { text: string; encoding: Encoding } {
  const marked = getBOMEncoding(bytes);
  const labelled = declared
    .map((label) => normalizeEncoding(label ?? ""))
    .find((name) => name && name !== "replacement");
  const name = marked ?? labelled ?? unlabelled(bytes, isCut);
  const text = new TextDecoder(name).decode(bytes, { stream: isCut });
  return { text, encoding: { name, hasMark: marked !== null } };
}

/** Windows-1252 comes last, because it can read any bytes and write them back. */
function unlabelled(bytes: Uint8Array, isCut: boolean): string {
  const start = String.fromCharCode(...bytes.subarray(0, 8));
  if (/^([\s -~\xc0-\xff]\0){4}/.test(start)) return "utf-16le";
  if (/^(\0[\s -~\xc0-\xff]){4}/.test(start)) return "utf-16be";
  try {
    new TextDecoder("utf-8", { fatal: true }).decode(bytes, { stream: isCut });
    return "utf-8";
  } catch {
    return "windows-1252";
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
