import { escapeMarkdown } from "../../delivery/render/escape.ts";
import { type Document, readDocument, unreadNotice } from "../../media/documents.ts";
import { fitImage } from "../../media/images.ts";
import { documentKind, isImage } from "../../media/kinds.ts";
import { redactFile } from "../../redaction/files.ts";
import { isSentAsItIs } from "../../team/images.ts";
import type { FileContent, StoredFile } from "../../team/message.ts";
import { decodeText, normalised } from "../../team/text/encoding.ts";
import type { BlobStore } from "../../team/workbench.ts";

/** Of a longer text, the log holds this much. Tools read the rest from the file. */
const MAX_TEXT_LENGTH = 200_000;
/** Any control character but NUL, spacing and the escape of a terminal's colours. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const BINARY_SIGN = /[\x01-\x08\x0e-\x1a\x1c-\x1f]/;

interface Place {
  blobs: BlobStore;
  /** What is made from the file goes under this key too, and so is erased with it. */
  key: string;
  redact(text: string): string;
  signal: AbortSignal | undefined;
}

interface Kept {
  file: StoredFile;
  /** What the thread is told of it. */
  notice?: string | undefined;
}

/** Stores an attachment with what roles get of it: its text, or a picture that fits a model. */
export async function keepAttachment(given: FileContent, place: Place): Promise<Kept> {
  const { bytes, mediaType = "" } = given;
  if (documentKind(bytes)) {
    const document = await readDocument(bytes, place.signal);
    if (document && "text" in document) return keepDocument(given, document, place);
    const file = await keep(redactFile(given, place.redact), place);
    return document ? asUnread(file, document) : { file };
  }
  const file = await keep(given, place);
  if (isImage(bytes)) return withPicture(file, bytes, place);
  if (!/^image\/(?!svg)/.test(mediaType))
    return { file: { ...file, text: textOf(bytes, mediaType) } };
  return isSentAsItIs(file) ? { file } : withPicture(file, bytes, place);
}

async function keep({ name, bytes, mediaType }: FileContent, place: Place): Promise<StoredFile> {
  await place.blobs.put(place.key, bytes);
  return { name, key: place.key, size: bytes.length, mediaType };
}

function asUnread(file: StoredFile, { unread }: { unread: string }): Kept {
  return { file: { ...file, unread }, notice: unreadNotice(escapeMarkdown(file.name), { unread }) };
}

async function withPicture(file: StoredFile, bytes: Uint8Array, place: Place): Promise<Kept> {
  const fitted = await fitImage(bytes, place.signal);
  if ("unread" in fitted) return asUnread(file, fitted);
  const { mediaType } = fitted;
  if (fitted.bytes === bytes) return { file: { ...file, mediaType } };
  const key = `${file.key}/scaled`;
  await place.blobs.put(key, fitted.bytes);
  return { file: { ...file, scaled: { key, mediaType } } };
}

async function keepDocument(
  given: FileContent,
  document: Extract<Document, { text: string }>,
  place: Place,
): Promise<Kept> {
  const name = escapeMarkdown(given.name);
  const text = place.redact(document.text);
  const bytes = Buffer.from(text);
  const notice = unreadNotice(name, document);
  if (text !== document.text) {
    // The secret cannot be taken out of the file itself.
    const file = await keep({ name: `${given.name}.txt`, bytes, mediaType: "text/plain" }, place);
    const hidden = `${name} holds a secret, so the team gets only its text, with the secret hidden.`;
    return { file: { ...file, text: shortened(text) }, notice: `${hidden} ${notice ?? ""}`.trim() };
  }
  const file = await keep(redactFile(given, place.redact), place);
  const textKey = `${file.key}/text`;
  await place.blobs.put(textKey, bytes);
  return { file: { ...file, text: shortened(text), textKey }, notice };
}

function textOf(bytes: Uint8Array, mediaType: string): string | undefined {
  if (/^(audio\/|video\/|application\/(pdf|zip))/.test(mediaType)) return undefined;
  const { text, encoding } = decodeText(bytes);
  // Exports and crashed logs are padded with NULs. A binary file has other control characters too.
  if (text.includes("\0") && (encoding.name === "windows-1252" || BINARY_SIGN.test(text)))
    return undefined;
  return shortened(text);
}

function shortened(whole: string): string {
  const text = normalised(whole.slice(0, MAX_TEXT_LENGTH));
  if (whole.length <= MAX_TEXT_LENGTH) return text;
  return `${text}\n[Only the first ${MAX_TEXT_LENGTH} of its ${whole.length} characters are shown.]`;
}
