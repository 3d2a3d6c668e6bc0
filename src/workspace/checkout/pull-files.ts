import type { PullHead } from "../../team/tool.ts";
import type { History } from "../checkpoints/history.ts";
import type { Source } from "./source.ts";
import { remoteOf, type Start } from "./start.ts";

/** Roles are told to read such files and follow them. */
const INSTRUCTIONS = /(^|\/)((AGENTS|CLAUDE)\.md$|\.(agents|claude)(\/|$))/i;
const NOTE = "pull";
/** The files that differ from the base's are packed in memory, and stored. */
const MOST_MB = 100;

export const FORK_ON_HOST = {
  off: "This pull request comes from a fork, so its code is not run with `sandbox.kind: host`. Set that to `auto` to have findings confirmed.",
};

/**
 * Gives a checkpoint with a pull request's files, but the base's instructions and skills. The commit
 * goes to the worktree's own git, since the mirror is shared with other threads.
 */
export async function loadPullFiles(
  { number, commit }: PullHead,
  {
    history,
    source,
    start,
    dataDir,
  }: { history: History; source: Source; start: Start; dataDir: string },
  signal: AbortSignal,
): Promise<string> {
  const { git } = history;
  const known = await history.readNote<string>(NOTE);
  if (known) return known;
  const remote = remoteOf(source, start, dataDir);
  if (!remote || !start.base) throw new Error("A pull request needs a repository.");
  // With the base's history here, only what the pull request adds is sent.
  await remote.fetchHistory(start.base, signal);
  await remote.fetchInto(git, `refs/pull/${number}/head`, signal);
  if (!(await git.hasCommit(commit))) await remote.fetchInto(git, commit, signal);
  const [files, baseFiles] = await Promise.all([
    git.entries(commit),
    git.entries(start.checkpoint),
  ]);
  const inBase = new Set(baseFiles.map(({ id }) => id));
  const added = await git.sized(files.filter(({ id }) => !inBase.has(id)));
  if (added.reduce((sum, { size }) => sum + size, 0) > MOST_MB * 2 ** 20) {
    throw new Error(
      `The pull request's changed files come to over ${MOST_MB} MB, which is too much to review.`,
    );
  }
  const [theirs = [], ours = []] = [files, baseFiles].map((entries) =>
    entries.filter(({ path }) => INSTRUCTIONS.test(path)),
  );
  const tree = await git.buildTree(async (index) => {
    await index.bytes(["read-tree", commit]);
    await index.stage([...theirs.map((entry) => ({ ...entry, mode: "0" })), ...ours]);
  });
  const checkpoint = await history.add(tree, start.checkpoint, `pull request ${number}`);
  await history.writeNote(NOTE, checkpoint);
  return checkpoint;
}
