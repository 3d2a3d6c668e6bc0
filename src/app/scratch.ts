import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Store } from "../ports/store.ts";

/** A store in memory and a folder for workspaces, for threads that end with their program. */
export async function openScratch(): Promise<{
  store: Store;
  folder: string;
  discard(): Promise<void>;
}> {
  const { openSqliteStore } = await import("../store/sqlite/open.ts");
  const store = await openSqliteStore();
  const folder = await mkdtemp(join(tmpdir(), "troupe-"));
  return {
    store,
    folder,
    async discard() {
      await store.close();
      await rm(folder, { recursive: true, force: true });
    },
  };
}
