import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { entryAt } from "../files/disk.ts";
import { withLock } from "../files/lock.ts";
import type { History } from "./history.ts";
import { foldersOf, isCacheName } from "./scan.ts";

const NOTE = "left-out";
/** The date that a submodule's own files are given, so that any later one is the team's. */
export const SUBMODULE_TIME = Date.UTC(2000, 0, 1);

/** Names a folder in place of its files where none of them is kept. Folders end in a slash. */
export function byFolder(paths: string[], keptFolders: Set<string>): string[] {
  const names = new Map<string, string>();
  for (const path of paths) {
    const top = [...foldersOf([path])].findLast((folder) => !keptFolders.has(folder)) ?? path;
    names.set(top, names.has(top) ? `${top}/` : path);
  }
  return [...names.values()];
}

export function covers(names: string[], path: string): boolean {
  return names.some((name) => name === path || (name.endsWith("/") && path.startsWith(name)));
}

/** It is in the blob store, so that files which were lost with a machine or a fork are still named. */
export async function notedAsLeftOut(history: History): Promise<string[]> {
  return (await history.readNote<string[]>(NOTE)) ?? [];
}

/** Notes how the list of one work tree has changed. `thread` is the same for all of its forks. */
export async function noteLeftOut(
  history: History,
  thread: string,
  before: string[],
  after: string[],
): Promise<void> {
  if (before.length + after.length === 0) return;
  await withLock(`${NOTE} ${thread}`, undefined, async () => {
    const noted = await notedAsLeftOut(history);
    const gone = new Set(before);
    const names = [...new Set([...noted.filter((name) => !gone.has(name)), ...after])].sort();
    if (names.join("\0") !== noted.join("\0")) await history.writeNote(NOTE, names);
  });
}

/** Whether anything but a cache has been written at or under the path since then. */
export async function isWrittenSince(path: string, time: number): Promise<boolean> {
  const entry = isCacheName(basename(path)) ? undefined : await entryAt(path);
  if (!entry?.isDirectory()) return entry !== undefined && entry.mtimeMs > time;
  // Tools keep their caches among the dependencies, in folders such as node_modules/.vite.
  const names = (await readdir(path).catch(() => [])).filter((name) => !name.startsWith("."));
  for (const name of names) {
    if (await isWrittenSince(join(path, name), time)) return true;
  }
  return false;
}
