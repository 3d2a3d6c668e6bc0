import { existsSync } from "node:fs";
import { loadSettings } from "../../app/settings.ts";
import { openStore, placeOfStore } from "../../app/store.ts";
import { markInterrupted } from "../../app/terminal-runs.ts";
import { ConfigError } from "../../config/config-error.ts";
import type { Settings } from "../../config/settings.ts";
import type { Store, Thread } from "../../ports/store.ts";
import type { OpenedStore } from "../../store/opened.ts";
import { openSqliteStore } from "../../store/sqlite/open.ts";
import { isDiskFull } from "../../team/util/errors.ts";

export interface Options {
  config?: string | undefined;
}

export async function findThread(id: number, store: Store, settings: Settings): Promise<Thread> {
  const thread = await store.thread(id);
  if (thread) return thread;
  const place = await placeOfStore(settings);
  throw new ConfigError(`There is no run ${id} in ${place}. troupe runs list shows the ids.`);
}

export async function withStore<T>(
  { config }: Options,
  work: (store: OpenedStore, settings: Settings) => Promise<T>,
): Promise<T> {
  const { settings } = loadSettings({ file: config, cwd: process.cwd(), env: process.env });
  // Looking in the wrong folder should not leave a database there.
  const isThere = settings.databaseUrl !== undefined || existsSync(settings.dataDir);
  const store = await (isThere ? openStore(settings) : openSqliteStore());
  try {
    await markInterrupted(store, settings).catch((error: unknown) => {
      // A full disk must not keep anyone from deleting runs.
      if (!isDiskFull(error)) throw error;
    });
    return await work(store, settings);
  } finally {
    await store.close();
  }
}
