import { existsSync } from "node:fs";
import type { Settings } from "../config/settings.ts";
import type { OpenedStore } from "../store/opened.ts";
import { DiskReserve } from "../store/sqlite/reserve.ts";
import { WorkspaceFolders } from "../workspace/thread/folders.ts";

/** PostgreSQL when the settings name it, else SQLite in the data folder. Only its own driver is loaded. */
export async function openStore({
  dataDir,
  databaseUrl,
}: Pick<Settings, "dataDir" | "databaseUrl">): Promise<OpenedStore> {
  if (databaseUrl === undefined) {
    if (existsSync(dataDir)) await freeWorkspacesIfFull(dataDir);
    return (await import("../store/sqlite/open.ts")).openSqliteStore(dataDir);
  }
  return (await import("../store/postgres/open.ts")).openPostgresStore(databaseUrl);
}

/** Deletes workspaces when the disk is too full to open the database. A workspace is rebuilt when it is next needed. */
async function freeWorkspacesIfFull(dataDir: string): Promise<void> {
  const [reserve, folders] = [new DiskReserve(dataDir), new WorkspaceFolders(dataDir)];
  if (!(await reserve.isSpent())) return;
  for (const id of await folders.largestFirst()) {
    await folders.remove(id);
    if (!(await reserve.isSpent())) return;
  }
}

/** Where the runs are, for messages. */
export async function placeOfStore({
  dataDir,
  databaseUrl,
}: Pick<Settings, "dataDir" | "databaseUrl">): Promise<string> {
  if (databaseUrl === undefined) return dataDir;
  return (await import("../store/postgres/pool.ts")).nameOf(databaseUrl);
}
