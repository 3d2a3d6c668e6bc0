/** Finds our own posts again, by their marks. */
import { setTimeout as sleep } from "node:timers/promises";
import type { WebClient } from "@slack/web-api";
import { type Post, type ThreadAddress, timeOfTopLevel } from "../../ports/chat.ts";
import { isEarlier, isTs, messageId, tsAt, tsOf } from "./ids.ts";
import { markOf, markOn } from "./marks.ts";
import { readPages } from "./pages.ts";
import type { SlackMessage } from "./payloads.ts";
import { bytesOf } from "./uploads.ts";

/** A file's message appears a while after its upload, which a process that died may have made. */
const SHARE_WAITS_MS = [1000, 2000];

export async function findSent(
  client: WebClient,
  address: ThreadAddress,
  part: Post,
  after: string | undefined,
): Promise<string | undefined> {
  for (const wait of [0, ...(part.files?.length ? SHARE_WAITS_MS : [])]) {
    if (wait > 0) await sleep(wait);
    const [first] = await findCopies(client, address, part, after);
    if (first) return first;
  }
  return undefined;
}

export async function findCopies(
  client: WebClient,
  address: ThreadAddress,
  part: Post,
  after: string | undefined,
): Promise<string[]> {
  const { channel, thread } = address;
  const mark = markOf(address, part);
  const afterTs = tsOf(after);
  const since = timeOfTopLevel(address);
  const range = part.inChannel
    ? { channel, oldest: afterTs ?? (isTs(thread) ? thread : since ? tsAt(since) : undefined) }
    : { channel, ts: thread, oldest: afterTs };
  const copies: string[] = [];
  for await (const message of readPages(client, range)) {
    const found = markOn(message);
    // Should Slack drop a file's blocks, a bot's share of the same files after the last part counts as the copy.
    const isSince = afterTs !== undefined && isEarlier(afterTs, message.ts);
    if (found ? found === mark : isSince && sharesFilesOf(part, message)) copies.push(message.ts);
  }
  copies.sort((one, other) => (isEarlier(one, other) ? -1 : 1));
  return copies.map((ts) => messageId(channel, ts));
}

function sharesFilesOf(
  { files: wanted = [] }: Post,
  { bot_id, files = [] }: SlackMessage,
): boolean {
  if (!bot_id || wanted.length === 0 || files.length !== wanted.length) return false;
  return wanted.every((file) =>
    files.some(({ title, size }) => title === file.name && size === bytesOf(file).length),
  );
}
