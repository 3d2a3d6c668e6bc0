import type { Notice } from "../team/log/events.ts";
import { inBatches } from "./engine.ts";
import { inline, quotingSeq, referenceIn } from "./event-rows.ts";
import { type Database, holdsMessagesOf } from "./schema.ts";

const ERASED = "(This repeated a message that has been deleted.)";

/** Erases the notices, in any of the platform's threads, that repeat one of these messages. */
export async function eraseQuotingNotices(
  db: Database,
  platform: string,
  messageIds: string[],
): Promise<void> {
  for (const ids of inBatches(messageIds)) {
    const rows = await db
      .selectFrom("texts")
      .innerJoin("threads", "threads.id", "texts.thread_id")
      .select(["texts.thread_id", "texts.key"])
      .where("texts.owner", "in", ids)
      .where("threads.platform", "=", platform)
      .execute();
    for (const { thread_id: thread, key } of rows) {
      const seq = quotingSeq(key);
      if (seq === undefined) continue;
      await eraseNotice(db, thread, seq);
      if (holdsMessagesOf(platform)) await eraseConsolePost(db, thread, seq);
    }
  }
}

async function eraseNotice(db: Database, thread: number, seq: number): Promise<void> {
  const place = { thread_id: thread, seq };
  const query = db.selectFrom("events").select("body");
  const row = await query.where((where) => where.and(place)).executeTakeFirst();
  if (!row) return;
  const {
    text,
    files = [],
    choices: _choices,
    quotes: _quotes,
    refused,
    ...rest
  }: Notice = JSON.parse(row.body);
  const body = JSON.stringify({ ...rest, text: inline(ERASED) });
  await db
    .updateTable("events")
    .set({ body })
    .where((where) => where.and(place))
    .execute();

  const texts = db.deleteFrom("texts").where("thread_id", "=", thread);
  await texts.where("key", "like", `quoted/${seq}/%`).execute();
  for (const stored of [text, refused?.text ?? "", ...files.map((file) => file.text ?? "")]) {
    const key = referenceIn(stored);
    if (key) await texts.where("key", "=", key).execute();
  }
  for (const { key } of files) {
    await db.deleteFrom("files").where("thread_id", "=", thread).where("key", "=", key).execute();
  }
}

/** The console's chat is in our database too. Its post is keyed by the thread and the position. */
async function eraseConsolePost(db: Database, thread: number, seq: number): Promise<void> {
  const query = db.selectFrom("threads").select("thread").where("id", "=", thread);
  const root = (await query.executeTakeFirst())?.thread;
  const post = await db
    .selectFrom("console_messages")
    .select(["id", "body"])
    .where("post_key", "=", `${root}:${seq}`)
    .executeTakeFirst();
  if (!post) return;
  const body = JSON.stringify({ ...JSON.parse(post.body), text: ERASED, buttons: [], files: [] });
  await db.updateTable("console_messages").set({ body }).where("id", "=", post.id).execute();
  await db.deleteFrom("console_files").where("message_id", "=", post.id).execute();
}
