import type { BlobStore } from "../team/workbench.ts";
import { transact } from "./engine.ts";
import type { Database } from "./schema.ts";

type Write = (work: (db: Database) => Promise<unknown>) => Promise<unknown>;

/** A held thread passes its own `write`, which rejects once another process has taken the thread. */
export function blobStoreOf(
  database: Database,
  id: number,
  write: Write = (work) => transact(database, work),
): BlobStore {
  return {
    async put(key, bytes) {
      const row = { thread_id: id, key, body: Buffer.from(bytes) };
      await write((db) =>
        db
          .insertInto("files")
          .values(row)
          .onConflict((conflict) =>
            conflict
              .columns(["thread_id", "key"])
              .doUpdateSet(({ ref }) => ({ body: ref("excluded.body") })),
          )
          .execute(),
      );
    },
    async get(key) {
      const query = database.selectFrom("files").select("body").where("thread_id", "=", id);
      return (await query.where("key", "=", key).executeTakeFirst())?.body;
    },
  };
}
