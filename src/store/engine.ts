import pRetry from "p-retry";
import type { Database } from "./schema.ts";

export type Release = () => Promise<void>;

/** What SQLite and PostgreSQL do in different ways. All else is the same SQL. */
export interface Engine {
  readonly name: "sqlite" | "postgres";
  readonly db: Database;
  /** Left out on PostgreSQL and in memory, where Troupe has no database file to look after. */
  readonly files?: StoreFiles | undefined;
  /** Takes a named lock, which is released when the transaction ends. */
  lock(transaction: Database, name: string): Promise<void>;
  /** Takes a named lock, which is also released however this process ends. Undefined when it is taken. */
  tryHold(name: string): Promise<Release | undefined>;
  /**
   * Resolves once all commits so far would survive a power cut. Await it before acknowledging a
   * commit or acting on it. A commit survives a crash of the process without it.
   */
  durable(): Promise<void>;
  /** As in Store. `change` may be called again, and only its last result counts. */
  adjust(key: string, change: (value: number) => number): Promise<number>;
  /** Differs after any process has committed a transaction. */
  revision(): Promise<string>;
  close(): Promise<void>;
}

export interface StoreFiles {
  /** Frees enough of the disk reserve for an erasure to be written. */
  makeRoom(): Promise<void>;
  /** Zeroes what deleted rows have left. False when another process kept the database busy. */
  wipe(): Promise<boolean>;
  /** Empties the write-ahead log, and refills the disk reserve. */
  tidy(): Promise<void>;
}

/** Nothing was written, and trying again may well succeed. */
export class Interrupted extends Error {}

/** Long enough for a restart or a failover. */
const RETRY_FOR_MS = 60_000;
/** Well under either database's limit on the values in one statement. */
const BATCH_ROWS = 500;

export function retryInterrupted<T>(attempt: () => Promise<T>): Promise<T> {
  let deadline: number | undefined;
  return pRetry(attempt, {
    retries: Number.POSITIVE_INFINITY,
    minTimeout: 10,
    maxTimeout: 500,
    randomize: true,
    onFailedAttempt({ error }) {
      if (!(error instanceof Interrupted)) throw error;
      // `maxRetryTime` would count the first attempt, which on a dead connection takes as long.
      deadline ??= performance.now() + RETRY_FOR_MS;
      if (performance.now() > deadline) throw error.cause;
    },
  });
}

/** Splits a list into parts that each fit one statement. */
export function* inBatches<T>(items: T[], size = BATCH_ROWS): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** A transaction that takes effect once, even across a restart of the database. `work` may run again. */
export function transact<T>(db: Database, work: (db: Database) => Promise<T>): Promise<T> {
  return retryInterrupted(() => db.transaction().execute(work));
}
