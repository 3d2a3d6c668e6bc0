import { Kysely, PostgresDialect, sql } from "kysely";
import pRetry from "p-retry";
import type pg from "pg";
import { StoreError } from "../../ports/store.ts";
import { type Engine, transact } from "../engine.ts";
import { type OpenedStore, storeOn } from "../opened.ts";
import { type Database, migrate, type Tables } from "../schema.ts";
import { explain } from "./advice.ts";
import { TroupePostgresDialect } from "./dialect.ts";
import { tryHold } from "./hold.ts";
import { nameOf, openPool } from "./pool.ts";
import { POSTGRES_STEPS } from "./steps.ts";

const CONNECTIONS = 8;
/** The server may be restarting just as this process starts. */
const RETRY_START_MS = 3000;
const MAY_BE_STARTING = /^(ECONNREFUSED|ECONNRESET|57P0[123])$/;

export async function openPostgresStore(url: string): Promise<OpenedStore> {
  const engine = await openPostgres(url);
  const sharedScheduler: OpenedStore["sharedScheduler"] = async (logger) => {
    const { SharedScheduler } = await import("./scheduler.ts");
    return new SharedScheduler(engine, url, logger);
  };
  return Object.assign(storeOn(engine), { sharedScheduler });
}

export async function openPostgres(url: string): Promise<Engine> {
  const pool = openPool(url, CONNECTIONS);
  try {
    await pRetry(() => setUp(pool), {
      retries: Number.POSITIVE_INFINITY,
      maxRetryTime: RETRY_START_MS,
      minTimeout: 250,
      factor: 1,
      shouldRetry: ({ error }) => MAY_BE_STARTING.test((error as NodeJS.ErrnoException).code ?? ""),
    });
  } catch (error) {
    await pool.end();
    // No cause, since the error for a malformed address may quote it.
    throw new StoreError(
      `The PostgreSQL database at ${nameOf(url)} cannot be opened: ${explain(error)}`,
    );
  }
  return engineOn(pool, url);
}

/** On Kysely's own driver, since ours needs a table that may not be there yet. */
async function setUp(pool: pg.Pool): Promise<void> {
  const plain = new Kysely<Tables>({ dialect: new PostgresDialect({ pool }) });
  const transaction = plain.transaction().setIsolationLevel("read committed");
  await transaction.execute(async (db) => {
    await sql`set local idle_in_transaction_session_timeout = '10s'`.execute(db);
    const { rows } = await sql<{ server_encoding: string }>`show server_encoding`.execute(db);
    const encoding = rows[0]?.server_encoding;
    if (encoding !== "UTF8") throw new Error(`its encoding is ${encoding}, and must be UTF8`);
    await lock(db, "format");
    await migrate(db, POSTGRES_STEPS);
  });
}

async function lock(transaction: Database, name: string): Promise<void> {
  const key = `troupe:${name}`;
  await sql`select pg_advisory_xact_lock(hashtextextended(${key}, 0))`.execute(transaction);
}

function engineOn(pool: pg.Pool, url: string): Engine {
  const db = new Kysely<Tables>({ dialect: new TroupePostgresDialect(pool) });
  return {
    name: "postgres",
    db,
    lock,
    tryHold: (name) => tryHold(url, name),
    // A commit has waited for the disk already.
    async durable() {},
    adjust: (key, change) => transact(db, (transaction) => adjust(transaction, key, change)),
    async revision() {
      const commits = sql<{ sum: number | null }>`select sum(count) from receipts`;
      return String((await commits.execute(db)).rows[0]?.sum);
    },
    async close() {
      if (!pool.ending) await pool.end();
    },
  };
}

async function adjust(db: Database, key: string, change: (n: number) => number): Promise<number> {
  const { rows } = await sql<{ value: number }>`
    insert into numbers (key, value) values (${key}, 0)
    on conflict (key) do update set at = now() returning value`.execute(db);
  const value = change(rows[0]?.value ?? 0);
  // The table does not survive a crash, so its commits need not wait for the disk.
  await sql`update numbers set value = ${value} where key = ${key}
    returning set_config('synchronous_commit', 'off', true)`.execute(db);
  return value;
}
