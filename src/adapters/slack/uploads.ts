import { setTimeout as sleep } from "node:timers/promises";
import { WebAPIHTTPError, type WebClient } from "@slack/web-api";
import { ChatError } from "../../ports/chat.ts";
import type { FileContent } from "../../team/message.ts";
import { attempt, type Credential, toChatError } from "./errors.ts";

const UPLOAD_TIMEOUT_MS = 120_000;
const SHARE_WAITS_MS = [0, 200, 400, 800, 1600];

/** Slack refuses a file of no bytes, so an empty one goes as a single line break. */
export function bytesOf(file: FileContent): Uint8Array {
  return file.bytes.length > 0 ? file.bytes : Uint8Array.of(10);
}

/** The first two of an upload's three calls. Nobody sees the file yet, so they are safe to repeat. */
export function uploadUnshared(
  client: WebClient,
  file: FileContent,
  credential: Credential,
): Promise<{ id: string; title: string }> {
  const action = `upload ${file.name} to Slack`;
  return attempt({ action, credential }, async () => {
    const bytes = bytesOf(file);
    const { upload_url, file_id } = await client.files.getUploadURLExternal({
      filename: file.name,
      length: bytes.length,
    });
    if (!upload_url || !file_id) {
      throw new ChatError("rejected", `Could not ${action}: Slack gave no address to send it to.`);
    }
    const response = await fetch(upload_url, {
      method: "POST",
      headers: { "content-type": "application/octet-stream" },
      body: new Uint8Array(bytes),
      signal: AbortSignal.timeout(UPLOAD_TIMEOUT_MS),
    });
    await response.body?.cancel();
    if (!response.ok) throw new WebAPIHTTPError(response.status, response.statusText, {});
    return { id: file_id, title: file.name };
  });
}

/**
 * The `ts` of the message that shares a file. That message appears a little after the upload, and
 * waiting for it keeps the next post from overtaking it.
 */
export async function waitForShare(
  client: WebClient,
  fileId: string,
  channel: string,
): Promise<string | undefined> {
  for (const wait of SHARE_WAITS_MS) {
    await sleep(wait);
    try {
      const shares = (await client.files.info({ file: fileId })).file?.shares;
      const [share] = shares?.public?.[channel] ?? shares?.private?.[channel] ?? [];
      if (share?.ts) return share.ts;
    } catch (error) {
      if (toChatError(error, { action: "find a file" }).fault !== "busy") return undefined;
    }
  }
  return undefined;
}
