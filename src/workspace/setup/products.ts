import { mkdir, readdir, readFile, rename, rm } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { isWrittenSince } from "../checkpoints/left-out.ts";
import { foldersOf } from "../checkpoints/scan.ts";
import type { WorkTree } from "../checkpoints/work-tree.ts";
import { entryAt as entryInside } from "../commands/workspace-files.ts";
import { entryAt, remove, writeJson } from "../files/disk.ts";
import type { TreeEntry } from "../git/git.ts";
import { submodulesOf } from "../git/git.ts";

/** What a set-up that Troupe worked out came to. */
export interface Outcome {
  /** The installs that worked, as one command. */
  script?: string | undefined;
  isFromModel?: boolean;
  test?: string | undefined;
  /** Why dependencies are missing. */
  failure?: string | undefined;
  /** What the installs that worked left undone. */
  caveats?: string[];
}

/** Written once a work tree is set up, so that a restart finds it so. */
export interface Receipt {
  key: string;
  products: string[];
  outcome?: Outcome;
  /** The run in which it failed. The next one tries again. */
  failedIn?: number;
}

export async function readReceipt(tree: WorkTree): Promise<Receipt | undefined> {
  if (!(await entryAt(tree.root)) || !(await entryAt(receiptOf(tree)))) return undefined;
  return JSON.parse(await readFile(receiptOf(tree), "utf8"));
}

export async function writeReceipt(tree: WorkTree, receipt: Receipt): Promise<void> {
  tree.products = receipt.products;
  await writeJson(receiptOf(tree), receipt);
}

export function removeReceipt(tree: WorkTree): Promise<void> {
  return rm(receiptOf(tree), { force: true });
}

function receiptOf(tree: WorkTree): string {
  return join(tree.git.directory, "setup.json");
}

/** What set-up made and the team has since written in. */
export async function changedProducts(tree: WorkTree): Promise<string[]> {
  const written = await entryAt(receiptOf(tree));
  if (!written) return [];
  const changed: string[] = [];
  for (const path of (await readReceipt(tree))?.products ?? []) {
    const place = join(tree.root, path);
    if (!(await isWrittenSince(place, written.mtimeMs))) continue;
    changed.push((await entryAt(place))?.isDirectory() ? `${path}/` : path);
  }
  return changed;
}

/** The topmost paths that are not the repository's. */
export async function findProducts(root: string, entries: TreeEntry[]): Promise<string[]> {
  const tracked = new Set(entries.map(({ path }) => path));
  const folders = foldersOf(tracked);
  async function visit(folder: string): Promise<string[]> {
    const inside = await readdir(join(root, folder), { withFileTypes: true });
    const found = inside.map(async (entry) => {
      const path = posix.join(folder, entry.name);
      if (folders.has(path)) return entry.isDirectory() ? visit(path) : [];
      return tracked.has(path) || entry.name.toLowerCase() === ".git" ? [] : [path];
    });
    return (await Promise.all(found)).flat();
  }
  return visit("");
}

/** Moves into `to` whatever it lacks of `from`, and removes the rest. No link is followed. */
export async function mergeInto(from: string, to: string): Promise<void> {
  const present = await entryAt(to);
  if (!present) return rename(from, to);
  if (present.isDirectory() && (await entryAt(from))?.isDirectory()) {
    for (const name of await readdir(from)) await mergeInto(join(from, name), join(to, name));
  }
  await remove(from);
}

function asideOf(tree: WorkTree): string {
  return join(dirname(tree.root), "aside");
}

/**
 * Takes out what a reset leaves as the team had it: the ignored files, and the submodules, which the
 * next command checks out afresh. An install could otherwise read a role's `.npmrc`, or pass its files
 * on to other threads.
 */
export async function setAside(tree: WorkTree, entries: TreeEntry[]): Promise<void> {
  const draft = `${asideOf(tree)}.draft`;
  const submodules = submodulesOf(entries);
  for (const path of [...(await findProducts(tree.root, entries)), ...submodules]) {
    await mkdir(dirname(join(draft, path)), { recursive: true });
    await rename(join(tree.root, path), join(draft, path));
    if (submodules.includes(path)) await mkdir(join(tree.root, path));
  }
  await mkdir(draft, { recursive: true });
  await rename(draft, asideOf(tree));
}

/** Whether a set-up is under way, or was cut short. */
export async function hasAside(tree: WorkTree): Promise<boolean> {
  return (await entryAt(asideOf(tree))) !== undefined;
}

export async function putBack(tree: WorkTree, entries: TreeEntry[]): Promise<void> {
  for (const path of submodulesOf(entries)) {
    // In a submodule the team's files win, and what the install added is kept beside them.
    const [fresh, own] = [join(tree.root, path), join(asideOf(tree), path)];
    if ((await isRealFolder(tree.root, path)) && (await isRealFolder(asideOf(tree), path))) {
      await mergeInto(fresh, own);
    }
  }
  await mergeInto(asideOf(tree), tree.root);
}

/** An install may have put a link in the way. */
async function isRealFolder(root: string, path: string): Promise<boolean> {
  const entry = (await entryAt(root)) && (await entryInside(root, join(root, path)));
  return entry?.isDirectory() ?? false;
}
