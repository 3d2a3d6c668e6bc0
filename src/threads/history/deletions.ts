/** Carries a deletion to the threads that hold copies, which the history tools and links make. */
import { randomUUID } from "node:crypto";
import type { PastMessage } from "../../ports/channel-reader.ts";
import { enqueue } from "../enqueue.ts";
import type { Host } from "../host.ts";

/** Longer than anything that was read is held before it is logged. */
const REMEMBERED_MS = 10 * 60_000;
const MOST_REMEMBERED = 500;

type Deletions = { id: string; at: number }[];

function keyOf({ chat }: Host): string {
  return `deleted:${chat.platform}`;
}

function recent(deletions: Deletions = []): Deletions {
  return deletions.filter(({ at }) => at > Date.now() - REMEMBERED_MS);
}

/** Stands for all the messages of a channel or a thread, which are deleted with no event for each. */
export function placeId(channel: string, thread?: string): string {
  return `in:${channel}/${thread ?? ""}`;
}

/** The ids whose deletion erases a copy of these messages. */
export function sourcesOf(messages: PastMessage[]): string[] {
  const ids = messages.flatMap(({ id, address: { channel, thread } }) => [
    id,
    placeId(channel, thread),
    placeId(channel),
  ]);
  return [...new Set(ids)];
}

/** `id` is a message's, or a `placeId`. Each thread's own runner erases its copies. */
export async function eraseCopiesOf(host: Host, id: string): Promise<void> {
  const { store, chat } = host;
  if (!chat.reader) return;
  await store.changeValue<Deletions>(keyOf(host), (earlier) =>
    [...recent(earlier), { id, at: Date.now() }].slice(-MOST_REMEMBERED),
  );
  for (const { address } of await store.threadsWithCopy(chat.platform, id)) {
    await enqueue(host, address, `copy:${randomUUID()}`, { kind: "delete", messageId: id });
  }
}

/** A message that was deleted while it was being read had no copy to erase yet, so none may be made. */
export async function deletedLately(host: Host): Promise<(sources: string[]) => boolean> {
  const deletions = recent(await host.store.values.get<Deletions>(keyOf(host)));
  const ids = new Set(deletions.map(({ id }) => id));
  return (sources) => sources.some((id) => ids.has(id));
}
