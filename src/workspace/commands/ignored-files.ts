import type { Stats } from "node:fs";
import { cp, mkdtemp, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { covers } from "../checkpoints/left-out.ts";
import { foldersOf, scan } from "../checkpoints/scan.ts";
import { MB } from "../checkpoints/size-limit.ts";
import { entryAt, regainAccess, remove } from "../files/disk.ts";
import { resolveInside } from "../files/paths.ts";
import type { Workspace } from "./port.ts";

const MOST_COPIED_MB = 100;
const EXACTLY = { preserveTimestamps: true, verbatimSymlinks: true };

/**
 * Runs `work`, and then undoes what it did to the files that no checkpoint holds. Caches, folders of
 * dependencies that were already there, and files too large to copy stay as it left them.
 */
export async function keepingIgnoredFiles<T>(
  { root, tree }: Workspace,
  work: () => Promise<T>,
): Promise<T> {
  const tracked = new Set(await tree.tracked());
  const untracked = async (): Promise<string[]> => {
    const { files, skipped } = await scan(root, tracked, new Set([".git"]));
    return [...files, ...skipped].filter((path) => !tracked.has(path));
  };
  const placeOf = (path: string): Promise<string> =>
    resolveInside({ root, cwd: root }, path, "keep");
  const before = new Set(await untracked());
  const startedAt = Date.now();
  const copies = await mkdtemp(join(root, "..", "ignored-"));
  try {
    const copied = await smallestFiles(root, [...before]);
    for (const [path] of copied) await cp(join(root, path), join(copies, path), EXACTLY);
    const value = await work();
    const after = await untracked().catch(() => regainAccess(root).then(untracked));
    // A folder may be listed whole at one time, and file by file at the other.
    const whole = [...before].filter((path) => path.endsWith("/"));
    const folders = foldersOf(before);
    const made = after.filter(
      (path) => !before.has(path) && !covers(whole, path) && !folders.has(path.replace(/\/$/, "")),
    );
    for (const path of made) await remove(join(root, path));
    for (const folder of [...foldersOf(made)].sort((a, b) => b.length - a.length)) {
      const isNew = ((await entryAt(join(root, folder)))?.birthtimeMs ?? 0) >= startedAt;
      if (isNew) await rmdir(join(root, folder)).catch(() => {});
    }
    for (const [path, was] of copied) {
      const place = await placeOf(path);
      if ((await entryAt(place))?.ctimeMs === was.ctimeMs) continue;
      await remove(place);
      await cp(join(copies, path), place, EXACTLY);
    }
    return value;
  } finally {
    await remove(copies);
  }
}

async function smallestFiles(root: string, paths: string[]): Promise<[string, Stats][]> {
  const files: [string, Stats][] = [];
  for (const path of paths.filter((each) => !/(^|\/)\.git$/i.test(each))) {
    const entry = await entryAt(join(root, path));
    if (entry?.isFile() || entry?.isSymbolicLink()) files.push([path, entry]);
  }
  let total = 0;
  return files
    .sort(([, a], [, b]) => a.size - b.size)
    .filter(([, { size }]) => {
      total += size;
      return total <= MOST_COPIED_MB * MB;
    });
}
