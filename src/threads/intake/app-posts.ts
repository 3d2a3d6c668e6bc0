import type { IncomingMessage } from "../../ports/chat.ts";
import { isHeardApp } from "../access/apps.ts";
import { count } from "../access/flood.ts";
import { enqueue } from "../enqueue.ts";
import type { Host } from "../host.ts";

/** Another app's reply starts nothing, so it is stored only in a thread that we are in. */
export async function receiveAppPost(host: Host, post: IncomingMessage): Promise<void> {
  const { id, address, author, at = Date.now() } = post;
  if (!isHeardApp(host, post)) return;
  if (!(await host.store.threadAt(host.chat.platform, address))) return;
  const tally = await count(host, { id, user: author.id, at });
  if (tally === "over") return;
  const limit = host.settings.limits.messagesPerMinute;
  const unread = [`some of ${author.name}'s posts: it made over ${limit} in a minute`];
  await enqueue(host, address, id, tally === "starts" ? { ...post, unread } : post);
}
