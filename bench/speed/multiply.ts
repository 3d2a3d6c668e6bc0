import { statSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { round } from "./figures.ts";

/** Copies every row of the one thread, across 500 channels. */
export function multiply(file: string, threads: number): void {
  const database = new Sqlite(file);
  const names = (query: string) => database.prepare(query).pluck().all() as string[];
  const changed: Record<string, string> = {
    "threads.id": "n",
    "threads.uid": "lower(hex(randomblob(6)))",
    "threads.channel": "'C' || (n % 500)",
    "threads.thread": "n",
    "inbox.id": "null",
    "inbox.key": "key || n",
  };
  database.exec("pragma journal_mode = off");
  for (const table of names("select name from sqlite_master where type = 'table'")) {
    const columns = names(`select name from pragma_table_info('${table}')`);
    if (table !== "threads" && !columns.includes("thread_id")) continue;
    const values = columns.map(
      (name) => changed[`${table}.${name}`] ?? (name === "thread_id" ? "n" : name),
    );
    database.exec(`
      with recursive copies(n) as (select 2 union all select n + 1 from copies where n <= ${threads})
      insert into ${table} select ${values.join()} from copies cross join ${table}`);
  }
  database.exec("pragma journal_mode = wal");
  database.close();
  console.log(`${threads} finished threads take ${round(statSync(file).size / 1e6)} MB.`);
}
