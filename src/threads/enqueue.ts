import type { ThreadAddress } from "../ports/chat.ts";
import type { InboxItem } from "../ports/store.ts";
import { redactAll } from "../redaction/redact.ts";
import type { Notice } from "../team/log/events.ts";
import type { Host } from "./host.ts";

/** Stores an item in a thread's inbox and wakes the thread. A `key` that has come before does nothing. */
export async function enqueue(
  { store, chat, redact, wake }: Host,
  address: ThreadAddress,
  key: string,
  item: InboxItem,
): Promise<void> {
  const thread = await store.enqueue(chat.platform, address, key, redactAll(item, redact));
  if (thread !== undefined) wake(thread);
}

/** Has a thread's runner post a notice, once for each `key`. */
export function say(
  host: Host,
  address: ThreadAddress,
  key: string,
  notice: Omit<Notice, "type">,
): Promise<void> {
  return enqueue(host, address, key, { kind: "notice", notice: { type: "notice", ...notice } });
}
