import { sql } from "kysely";
import type { Gist, Thread } from "../ports/store.ts";
import type { Database } from "./schema.ts";

const MESSAGES_READ = 20;
const BYTES_READ = 2000;

/** Reads no event's body, so the cost follows neither the logs' length nor the number of other threads. */
export async function gistsOf(db: Database, threads: Thread[]): Promise<Gist[]> {
  const gists: Gist[] = [];
  for (const thread of threads) {
    // The inbox keeps the ids of people's messages, and a text's `owner` is its message's id.
    const { rows } = await sql<{ length: number | null; start: Buffer | null }>`
      select (select max(seq) from events where thread_id = ${thread.id}) as length,
        (select substr(body, 1, ${sql.lit(BYTES_READ)}) from texts
          where owner = heard.key and thread_id + 0 = ${thread.id} and key not like 'quoted/%'
          limit 1) as start
      from (select key from inbox where thread_id = ${thread.id}
        order by id limit ${sql.lit(MESSAGES_READ)}) as heard`.execute(db);
    const words = rows.flatMap(({ start }) => start?.toString() ?? []);
    gists.push({ thread, length: rows[0]?.length ?? 0, words });
  }
  return gists;
}
