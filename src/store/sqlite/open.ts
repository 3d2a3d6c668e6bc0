import { existsSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { Kysely, sql } from "kysely";
import { LRUCache } from "lru-cache";
import { StoreError } from "../../ports/store.ts";
import { describeError, isDiskFull } from "../../team/util/errors.ts";
import { type Engine, type StoreFiles, transact } from "../engine.ts";
import { type OpenedStore, storeOn } from "../opened.ts";
import { checkFormat, type Database, migrate, type Tables } from "../schema.ts";
import { makeDataFolder } from "./data-folder.ts";
import { TroupeSqliteDialect } from "./dialect.ts";
import { PageWiper } from "./page-wiper.ts";
import { DiskReserve } from "./reserve.ts";
import { tryHold } from "./serve-lock.ts";
import { SQLITE_STEPS } from "./steps.ts";
import { openWalSync, type WalSync } from "./wal-sync.ts";

const MOST_SHARED_NUMBERS = 20_000;
const BUSY_TIMEOUT_MS = 15_000;
/** Each table and index takes a page even when empty, and each commit writes whole pages. */
const PAGE_BYTES = 1024;

interface OnDisk {
  folder: string;
  wal: WalSync;
  reserve: DiskReserve;
  wiper: PageWiper;
}

export function databaseFile(folder: string): string {
  return join(folder, "troupe.db");
}

/** With no folder, the store lives in memory. */
export async function openSqliteStore(folder?: string): Promise<OpenedStore> {
  return storeOn(await openSqlite(folder));
}

export async function openSqlite(folder: string | undefined): Promise<Engine> {
  const file = folder === undefined ? ":memory:" : databaseFile(folder);
  const reserve = folder === undefined ? undefined : new DiskReserve(folder);
  let database: Sqlite.Database | undefined;
  let wiper: PageWiper | undefined;
  try {
    if (folder !== undefined) makeDataFolder(folder);
    await reserve?.makeRoom();
    checkFormat(peekAtFormat(file));
    database = new Sqlite(file, { timeout: BUSY_TIMEOUT_MS });
    wiper = reserve && new PageWiper(database);
    // Has no effect on a database that exists.
    database.pragma(`page_size = ${PAGE_BYTES}`);
    if (database.pragma("journal_mode = WAL", { simple: true }) !== "wal" && !database.memory) {
      throw new Error("its file system does not support a write-ahead log");
    }
    // Commits stay in order without waiting for the disk. Those that must be on it ask `durable`.
    database.pragma("synchronous = NORMAL");
    database.pragma("secure_delete = ON");
    const db = new Kysely<Tables>({ dialect: new TroupeSqliteDialect(database) });
    await transact(db, (transaction) => migrate(transaction, SQLITE_STEPS));
    await reserve?.refill();
    if (folder === undefined || !reserve || !wiper) return engineOn(db, undefined);
    return engineOn(db, { folder, reserve, wiper, wal: await openWalSync(file) });
  } catch (error) {
    database?.close();
    wiper?.close();
    // SQLite calls it an I/O error when the index of its log cannot grow.
    const isFull =
      isDiskFull(error) || (error as { code?: string }).code === "SQLITE_IOERR_SHMSIZE";
    const why = isFull
      ? "there is no space left on device. Free a few megabytes there"
      : `${describeError(error)}. TROUPE_DATA_DIR names another folder`;
    throw new StoreError(`The database ${file} cannot be opened: ${why}.`, { cause: error });
  }
}

/** Read-only, because even closing a writable connection would move a newer Troupe's log into its file. */
function peekAtFormat(file: string): number {
  if (!existsSync(file)) return 0;
  let reader: Sqlite.Database | undefined;
  try {
    reader = new Sqlite(file, { readonly: true, timeout: BUSY_TIMEOUT_MS });
    return Number(reader.prepare("select version from format").pluck().get() ?? 0);
  } catch {
    // It is new, or has a fault that the writable open will report.
    return 0;
  } finally {
    reader?.close();
  }
}

function filesOf(db: Database, { reserve, wiper }: OnDisk): StoreFiles {
  return {
    makeRoom: () => reserve.makeRoom(),
    wipe: () => reserve.makeRoom().then(() => wiper.wipe(db)),
    async tidy() {
      await wiper.emptyLog(db);
      await reserve.refill();
    },
  };
}

function engineOn(db: Database, disk: OnDisk | undefined): Engine {
  // Only one process serves a SQLite store, so these need not be in the database.
  const numbers = new LRUCache<string, number>({ max: MOST_SHARED_NUMBERS });
  return {
    name: "sqlite",
    db,
    files: disk && filesOf(db, disk),
    // A transaction already has the whole database to itself.
    async lock() {},
    tryHold: async (name) => (disk ? tryHold(disk.folder, name) : async () => {}),
    durable: async () => disk?.wal.sync(),
    async adjust(key, change) {
      const value = change(numbers.get(key) ?? 0);
      if (value === 0) numbers.delete(key);
      else numbers.set(key, value);
      return value;
    },
    async revision() {
      // The first counts this connection's writes, and the second moves with everyone else's.
      const { rows } = await sql<{ revision: string }>`select
        total_changes() || '.' || data_version as revision from pragma_data_version`.execute(db);
      return rows[0]?.revision ?? "";
    },
    async close() {
      await disk?.wal.close();
      await db.destroy();
      disk?.wiper.close();
    },
  };
}
