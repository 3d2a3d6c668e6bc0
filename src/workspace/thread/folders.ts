import { randomUUID } from "node:crypto";
import { readdir, readFile, rename, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { BlobStore } from "../../team/workbench.ts";
import { errorCode, remove, unlessMissing } from "../files/disk.ts";
import { folderSizeKb } from "../sandbox/usage.ts";

const MARK_FILE = "erasure-mark";

/** Holds all of a thread's workspaces: one for each repository that its runs have named. */
export function threadFolder(dataDir: string, id: string): string {
  if (!/^\w[\w.-]*$/.test(id)) throw new Error(`"${id}" cannot name a workspace's folder.`);
  return resolve(dataDir, "workspaces", id);
}

/** The store changes this whenever it erases one of the thread's attachments. */
export async function erasureMarkOf(blobs: BlobStore): Promise<string> {
  return Buffer.from((await blobs.get("erasure-mark")) ?? []).toString();
}

/** The erasure mark that a git folder was built under. */
export function markOfFolder(gitFolder: string): Promise<string | undefined> {
  return unlessMissing(readFile(join(gitFolder, MARK_FILE), "utf8"));
}

export function markFolder(gitFolder: string, mark: string): Promise<void> {
  return writeFile(join(gitFolder, MARK_FILE), mark);
}

/** This machine's copies of the threads' files, all of which can be rebuilt from the store. */
export class WorkspaceFolders {
  readonly #root: string;

  constructor(dataDir: string) {
    this.#root = resolve(dataDir, "workspaces");
  }

  /** The data folder's own, and those of further processes, which may be gone for good. */
  static async under(dataDir: string): Promise<WorkspaceFolders[]> {
    const processes = join(dataDir, "processes");
    const others = (await foldersIn(processes)).map((name) => join(processes, name));
    return [dataDir, ...others].map((folder) => new WorkspaceFolders(folder));
  }

  /** The threads' ids, and what a removal that was cut short has left. */
  list(): Promise<string[]> {
    return foldersIn(this.#root);
  }

  async largestFirst(): Promise<string[]> {
    const sized: { id: string; kb: number }[] = [];
    for (const id of await this.list())
      sized.push({ id, kb: await folderSizeKb(join(this.#root, id)) });
    return sized.sort((a, b) => b.kb - a.kb).map(({ id }) => id);
  }

  /** Whether any of the thread's copies is from before the erasure that left this mark. */
  async predates(id: string, mark: string): Promise<boolean> {
    for (const name of await foldersIn(join(this.#root, id))) {
      const home = join(this.#root, id, name);
      const forks = (await foldersIn(join(home, "forks"))).map((fork) => join(home, "forks", fork));
      for (const copy of [home, ...forks]) {
        if ((await markOfFolder(join(copy, "git"))) !== mark) return true;
      }
    }
    return false;
  }

  /** Moved aside first, so that a run which starts meanwhile finds all of it or nothing. */
  async remove(id: string): Promise<void> {
    const aside = join(this.#root, `removed-${randomUUID()}`);
    const folder = join(this.#root, id);
    // Even a new name can take room.
    await unlessMissing(rename(folder, aside)).catch((error: unknown) => {
      if (errorCode(error) !== "ENOSPC") throw error;
      return remove(folder);
    });
    await remove(aside);
  }
}

async function foldersIn(folder: string): Promise<string[]> {
  const entries = (await unlessMissing(readdir(folder, { withFileTypes: true }))) ?? [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
}
