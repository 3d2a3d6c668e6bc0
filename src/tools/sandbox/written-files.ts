import { readdir, rmdir, unlink } from "node:fs/promises";
import { join, posix } from "node:path";
import { entryAt } from "../workspace/disk.ts";

export interface Written {
  path: string;
  bytes: number;
  isFolder: boolean;
  isNew: boolean;
}

/**
 * What has been made or changed under a folder, each folder after its contents. It goes by the time
 * of the last change, which `tar` and `cp -p` cannot set back. No link is followed.
 */
export async function writtenSince(root: string, since: number, folder = ""): Promise<Written[]> {
  const names = await readdir(join(root, folder)).catch(() => []);
  const found = names.map(async (name): Promise<Written[]> => {
    const path = posix.join(folder, name);
    const entry = await entryAt(join(root, path)).catch(() => undefined);
    if (!entry) return [];
    const isFolder = entry.isDirectory();
    const inside = isFolder ? await writtenSince(root, since, path) : [];
    const own = { path, bytes: entry.size, isFolder, isNew: entry.birthtimeMs > since };
    return entry.ctimeMs > since ? [...inside, own] : inside;
  });
  return (await Promise.all(found)).flat();
}

/** Gives the files that it removed, the largest first. A folder goes only if that leaves it empty. */
export async function removeWritten(root: string, written: Written[]): Promise<string[]> {
  const files = written.filter(({ isFolder }) => !isFolder).sort((a, b) => b.bytes - a.bytes);
  for (const { path } of files) await unlink(join(root, path));
  for (const { path, isFolder } of written) {
    if (isFolder) await rmdir(join(root, path)).catch(() => {});
  }
  return files.map(({ path }) => path);
}
