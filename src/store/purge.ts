import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import { giveWay } from "../team/util/timing.ts";
import { type Engine, inBatches, transact } from "./engine.ts";
import type { Database } from "./schema.ts";

const ERASURE = "erasure:";
const ERASED_THREAD = `${ERASURE}thread:`;
/** What one transaction deletes. SQLite overwrites all of it, and the log needs as much room. */
const STEP_BYTES = 2 ** 19;
const STEP_ROWS = 500;

/** The tables that can hold much of one thread, each with the rest of its key. */
const BULKY = [
  ["events", "seq"],
  ["texts", "key"],
  ["files", "key"],
] as const;

/** Records that this transaction erased something, so that the next `purge` wipes the file. */
export async function noteErasure(db: Database, key = ERASURE + randomUUID()): Promise<void> {
  await db
    .insertInto("key_values")
    .values({ key, value: String(Date.now()) })
    .execute();
}

/** Deletes one step's worth of a deleted thread's rows, and leaves the rest to `purge`. */
export async function eraseRows(db: Database, thread: number): Promise<void> {
  const isDone = await deleteStep(db, thread, { atLeastOne: false });
  await noteErasure(db, isDone ? undefined : ERASED_THREAD + thread);
}

/** Finishes the recorded erasures, in small steps so that other threads can write in between. */
export async function purge({ name, db, files }: Engine): Promise<void> {
  // SQLite uses no index for `like`.
  const isNote = sql<boolean>`key ${sql.raw(name === "sqlite" ? `glob '${ERASURE}*'` : `like '${ERASURE}%'`)}`;
  const rows = await db.selectFrom("key_values").select("key").where(isNote).execute();
  const notes = rows.map(({ key }) => key);
  for (const note of notes.filter((key) => key.startsWith(ERASED_THREAD))) {
    const thread = Number(note.slice(ERASED_THREAD.length));
    for (let isDone = false; !isDone; await giveWay()) {
      await files?.makeRoom();
      isDone = await transact(db, (locked) => deleteStep(locked, thread, { atLeastOne: true }));
    }
  }
  // On PostgreSQL there are no files to wipe.
  if (notes.length > 0 && (!files || (await files.wipe()))) {
    for (const keys of inBatches(notes)) {
      await db.deleteFrom("key_values").where("key", "in", keys).execute();
    }
  }
  await files?.tidy();
}

/** True once the thread has no rows left. */
async function deleteStep(
  db: Database,
  thread: number,
  { atLeastOne }: { atLeastOne: boolean },
): Promise<boolean> {
  let bytesLeft = STEP_BYTES;
  for (const [table, column] of BULKY) {
    const rows = await db
      .selectFrom(table)
      .select([sql.ref(column).as("key"), sql<number>`length(body)`.as("bytes")])
      .where("thread_id", "=", thread)
      .limit(STEP_ROWS)
      .execute();
    const keys: unknown[] = [];
    for (const { key, bytes } of rows) {
      if (bytes > bytesLeft && !(atLeastOne && bytesLeft === STEP_BYTES)) break;
      bytesLeft -= bytes;
      keys.push(key);
    }
    const deletion = db.deleteFrom(table).where("thread_id", "=", thread);
    if (keys.length > 0) await deletion.where(sql.ref(column), "in", keys).execute();
    if (keys.length < rows.length || rows.length === STEP_ROWS) return false;
  }
  return true;
}
