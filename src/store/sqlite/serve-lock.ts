import { rmSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { StoreError } from "../../ports/store.ts";
import { describeError } from "../../team/util/errors.ts";
import type { Release } from "../engine.ts";
import { makeDataFolder } from "./data-folder.ts";

/** Time for a process that has just been killed to be gone. */
const WAIT_MS = 2000;

/**
 * Gives the function that unlocks the folder, or undefined when another process has it.
 * The lock is SQLite's own, so the system frees it however this process ends.
 */
export function tryLock(
  folder: string,
  waitMs = WAIT_MS,
  name = "serve.lock",
): (() => void) | undefined {
  const file = join(folder, name);
  let lock: Sqlite.Database | undefined;
  try {
    makeDataFolder(folder);
    lock = new Sqlite(file, { timeout: waitMs });
    lock.pragma("journal_mode = MEMORY");
    lock.exec("begin exclusive");
    return () => void lock?.close();
  } catch (error) {
    lock?.close();
    if (error instanceof Sqlite.SqliteError && error.code === "SQLITE_BUSY") return undefined;
    throw new StoreError(
      `${file} cannot be locked: ${describeError(error)}. Set TROUPE_DATA_DIR to another folder.`,
      { cause: error },
    );
  }
}

/** As in Engine. */
export function tryHold(dataDir: string, name: string): Release | undefined {
  const folder = join(dataDir, "locks");
  const unlock = tryLock(folder, 0, name);
  if (!unlock) return undefined;
  return async () => {
    rmSync(join(folder, name), { force: true });
    unlock();
  };
}

/** Keeps other servers out of a data folder, and gives the function that lets them in. */
export function lockForServing(folder: string, waitMs = WAIT_MS): () => void {
  const unlock = tryLock(folder, waitMs);
  if (unlock) return unlock;
  throw new StoreError(
    `Another \`troupe serve\` is already running on the data folder ${folder}. ` +
      "Stop it first, or set TROUPE_DATA_DIR to another folder. " +
      "With TROUPE_DATABASE_URL, several can share a PostgreSQL database.",
  );
}

/**
 * A folder for this process's workspaces: the data folder, or one inside it if that is taken.
 * A frozen worker's commands could otherwise change the files of the worker that took over.
 */
export function lockOwnFolder(dataDir: string): { folder: string; unlock(): void } {
  for (let number = 1; ; number++) {
    const folder = number === 1 ? dataDir : join(dataDir, "processes", String(number));
    const unlock = tryLock(folder, 0);
    if (unlock) return { folder, unlock };
  }
}
