import { dirname, join, resolve } from "node:path";
import { indexFiles, type RepoGraph } from "../../code/graph/index.ts";
import type { Snapshot } from "../../workspace/checkout/snapshot.ts";
import { digest } from "../../workspace/files/disk.ts";
import { withLock } from "../../workspace/files/lock.ts";
import { ATTACHMENTS_FOLDER } from "../../workspace/files/reserved-names.ts";
import type { TreeEntry } from "../../workspace/git/git.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";

/** A workspace's code at one checkpoint. Paths are from the root, not from `cwd`. */
export interface CurrentCode {
  graph: RepoGraph;
  read(blobs: string[]): Promise<Buffer[]>;
  now: Snapshot;
}

const latest = new WeakMap<ThreadWorkspace, { checkpoint: string; graph: RepoGraph }>();
/** By cache folder, so that the threads of one repository hold one copy of its facts. */
const latestByRepo = new Map<string, WeakRef<RepoGraph>>();

function isRegular({ mode, path }: TreeEntry): boolean {
  return mode.startsWith("100") && !path.includes(`${ATTACHMENTS_FOLDER}/`);
}

/**
 * Every edit and command ends in a checkpoint, so the last one is always current. Call it outside
 * the workspace's lock, which it holds only for a moment and not while it parses.
 */
export async function currentCode(
  workspace: ThreadWorkspace,
  dataDir: string,
  signal: AbortSignal,
): Promise<CurrentCode> {
  const now = await workspace.inspect(signal, async (snapshot) => snapshot);
  const { history, source, start, checkpoint } = now;
  const entries = await history.git.entries(checkpoint);
  const files = entries.filter(isRegular).map(({ path, id }) => ({ path, blob: id }));
  const original =
    checkpoint === start.checkpoint ? entries : await history.git.entries(start.checkpoint);
  const isRepo = source.kind === "repo";
  const shared = new Set(isRepo ? original.map(({ id }) => id) : []);
  const isShared = (blob: string): boolean => shared.has(blob);
  const read = (blobs: string[]): Promise<Buffer[]> => history.git.blobs(blobs, signal);
  // Only a named repository's own files go in the shared cache. Other workspaces cache in the
  // thread's folder, which is erased with the thread.
  const cacheDir = isRepo
    ? resolve(dataDir, "graphs", digest(source.settings.url))
    : join(dirname(workspace.root), "graph");
  // Threads that open the same repository together wait for one parse of it.
  const graph = await withLock(cacheDir, signal, async () => {
    const last = latest.get(workspace);
    if (last?.checkpoint === checkpoint) return last.graph;
    const mayCache = isRepo ? isShared : undefined;
    const previous = last?.graph ?? latestByRepo.get(cacheDir)?.deref();
    const fresh = await indexFiles(files, { read, cacheDir, mayCache, previous, signal });
    if (isRepo) latestByRepo.set(cacheDir, new WeakRef(fresh));
    latest.set(workspace, { checkpoint, graph: fresh });
    return fresh;
  });
  return { graph, read, now };
}
