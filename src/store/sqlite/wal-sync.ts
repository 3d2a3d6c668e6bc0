import { open, realpath } from "node:fs/promises";
import { setImmediate } from "node:timers/promises";

export interface WalSync {
  /** Resolves once all that was committed before the call is on the disk. */
  sync(): Promise<void>;
  close(): Promise<void>;
}

/**
 * Syncs SQLite's write-ahead log off the event loop, once for all who asked meanwhile. SQLite has
 * no lock on the log, which closing our descriptor would drop.
 */
export async function openWalSync(databaseFile: string): Promise<WalSync> {
  // SQLite keeps it beside the file that a link points to.
  const wal = await open(`${await realpath(databaseFile)}-wal`, "r+");
  let latest: Promise<void> = Promise.resolve();
  let next: Promise<void> | undefined;
  const begin = async (): Promise<void> => {
    // A turn's post and the next turn's call ask within moments of each other.
    await setImmediate();
    next = undefined;
    return wal.datasync();
  };
  return {
    sync() {
      // One that is under way may have begun before the caller's commit.
      next ??= latest.then(begin, begin);
      latest = next;
      return next;
    },
    async close() {
      await latest.catch(() => {});
      await wal.close();
    },
  };
}
