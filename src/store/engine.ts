import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "./schema.ts";

/** What SQLite and PostgreSQL do in different ways. All else is the same SQL. */
export interface Engine {
  readonly name: "sqlite" | "postgres";
  readonly db: Database;
  /** Left out where the files are not ours: on PostgreSQL, and in memory. */
  readonly files?: StoreFiles | undefined;
  /** Keeps out other transactions that ask for this name, until this one ends. */
  lock(transaction: Database, name: string): Promise<void>;
  /**
   * Resolves once all commits so far would survive a power cut; a crash of the process they survive
   * anyway. To be awaited before anything is promised or done outside on the strength of a commit.
   */
  durable(): Promise<void>;
  /** As in Store. `change` may be called again, and only its last result counts. */
  adjust(key: string, change: (value: number) => number): Promise<number>;
  /** Differs after any process has committed a transaction. */
  revision(): Promise<string>;
  close(): Promise<void>;
}

export interface StoreFiles {
  /** Sees to it that an erasure can be written, even on a full disk. */
  makeRoom(): Promise<void>;
  /** Zeroes what deleted rows have left. False when another process was in the way. */
  wipe(): Promise<boolean>;
  /** Empties the write-ahead log, and takes back the room that `makeRoom` gave. */
  tidy(): Promise<void>;
}

/** Nothing was written, and trying again may well succeed. */
export class Interrupted extends Error {}

/** Long enough for a restart or a failover. */
const PATIENCE_MS = 60_000;
const FIRST_PAUSE_MS = 20;
const LONGEST_PAUSE_MS = 500;

/** Repeats an attempt for as long as it is interrupted, up to a minute. */
export async function persist<T>(attempt: () => Promise<T>): Promise<T> {
  let deadline: number | undefined;
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(LONGEST_PAUSE_MS, pause * 2)) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Interrupted)) throw error;
      deadline ??= performance.now() + PATIENCE_MS;
      if (performance.now() > deadline) throw error.cause;
    }
    await sleep(pause * (0.5 + Math.random()));
  }
}

/** A transaction that takes effect once, even across a restart of the database. `work` may run again. */
export function transact<T>(db: Database, work: (db: Database) => Promise<T>): Promise<T> {
  return persist(() => db.transaction().execute(work));
}
