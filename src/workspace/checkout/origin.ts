import type { WorkbenchRequest } from "../../team/workbench.ts";
import { loadPullFiles } from "./pull-files.ts";
import { reaching } from "./remote.ts";
import type { Snapshot } from "./snapshot.ts";
import type { Source } from "./source.ts";
import { loadStart, remoteOf } from "./start.ts";
import { startAfter, untouchedAt, updatesOf } from "./updates.ts";

export type Origin = Pick<Snapshot, "start" | "firstBase" | "updates">;

/** Brings git's objects for a workspace into place, and gives where it began and its checkpoint, if it has one. */
export async function loadOrigin(
  source: Source,
  context: Parameters<typeof loadStart>[1],
  { checkpoint, pull, forkOf }: Pick<WorkbenchRequest, "checkpoint" | "pull" | "forkOf">,
): Promise<{ origin: Origin; checkpoint: string | undefined }> {
  const { history, dataDir, signal, waitOut } = context;
  const first = await loadStart(source, context);
  if (pull) {
    checkpoint ??= await reaching(source, waitOut, signal, () =>
      loadPullFiles(pull, { history, source, start: first, dataDir }, signal),
    );
  }
  const remote = remoteOf(source, first, dataDir);
  if (forkOf && source.kind === "repo")
    checkpoint ??= await untouchedAt(history, first, forkOf, remote, signal);
  if (checkpoint !== undefined) {
    await history.recover(checkpoint, signal);
    checkpoint = await history.withAttachments(checkpoint);
  }
  const updates = checkpoint && source.kind === "repo" ? await updatesOf(history, checkpoint) : [];
  const start = await startAfter({ history, first, updates }, remote, signal);
  return { origin: { start, firstBase: first.base?.commit, updates }, checkpoint };
}
