import { chmod, readdir, rmdir, unlink } from "node:fs/promises";
import { join, posix } from "node:path";
import { entryAt } from "../files/disk.ts";

interface Written {
  path: string;
  bytes: number;
  isFolder: boolean;
  isNew: boolean;
}

const REMOVED_AT_ONCE = 200;

/**
 * What has been made or changed under a folder, each folder after its contents. It goes by the time
 * of the last change, which `tar` and `cp -p` cannot set back. No link is followed. `unlock` gives
 * folders their permissions back, and is for when no command can swap one for a link.
 */
export function writtenSince(
  root: string,
  since: number,
  { unlock = false } = {},
): Promise<Written[]> {
  async function visit(path: string): Promise<Written[]> {
    const place = join(root, path);
    const entry = await entryAt(place).catch(() => undefined);
    if (!entry) return [];
    const { mode, size: bytes, ctimeMs, birthtimeMs } = entry;
    const isFolder = entry.isDirectory();
    if (unlock && isFolder && (mode & 0o700) !== 0o700) await chmod(place, mode | 0o700);
    const names = isFolder ? await readdir(place).catch(() => []) : [];
    const found = (await Promise.all(names.map((name) => visit(posix.join(path, name))))).flat();
    if (path && ctimeMs > since) found.push({ path, bytes, isFolder, isNew: birthtimeMs > since });
    return found;
  }
  return visit("");
}

/** Gives the files that it removed, the largest first. A folder goes only if that leaves it empty. */
export async function removeWritten(root: string, written: Written[]): Promise<string[]> {
  const files = written.filter(({ isFolder }) => !isFolder).sort((a, b) => b.bytes - a.bytes);
  for (let start = 0; start < files.length; start += REMOVED_AT_ONCE) {
    const batch = files.slice(start, start + REMOVED_AT_ONCE);
    await Promise.all(batch.map(({ path }) => unlink(join(root, path))));
  }
  for (const { path, isFolder } of written) {
    if (isFolder) await rmdir(join(root, path)).catch(() => {});
  }
  return files.map(({ path }) => path);
}
