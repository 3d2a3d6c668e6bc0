import { realpath } from "node:fs/promises";
import { join } from "node:path";
import type { History } from "../checkpoints/history.ts";
import { findExcess } from "../checkpoints/size-limit.ts";
import { entryAt } from "../files/disk.ts";
import { type Git, nulSeparated, SUBMODULE_MODE } from "../git/git.ts";
import { findPointers, holdsContentOf } from "./lfs-pointers.ts";
import { type LocalCheckout, surveyCheckout, surveyFolder } from "./local-folder.ts";

interface Job {
  history: History;
  /** Troupe's data and settings. */
  ownPaths: string[];
  signal: AbortSignal;
}

interface Copy {
  tree: string;
  /** What stays out though git does not ignore it. */
  leftOut: string[];
}

export async function requireFolder(path: string): Promise<string> {
  const folder = await realpath(path).catch(() => path);
  if ((await entryAt(folder))?.isDirectory()) return folder;
  throw new Error(`${path} is not a folder. Give --repo a folder, or a name under \`repos\`.`);
}

/** The checkout's files as they are now, byte for byte. The thread's git must have `commit`. */
export async function copyCheckout(
  checkout: LocalCheckout,
  commit: string,
  { history, ownPaths, signal }: Job,
): Promise<Copy> {
  const { root } = checkout;
  const { committed, files, untracked, leftOut } = await surveyCheckout(checkout, commit, ownPaths);
  const tree = await history.git.buildTree(async (git) => {
    await git.bytes(["read-tree", commit]);
    const gone = committed.filter(({ mode, path }) => mode !== SUBMODULE_MODE && !files.has(path));
    await git.stage(gone.map((entry) => ({ ...entry, mode: "0" })));
    const flags = ["--name-only", "-z", "--no-renames", "--ignore-submodules=all"];
    const edited = new Set(await git.list(["diff", ...flags], { signal }));
    // A file that Git LFS has checked out is no change.
    for (const pointer of edited.size > 0 ? await findPointers(git, committed) : []) {
      if (await holdsContentOf(join(root, pointer.path), pointer)) edited.delete(pointer.path);
    }
    await add(git, root, [...edited, ...untracked], signal);
  }, root);
  return { tree, leftOut };
}

/** A folder with no commit. In a checkout it keeps its place, since `git apply` counts from the root. */
export async function copyPlainFolder(
  folder: string,
  checkout: LocalCheckout | undefined,
  { history, ownPaths, signal }: Job,
): Promise<Copy> {
  const { untracked, leftOut } = await surveyFolder(folder, checkout, ownPaths);
  const tree = await history.git.buildTree((git) => add(git, folder, untracked, signal), folder);
  const part = checkout?.part;
  if (!part) return { tree, leftOut };
  const moved = await history.git.buildTree(async (git) => {
    await git.bytes(["read-tree", "-i", `--prefix=${part}/`, tree]);
  });
  return { tree: moved, leftOut: leftOut.map((path) => `${part}/${path}`) };
}

async function add(git: Git, root: string, paths: string[], signal: AbortSignal): Promise<void> {
  const excess = await findExcess(git, root, paths);
  if (excess) throw new Error(`${excess.reason} Commit ${excess.largest}, or add to .gitignore.`);
  const input = nulSeparated(paths);
  await git.bytes(["update-index", "--add", "--replace", "-z", "--stdin"], { input, signal });
}
