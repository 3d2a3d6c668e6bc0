import { escapeMarkdown } from "../../delivery/render/escape.ts";
import type { ChatPort, IncomingMessage, RemoteFile } from "../../ports/chat.ts";
import type { Notice } from "../../team/log/events.ts";
import type { StoredFile } from "../../team/message.ts";
import { oneLine } from "../../team/text/text.ts";
import { describeError } from "../../team/util/errors.ts";
import { untilAborted } from "../../team/util/timing.ts";
import type { BlobStore } from "../../team/workbench.ts";
import type { Host } from "../host.ts";
import { keepAttachment } from "./file-content.ts";

const MAX_FILES = 10;
const MAX_MEGABYTES = 25;
const MAX_BYTES = MAX_MEGABYTES * 1024 * 1024;
const DOWNLOAD_TIMEOUT_MS = 30_000;

/** Downloads and stores a message's files. One that cannot be had costs a notice, never the message. */
export async function storeFiles(
  { chat, redact }: Pick<Host, "chat" | "redact">,
  blobs: BlobStore,
  message: IncomingMessage,
  signal?: AbortSignal,
): Promise<{ files: StoredFile[]; notices: Notice[] }> {
  async function store(
    remote: RemoteFile,
    index: number,
  ): Promise<{ file?: StoredFile; notice?: string | undefined }> {
    const cannotRead = (why: string) => ({
      notice: `The team cannot read ${escapeMarkdown(remote.name)}: ${why}`,
    });
    const bytes = await download(chat, remote, signal);
    if (typeof bytes === "string") return cannotRead(bytes);
    const given = { name: remote.name, bytes, mediaType: remote.mediaType?.split(";")[0] };
    try {
      return await keepAttachment(given, {
        blobs,
        key: `upload/${message.id}/${index}`,
        redact,
        signal,
      });
    } catch (error) {
      if (!signal?.aborted || error !== signal.reason) throw error;
      return cannotRead(`${describeError(error)} Attach it again.`);
    }
  }
  const outcomes = await Promise.all(message.files.slice(0, MAX_FILES).map(store));
  const notices = outcomes.flatMap(({ notice: text }): Notice[] =>
    text ? [{ type: "notice", text, quotes: [message.id] }] : [],
  );
  return {
    files: outcomes.flatMap(({ file }) => file ?? []),
    notices: [...notices, ...tooMany(message)],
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
