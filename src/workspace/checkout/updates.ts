/**
 * Taking in other people's commits moves a thread's base. The move is written in the message of the
 * checkpoint that holds the merged files, so the two are stored, logged and lost together.
 */
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Conflict } from "../../team/branch.ts";
import type { History } from "../checkpoints/history.ts";
import { remove, unlessMissing } from "../files/disk.ts";
import { forgetExtras } from "./extras.ts";
import type { Remote } from "./remote.ts";
import type { Start } from "./start.ts";

export interface Update {
  /** Its checkpoint. */
  id: string;
  /** The newest commit of the base branch that the files hold. */
  base: string;
  /** The checkpoint is a copy of this commit, kept for later merges, as a force-push can take it away. */
  copyOf?: { branch: string; commit: string };
  /** The thread's branch did not have `base` yet. */
  isAhead?: boolean;
  conflicts?: Conflict[];
  /** The merge changed a manifest or a lock file. */
  changesManifests?: boolean;
  /** The branch whose pull request has been merged. Later work goes to another. */
  ended?: string;
}

const MARK = "update ";

/** Those that led to the checkpoint, oldest first. */
export async function updatesOf(history: History, checkpoint: string): Promise<Update[]> {
  return (await history.log(checkpoint))
    .filter(({ message }) => message.startsWith(MARK))
    .map(({ id, message }): Update => ({ ...JSON.parse(message.slice(MARK.length)), id }))
    .reverse();
}

export function addUpdate(
  history: History,
  tree: string,
  parent: string,
  update: Omit<Update, "id">,
): Promise<string> {
  return history.add(tree, parent, MARK + JSON.stringify(update));
}

/** What the work is measured against after the updates. */
export async function startAfter(
  { history, first, updates }: { history: History; first: Start; updates: Update[] },
  remote: Remote | undefined,
  signal: AbortSignal,
): Promise<Start> {
  const commit = updates.at(-1)?.base;
  if (!commit) return first;
  const base = { ...first.base, commit };
  await remote?.fetchHistory(base, signal);
  return { ...first, base, checkpoint: await history.begin(`${commit}^{tree}`) };
}

/** The first checkpoint of an untouched worktree, in a thread whose base may have moved by `checkpoint`. */
export async function untouchedAt(
  history: History,
  first: Start,
  checkpoint: string,
  remote: Remote | undefined,
  signal: AbortSignal,
): Promise<string | undefined> {
  await history.recover(checkpoint, signal);
  const updates = await updatesOf(history, checkpoint);
  if (updates.length === 0) return undefined;
  const start = await startAfter({ history, first, updates }, remote, signal);
  const conflicts = updates.flatMap((update) => update.conflicts ?? []);
  const update = { base: start.base?.commit ?? "", conflicts };
  return addUpdate(history, await history.git.treeOf(start.checkpoint), first.checkpoint, update);
}

/** Drops what this machine fetched or installed for the files in `root` before the updates. */
export async function dropOutdated(
  { git }: History,
  root: string,
  updates: Update[],
): Promise<void> {
  const newest = updates.at(-1);
  if (!newest) return;
  const mark = join(git.directory, "last-update");
  const seen = await unlessMissing(readFile(mark, "utf8"));
  if (seen === newest.id) return;
  const unseen = updates.slice(updates.findIndex(({ id }) => id === seen) + 1);
  if (unseen.some(({ changesManifests }) => changesManifests)) await remove(root);
  await forgetExtras(git);
  await writeFile(mark, newest.id);
}
