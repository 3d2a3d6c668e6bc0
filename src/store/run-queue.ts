import type { Thread } from "../ports/store.ts";
import type { Database } from "./schema.ts";

/** The queue's lock. Take it before any thread's row, since leaving the queue updates the next thread too. */
export function queueLock(platform: string): string {
  return `line:${platform}`;
}

function queueOf(db: Database, platform: string): Promise<{ id: number; ticket: number | null }[]> {
  return db
    .selectFrom("threads")
    .select(["id", "ticket"])
    .where("platform", "=", platform)
    .where("ticket", "is not", null)
    .orderBy("ticket")
    .execute();
}

/** Must run inside a transaction that has the queue's lock. */
export async function joinQueue(db: Database, { id, platform }: Thread): Promise<number> {
  const queue = await queueOf(db, platform);
  const place = queue.findIndex((thread) => thread.id === id);
  if (place >= 0) return place;
  const ticket = (queue.at(-1)?.ticket ?? 0) + 1;
  await db.updateTable("threads").set({ ticket }).where("id", "=", id).execute();
  return queue.length;
}

/** Must run inside a transaction that has the queue's lock. */
export async function leaveQueue(
  db: Database,
  { id, platform }: Thread,
  slots: number,
): Promise<number[]> {
  const queue = await queueOf(db, platform);
  const place = queue.findIndex((thread) => thread.id === id);
  if (place < 0) return [];
  // Its runner may go on working, and `busy` has the thread taken up again after a crash.
  await db.updateTable("threads").set({ ticket: null, busy: 1 }).where("id", "=", id).execute();
  const next = place < slots ? queue[slots] : undefined;
  if (!next) return [];
  await db.updateTable("threads").set({ busy: 1 }).where("id", "=", next.id).execute();
  return [next.id];
}

/** The number ahead of it, or -1 when it is not queued. */
export async function placeInQueue(db: Database, { id, platform }: Thread): Promise<number> {
  return (await queueOf(db, platform)).findIndex((thread) => thread.id === id);
}

/** Marks the threads queued behind one that is being deleted as busy, so that they check for a slot. */
export async function markBusyBehind(db: Database, { id, platform }: Thread): Promise<void> {
  await db
    .updateTable("threads")
    .set({ busy: 1 })
    .where("platform", "=", platform)
    .where("ticket", ">", db.selectFrom("threads").select("ticket").where("id", "=", id))
    .execute();
}
