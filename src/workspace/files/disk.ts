import { createHash, randomUUID } from "node:crypto";
import type { Stats } from "node:fs";
import { chmod, lstat, mkdir, readdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error ? (error as NodeJS.ErrnoException).code : undefined;
}

/** A short name for a folder or a key. */
export function digest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);
}

/** What lies at the path itself: a link is not followed. */
export async function entryAt(path: string): Promise<Stats | undefined> {
  try {
    return await lstat(path);
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** Takes back the permissions that a command removed, as Go does from its module cache. */
export async function regainAccess(path: string): Promise<void> {
  const entry = await entryAt(path);
  if (!entry?.isFile() && !entry?.isDirectory()) return;
  const needed = entry.isDirectory() ? 0o700 : 0o600;
  if ((entry.mode & needed) !== needed) await chmod(path, entry.mode | needed);
  if (entry.isFile()) return;
  for (const name of await readdir(path)) await regainAccess(join(path, name));
}

export async function remove(path: string): Promise<void> {
  try {
    await rm(path, { recursive: true, force: true });
  } catch {
    await regainAccess(path);
    await rm(path, { recursive: true, force: true });
  }
}

/** Makes a folder appear whole or not at all. Of two processes that race, the first wins. */
export async function createWhole(
  path: string,
  fill: (draft: string) => Promise<void>,
): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${randomUUID()}.draft`;
  try {
    await mkdir(draft);
    await fill(draft);
    await rename(draft, path);
  } catch (error) {
    if (!(await entryAt(path))) throw error;
  } finally {
    await remove(draft);
  }
}

/** A crash leaves the old content or the new, never a part. */
export async function writeJson(path: string, value: unknown): Promise<void> {
  await writeFile(`${path}.draft`, JSON.stringify(value));
  await rename(`${path}.draft`, path);
}

export function unlessMissing<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error: unknown) => {
    if (errorCode(error) !== "ENOENT") throw error;
    return undefined;
  });
}

/** Removes all but the entries that were changed last. Those that `createWhole` is filling stay. */
export async function keepNewest(folder: string, count: number): Promise<void> {
  const entries: { path: string; time: number }[] = [];
  for (const name of await readdir(folder)) {
    const path = join(folder, name);
    if (!name.endsWith(".draft")) entries.push({ path, time: (await entryAt(path))?.mtimeMs ?? 0 });
  }
  for (const { path } of entries.sort((a, b) => b.time - a.time).slice(count)) await remove(path);
}
