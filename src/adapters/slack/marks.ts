/** Slack has no idempotency key, so each post carries a mark by which it can be found again. */
import { createHash } from "node:crypto";
import type { Post, ThreadAddress } from "../../ports/chat.ts";
import type { SlackMessage } from "./payloads.ts";

const PREFIX = "troupe_";
/** Takes the place of a blanked message's mark. */
export const REMOVED_MARK = `${PREFIX}removed`;

/** A digest, because anyone in the workspace can read it, and a key may be of any length. */
export function markOf(address: ThreadAddress, part: Post): string {
  const digest = createHash("sha256").update(`${address.channel}\n${address.thread}\n${part.key}`);
  return PREFIX + digest.digest("hex").slice(0, 32);
}

export function metadataFor(mark: string): { event_type: string; event_payload: { mark: string } } {
  return { event_type: "troupe_post", event_payload: { mark } };
}

/** A file's message takes no metadata, so the mark is also the id of the first block. */
export function markOn(message: SlackMessage): string | undefined {
  const payload = message.metadata?.event_payload as { mark?: unknown } | undefined;
  const candidates = [payload?.mark, message.blocks?.[0]?.block_id];
  return candidates.find((mark): mark is string => String(mark).startsWith(PREFIX));
}
