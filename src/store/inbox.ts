import { randomBytes } from "node:crypto";
import type { ThreadAddress } from "../ports/chat.ts";
import type { InboxItem } from "../ports/store.ts";
import { type Engine, transact } from "./engine.ts";
import type { Database } from "./schema.ts";

interface Arrival {
  platform: string;
  address: ThreadAddress;
  key: string;
  item: InboxItem;
}

export async function threadOfKey(
  db: Database,
  platform: string,
  key: string,
): Promise<number | undefined> {
  const query = db
    .selectFrom("inbox")
    .select("thread_id")
    .where((where) => where.and({ platform, key }));
  return (await query.executeTakeFirst())?.thread_id;
}

async function isRedelivery(db: Database, platform: string, key: string): Promise<boolean> {
  return (await threadOfKey(db, platform, key)) !== undefined;
}

export async function enqueue(engine: Engine, arrival: Arrival): Promise<number | undefined> {
  const { platform, address, key } = arrival;
  const mail = JSON.stringify(arrival.item);
  const thread = await transact(engine.db, async (db) => {
    await engine.lock(db, `mail:${platform}:${key}`);
    if (await isRedelivery(db, platform, key)) return undefined;
    // The thread's row is locked before the inbox row gets its id, so ids are in the order of commits.
    const id = await markBusy(db, platform, address);
    await db
      .insertInto("inbox")
      .values({ platform, key, thread_id: id, mail })
      // The runner may have adopted the message from the thread's history since the check.
      .onConflict((conflict) => conflict.columns(["platform", "key"]).doUpdateSet({ mail }))
      .execute();
    return id;
  });
  // For a redelivery too, whose first delivery may not have reached the disk yet.
  await engine.durable();
  return thread;
}

/** Creates the thread if need be. */
async function markBusy(db: Database, platform: string, address: ThreadAddress): Promise<number> {
  const { channel, thread } = address;
  // An insert that conflicts would use up an id, and people read ids as run numbers.
  const known = await db
    .updateTable("threads")
    .set({ busy: 1 })
    .where((where) => where.and({ platform, channel, thread }))
    .returning("id")
    .executeTakeFirst();
  if (known) return known.id;
  const { id } = await db
    .insertInto("threads")
    .values({ uid: randomBytes(6).toString("hex"), platform, channel, thread, busy: 1 })
    .onConflict((conflict) =>
      conflict.columns(["platform", "channel", "thread"]).doUpdateSet({ busy: 1 }),
    )
    .returning("id")
    .executeTakeFirstOrThrow();
  await db
    .insertInto("channels")
    .values({ platform, channel, latest: id })
    .onConflict((conflict) => conflict.columns(["platform", "channel"]).doUpdateSet({ latest: id }))
    .execute();
  return id;
}

/** Must run inside a transaction. A key that belonged to an erased thread moves to this thread. */
export async function adopt(
  db: Database,
  { id, platform }: { id: number; platform: string },
  keys: string[],
): Promise<void> {
  await db
    .insertInto("inbox")
    .values([...new Set(keys)].map((key) => ({ platform, key, thread_id: id })))
    .onConflict((conflict) =>
      conflict
        .columns(["platform", "key"])
        .doUpdateSet({ thread_id: id, erased_at: null })
        .where("inbox.erased_at", "is not", null),
    )
    .execute();
}
