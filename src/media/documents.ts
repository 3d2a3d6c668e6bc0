import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { normalised } from "../team/text/encoding.ts";
import { convert } from "./convert.ts";
import { bufferOf, documentKind } from "./kinds.ts";
import { type DocumentText, LOCKED, OTHER_FORMAT } from "./protocol.ts";

/** `unread` says why there is no text. */
export type Document = DocumentText | { unread: string };

/** A long document is read a part at a time. */
const recent = new LRUCache<string, DocumentText>({
  maxSize: 10_000_000,
  sizeCalculation: ({ text }) => text.length + 1000,
  ttl: 5 * 60_000,
  ttlAutopurge: true,
});

/** The text of a PDF, Word or Excel file. Undefined for a file that is no document. */
export async function readDocument(
  bytes: Uint8Array,
  signal?: AbortSignal,
): Promise<Document | undefined> {
  const kind = documentKind(bytes);
  if (!kind) return undefined;
  if (kind === "compound") return whyNotCompound(bufferOf(bytes));
  const key = createHash("sha256").update(bytes).digest("base64");
  const known = recent.get(key);
  if (known) return known;
  const answer = await convert(kind, bytes, signal);
  if ("unread" in answer) return answer;
  if (!answer.result) return undefined;
  const document = { ...answer.result, text: normalised(answer.result.text) };
  recent.set(key, document);
  return document;
}

/** Office keeps locked files in this container, as it did all files until 2007. */
function whyNotCompound(bytes: Buffer): Document | undefined {
  const has = (stream: string): boolean => bytes.includes(Buffer.from(stream, "utf16le"));
  if (has("EncryptedPackage")) return { unread: LOCKED };
  const isOffice = ["WordDocument", "Workbook", "PowerPoint Document"].some(has);
  return isOffice ? { unread: OTHER_FORMAT } : undefined;
}

/** What the thread is told, unless all was read. `name` is Markdown. */
export function unreadNotice(name: string, document: Document): string | undefined {
  if ("unread" in document) return `The team cannot read ${name}: ${document.unread}`;
  return document.missing && `The team cannot read all of ${name}: ${document.missing}`;
}
