import { isUtf8 } from "node:buffer";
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
 * label. Other bytes are UTF-8 if they can be, or else Windows-1252, which keeps every byte.
 */
export function decodeText(
  bytes: Uint8Array,
  { declared = [], isCut = false }: Hints = {},
): { text: string; encoding: Encoding } {
  const marked = getBOMEncoding(bytes);
  const labelled = declared
    .map((label) => normalizeEncoding(label ?? ""))
    .find((name) => name && name !== "replacement");
  const whole = isCut ? bytes.subarray(0, bytes.findLastIndex((byte) => byte < 0x80) + 1) : bytes;
  const name = marked ?? labelled ?? (isUtf8(whole) ? "utf-8" : "windows-1252");
  const text = new TextDecoder(name).decode(bytes, { stream: isCut });
  return { text, encoding: { name, hasMark: marked !== null } };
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
