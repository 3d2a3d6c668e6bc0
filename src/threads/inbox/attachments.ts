import { escapeMarkdown } from "../../delivery/render/escape.ts";
import type { ChatPort, IncomingMessage, RemoteFile } from "../../ports/chat.ts";
import type { Notice } from "../../team/log/events.ts";
import type { StoredFile } from "../../team/message.ts";
import { decodeText, normalised } from "../../team/text/encoding.ts";
import { oneLine } from "../../team/text/text.ts";
import { describeError } from "../../team/util/errors.ts";
import { untilAborted } from "../../team/util/timing.ts";
import type { BlobStore } from "../../team/workbench.ts";

const MAX_FILES = 10;
const MAX_MEGABYTES = 25;
const MAX_BYTES = MAX_MEGABYTES * 1024 * 1024;
/** Of a longer text, the log holds this much. Tools read the rest from the file. */
const MAX_TEXT_LENGTH = 200_000;
const DOWNLOAD_TIMEOUT_MS = 30_000;
/** Any control character but NUL, spacing and the escape of a terminal's colours. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const BINARY_SIGN = /[\x01-\x08\x0e-\x1a\x1c-\x1f]/;

/** Downloads and stores a message's files. One that cannot be had costs a notice, never the message. */
export async function storeFiles(
  chat: ChatPort,
  blobs: BlobStore,
  message: IncomingMessage,
  signal?: AbortSignal,
): Promise<{ files: StoredFile[]; notices: Notice[] }> {
  const outcomes = await Promise.all(
    message.files.slice(0, MAX_FILES).map(async (file, index): Promise<StoredFile | Notice> => {
      const bytes = await download(chat, file, signal);
      if (typeof bytes === "string") {
        const text = `The team cannot read ${escapeMarkdown(file.name)}: ${bytes}`;
        return { type: "notice", text, quotes: [message.id] };
      }
      const key = `upload/${message.id}/${index}`;
      await blobs.put(key, bytes);
      const mediaType = file.mediaType?.split(";")[0];
      return {
        name: file.name,
        key,
        size: bytes.length,
        mediaType,
        text: textOf(bytes, mediaType),
      };
    }),
  );
  return {
    files: outcomes.filter((outcome) => "key" in outcome),
    notices: [...outcomes.filter((outcome) => "type" in outcome), ...tooMany(message)],
  };
}

function tooMany({ id, files }: IncomingMessage): Notice[] {
  const names = files.slice(MAX_FILES).map(({ name }) => name);
  if (names.length === 0) return [];
  const list = escapeMarkdown(oneLine(names.join(", "), 300));
  const text = `The team cannot read ${list}: a message can bring at most ${MAX_FILES} files.`;
  return [{ type: "notice", text, quotes: [id] }];
}

/** The bytes, or why there are none. */
async function download(
  chat: ChatPort,
  file: RemoteFile,
  signal: AbortSignal | undefined,
): Promise<Uint8Array | string> {
  if (file.size > MAX_BYTES) return `it is larger than ${MAX_MEGABYTES} MB.`;
  const timeout = AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS);
  const either = signal ? AbortSignal.any([timeout, signal]) : timeout;
  try {
    return await untilAborted(chat.download(file, MAX_BYTES, either), either);
  } catch (error) {
    if (timeout.aborted) return "the download took too long. Attach it again.";
    return signal?.aborted
      ? `${describeError(signal.reason)} Attach it again.`
      : describeError(error);
  }
}

function textOf(bytes: Uint8Array, mediaType = ""): string | undefined {
  if (/^(image\/(?!svg)|audio\/|video\/|application\/(pdf|zip))/.test(mediaType)) return undefined;
  const { text: decoded, encoding } = decodeText(bytes);
  // Exports and crashed logs are padded with NULs. A binary file has other control characters too.
  if (decoded.includes("\0") && (encoding.name === "windows-1252" || BINARY_SIGN.test(decoded)))
    return undefined;
  const text = normalised(decoded.slice(0, MAX_TEXT_LENGTH));
  if (decoded.length <= MAX_TEXT_LENGTH) return text;
  return `${text}\n[Only the first ${MAX_TEXT_LENGTH} of its ${decoded.length} characters are shown.]`;
}
