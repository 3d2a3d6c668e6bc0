import type { Snapshot } from "../checkout/snapshot.ts";
import { updatesOf } from "../checkout/updates.ts";
import { pathFrom } from "../files/paths.ts";
import { staysOutOfPatch } from "../files/reserved-names.ts";
import { SUBMODULE_MODE } from "../git/git.ts";
import { DIVIDER, MARKER } from "../git/marked-merge.ts";

/** The files in which a merge's conflict still shows, wherever the team has moved them. */
export async function unresolvedPaths(now: Snapshot): Promise<string[]> {
  const conflicts = now.updates.flatMap((update) => update.conflicts ?? []);
  if (conflicts.length === 0) return [];
  const { git } = now.history;
  const changed = new Set(await git.changedPaths(now.start.checkpoint, now.checkpoint));
  const files = (await git.entries(now.checkpoint)).filter(
    ({ path, mode }) => changed.has(path) && mode !== SUBMODULE_MODE,
  );
  const contents = await git.blobs(files.map(({ id }) => id));
  const isUnresolved = (path: string, text: string): boolean =>
    MARKER.test(text) ||
    conflicts.some(
      (conflict) =>
        conflict.copy === path ||
        (conflict.path === path && conflict.hasOwnDivider === false && DIVIDER.test(text)),
    );
  return files
    .map(({ path }) => path)
    .filter((path, index) => isUnresolved(path, contents[index]?.toString("latin1") ?? ""));
}

/** Whether others' commits have come in since the checkpoint, so that a comparison with it would show them. */
export async function hasMergedSince(now: Snapshot, checkpoint: string): Promise<boolean> {
  const newest = now.updates.at(-1);
  if (!newest) return false;
  return (await updatesOf(now.history, checkpoint)).at(-1)?.id !== newest.id;
}

/** Undefined when the files are the base's, as after the pull request's own merge. */
export async function mergedWork(now: Snapshot): Promise<{ unresolved: string[] } | undefined> {
  const changed = await now.history.git.changedPaths(now.start.checkpoint, now.checkpoint);
  if (changed.every(staysOutOfPatch)) return undefined;
  return { unresolved: (await unresolvedPaths(now)).map((path) => pathFrom(now.start.part, path)) };
}
