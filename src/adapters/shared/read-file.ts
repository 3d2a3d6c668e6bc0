import { ChatError, type RemoteFile } from "../../ports/chat.ts";

export function tooLarge(file: RemoteFile, maxBytes: number): ChatError {
  return new ChatError("rejected", `${file.name} is over the limit of ${maxBytes} bytes.`);
}

/** Counts what arrives, because a file's stated size may be wrong. */
export async function readAtMost(
  response: Response,
  file: RemoteFile,
  maxBytes: number,
): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > maxBytes) throw tooLarge(file, maxBytes);
    chunks.push(chunk);
  }
  return new Uint8Array(Buffer.concat(chunks));
}
