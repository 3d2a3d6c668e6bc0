import { existsSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import Sqlite from "better-sqlite3";
import { type RawBuilder, sql } from "kysely";
import { StoreError } from "../../ports/store.ts";
import { describeError } from "../../team/util/errors.ts";
import { transact } from "../engine.ts";
import { COST_KEY } from "../ledger.ts";
import type { Database, Tables } from "../schema.ts";
import { databaseFile, openSqlite } from "../sqlite/open.ts";
import { tryLock } from "../sqlite/serve-lock.ts";
import { openPostgres } from "./open.ts";
import { nameOf } from "./pool.ts";

type Table = Exclude<keyof Tables, "format">;
type Row = Record<string, unknown>;
type Counts = Record<Table, number>;

/** Each table's primary key. The type makes sure that a new table is not forgotten. */
const KEYS: Record<Table, string[]> = {
  threads: ["id"],
  channels: ["platform", "channel"],
  inbox: ["id"],
  events: ["thread_id", "seq"],
  texts: ["thread_id", "key"],
  files: ["thread_id", "key"],
  posts: ["thread_id", "key"],
  ledger: ["platform", "day", "account"],
  costs: [...COST_KEY],
  runs: ["thread_id", "run"],
  instructions: ["id"],
  timers: ["platform", "kind", "key"],
  key_values: ["key"],
  console_channels: ["name"],
  console_people: ["id"],
  console_messages: ["id"],
  console_files: ["id"],
};
const TABLES = Object.keys(KEYS) as Table[];
/** Always the same folder, so that the copy which an interrupted move left is removed by the next. */
const SCRATCH = "moving";
const ROWS_AT_ONCE = 500;
/** A file can take many megabytes. */
const FILES_AT_ONCE = 4;

/** Copies all or nothing, and gives the number of rows in each table. The source is only read. */
export async function moveToPostgres(folder: string, url: string): Promise<Counts> {
  if (!existsSync(databaseFile(folder))) {
    throw new StoreError(
      `There is no SQLite store in ${folder}. TROUPE_DATA_DIR names its folder.`,
    );
  }
  const unlock = tryLock(folder);
  if (!unlock) {
    throw new StoreError(`Troupe is running on ${folder}, so nothing was moved. Stop it first.`);
  }
  const closers: (() => unknown)[] = [unlock];
  try {
    const target = await openPostgres(url);
    closers.push(target.close);
    // Opening a store writes to it, so a copy is opened.
    const scratch = join(folder, SCRATCH);
    const removeScratch = (): Promise<void> => rm(scratch, { recursive: true, force: true });
    await removeScratch();
    closers.push(removeScratch);
    await mkdir(scratch, { mode: 0o700 });
    await snapshot(databaseFile(folder), databaseFile(scratch));
    const source = await openSqlite(scratch);
    closers.push(source.close);
    return await transact(target.db, (db) => copyAll(source.db, db));
  } catch (error) {
    const reason = describeError(error).replace(databaseFile(SCRATCH), databaseFile(""));
    throw new StoreError(`Nothing was moved to ${nameOf(url)}. ${reason}`);
  } finally {
    for (const close of closers.toReversed()) await close();
  }
}

async function snapshot(file: string, copy: string): Promise<void> {
  const source = new Sqlite(file, { readonly: true });
  try {
    await source.backup(copy);
  } finally {
    source.close();
  }
}

async function copyAll(source: Database, target: Database): Promise<Counts> {
  await sql`set local idle_in_transaction_session_timeout = '10min'`.execute(target);
  await refuseUnlessEmpty(target);
  const counts = {} as Counts;
  for (const table of TABLES) counts[table] = await copyTable(source, target, table);
  // New ids must also skip those of deleted rows, which old buttons and keys still name.
  const { rows } = await sql<{ name: string; seq: number }>`
    select name, seq from sqlite_sequence where seq > 0`.execute(source);
  for (const { name, seq } of rows) {
    await sql`select setval(pg_get_serial_sequence(${name}, 'id'), ${seq})`.execute(target);
  }
  return counts;
}

async function refuseUnlessEmpty(target: Database): Promise<void> {
  const hasRows = async (query: RawBuilder<unknown>): Promise<boolean> =>
    (await sql`${query} limit 1`.execute(target)).rows.length > 0;
  if (await hasRows(sql`select from workers where seen > now() - interval '10 seconds'`)) {
    throw new Error("Troupe is running on that database. Stop it first.");
  }
  const names = TABLES.map((table) => sql.table(table));
  await sql`lock table ${sql.join(names)} in exclusive mode`.execute(target);
  for (const table of TABLES) {
    if (!(await hasRows(sql`select from ${sql.table(table)}`))) continue;
    throw new Error(
      `Its table ${table} is not empty. If you have moved already, just start troupe serve. ` +
        "Otherwise create a new database, and name it in TROUPE_DATABASE_URL.",
    );
  }
}

async function copyTable(source: Database, target: Database, table: Table): Promise<number> {
  const name = sql.table(table);
  const key = sql.join(KEYS[table].map((column) => sql.id(column)));
  const size = table.endsWith("files") ? FILES_AT_ONCE : ROWS_AT_ONCE;
  let last: Row | undefined;
  for (let count = 0; ; ) {
    const after = last ? sql`where (${key}) > ${tuple(last, KEYS[table])}` : sql``;
    const page = sql<Row>`select * from ${name} ${after} order by ${key} limit ${size}`;
    const { rows } = await page.execute(source);
    last = rows.at(-1);
    if (!last) return count;
    const columns = Object.keys(last);
    const list = sql.join(columns.map((column) => sql.id(column)));
    const values = sql.join(rows.map((row) => tuple(row, columns)));
    const insert = sql<Row>`insert into ${name} (${list}) values ${values} returning ${list}`;
    if (!isDeepStrictEqual((await insert.execute(target)).rows, rows)) {
      throw new Error(`Some rows of ${table} did not come back from PostgreSQL as they went in.`);
    }
    count += rows.length;
  }
}

function tuple(row: Row, columns: string[]): RawBuilder<unknown> {
  return sql`(${sql.join(columns.map((column) => row[column]))})`;
}
