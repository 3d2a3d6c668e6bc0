import { createHash, randomUUID } from "node:crypto";
import { sql } from "kysely";
import type { Append, InboxItem } from "../ports/store.ts";
import { eraseCopies } from "./erase-copies.ts";
import { eraseQuotingNotices } from "./erase-notices.ts";
import { eraseRows, noteErasure } from "./purge.ts";
import { type Database, holdsMessagesOf } from "./schema.ts";

/** In the blob store. When it changes, every machine throws away its copy of the thread's workspace. */
export const ERASURE_MARK = "erasure-mark";

type Erased = Append["erase"][number];

/** Must run inside a transaction. */
export async function eraseMessage(db: Database, thread: number, message: Erased): Promise<void> {
  const { id, seq } = message;
  const { platform } = await db
    .selectFrom("threads")
    .select("platform")
    .where("id", "=", thread)
    .executeTakeFirstOrThrow();
  await eraseQuotingNotices(db, platform, [id]);
  const own = await db
    .deleteFrom("texts")
    .where((row) => row.and({ thread_id: thread, owner: id }))
    .returning("body")
    .execute();
  await db.deleteFrom("texts").where("thread_id", "=", thread).where("covers", ">=", seq).execute();
  const texts = own.map(({ body }) => body.toString());
  await eraseCopies(db, thread, { id, seq, texts });
  await eraseUploads(db, thread, message);
  await eraseUnread(db, thread, id);
  await noteErasure(db);
}

async function eraseUploads(db: Database, thread: number, { id, files }: Erased): Promise<void> {
  const blobs = db.selectFrom("files").where("thread_id", "=", thread);
  const uploads = blobs.where("key", "like", "upload/%");
  const own = (await uploads.select("key").execute()).filter(({ key }) =>
    key.startsWith(`upload/${id}/`),
  );
  const take = (key: string): Promise<{ body: Buffer } | undefined> =>
    db
      .deleteFrom("files")
      .where((row) => row.and({ thread_id: thread, key }))
      .returning("body")
      .executeTakeFirst();
  const keys = new Set([...files, ...own.map(({ key }) => key)]);
  for (const key of keys) {
    const upload = await take(key);
    if (!upload) continue;
    const twin = uploads.select("key").where(sql`length(body)`, "=", upload.body.length);
    if (await twin.where("body", "=", upload.body).executeTakeFirst()) continue;
    // The workspace stores a second copy under its hash, as does a role that posts it back unchanged.
    await take(`file/${createHash("sha256").update(upload.body).digest("base64url")}`);
  }
  if (keys.size === 0) return;
  const body = Buffer.from(randomUUID());
  await db
    .insertInto("files")
    .values({ thread_id: thread, key: ERASURE_MARK, body })
    .onConflict((conflict) => conflict.columns(["thread_id", "key"]).doUpdateSet({ body }))
    .execute();
}

/** Clears the message and its edits from the inbox, if they are still unread. */
async function eraseUnread(db: Database, thread: number, messageId: string): Promise<void> {
  const query = db.selectFrom("inbox").select(["id", "mail"]).where("thread_id", "=", thread);
  for (const row of await query.where("mail", "is not", null).execute()) {
    const item: InboxItem = JSON.parse(row.mail ?? "");
    const about = item.kind === "message" ? item.id : item.kind === "edit" && item.messageId;
    if (about !== messageId) continue;
    await db.updateTable("inbox").set({ mail: null }).where("id", "=", row.id).execute();
  }
}

/** Must run inside a transaction. */
export async function eraseThread(db: Database, id: number): Promise<void> {
  // Deleting the thread's row first waits for any write under way, and refuses later ones.
  const thread = await db
    .deleteFrom("threads")
    .where("id", "=", id)
    .returningAll()
    .executeTakeFirst();
  if (!thread) return;
  for (const table of ["posts", "runs"] as const)
    await db.deleteFrom(table).where("thread_id", "=", id).execute();
  // The keys stay for a while, so that a redelivery or a catch-up does not start the run again.
  const keys = await db
    .updateTable("inbox")
    .set({ mail: null, erased_at: Date.now() })
    .where("thread_id", "=", id)
    .returning("key")
    .execute();
  const messageIds = keys.map(({ key }) => key);
  await eraseQuotingNotices(db, thread.platform, messageIds);
  if (holdsMessagesOf(thread.platform)) await eraseConsoleThread(db, Number(thread.thread));
  await eraseRows(db, id);
}

/** The console is its own platform, so an erased thread must not live on in its chat. */
export async function eraseConsoleThread(db: Database, root: number): Promise<void> {
  if (!Number.isSafeInteger(root)) return;
  const messages = db
    .selectFrom("console_messages")
    .select("id")
    .where((row) => row.or([row("id", "=", root), row("thread", "=", root)]));
  await db.deleteFrom("console_files").where("message_id", "in", messages).execute();
  await db.deleteFrom("console_messages").where("id", "in", messages).execute();
}
