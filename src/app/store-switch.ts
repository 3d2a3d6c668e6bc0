import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ConfigError } from "../config/config-error.ts";
import type { Settings } from "../config/settings.ts";
import type { Store } from "../ports/store.ts";
import { databaseFile } from "../store/sqlite/open.ts";
import { hasBeenServed } from "./same-setup.ts";
import { openStore, placeOfStore } from "./store.ts";

/** Beside a SQLite store that PostgreSQL has taken over from. It names that database. */
const MARKER = "on-postgres";

/** Refuses to start on an empty PostgreSQL before `move-store`, or on the old SQLite store after it. */
export async function checkRightStore(settings: Settings, store: Store): Promise<void> {
  const { dataDir, databaseUrl } = settings;
  const [sqlite, marker] = [databaseFile(dataDir), join(dataDir, MARKER)];
  if (databaseUrl === undefined) {
    if (!existsSync(marker)) return;
    throw new ConfigError(
      `This data folder has gone over to PostgreSQL at ${readFileSync(marker, "utf8").trim()}, so ` +
        "on its SQLite store work would be done and posted a second time. Set TROUPE_DATABASE_URL, " +
        `or with Docker add -f compose.cluster.yaml. To go back to SQLite all the same, delete ${marker}.`,
    );
  }
  if (!existsSync(sqlite)) return;
  const place = await placeOfStore(settings);
  const isNew = !(await hasThreads(store)) && !(await hasBeenServed(store));
  if (isNew && (await sqliteHasThreads(dataDir))) {
    throw new ConfigError(
      `${sqlite} has runs that PostgreSQL at ${place} lacks, and they cannot be moved once it has ` +
        "been served. Run troupe move-store first. To start without them, set TROUPE_DATA_DIR to " +
        "another folder, or move troupe.db* away.",
    );
  }
  markAsMoved(dataDir, place);
}

/** From now on `serve` refuses the SQLite store in this folder. */
export function markAsMoved(dataDir: string, place: string): void {
  writeFileSync(join(dataDir, MARKER), `${place}\n`);
}

async function hasThreads(store: Store): Promise<boolean> {
  return (await store.recentThreads(1)).length > 0;
}

async function sqliteHasThreads(dataDir: string): Promise<boolean> {
  const store = await openStore({ dataDir });
  try {
    return await hasThreads(store);
  } finally {
    await store.close();
  }
}
