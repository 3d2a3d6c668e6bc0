/** What a thread has pushed, and what its files and its branch have in common. */
import { belongsToTests } from "../../code/test-files.ts";
import type { Branch } from "../../team/branch.ts";
import type { Snapshot } from "../checkout/snapshot.ts";
import { updatesOf } from "../checkout/updates.ts";
import { pathFrom } from "../files/paths.ts";
import { staysOutOfPatch } from "../files/reserved-names.ts";
import type { Git } from "../git/git.ts";
import { mergeWithMarks } from "../git/marked-merge.ts";
import { deliveredTree } from "./hand-over.ts";

/** Noted before it is made and again after, so that a crash between the two can be told apart. */
export interface Push {
  branch: string;
  commit: string;
  /** The branch's commit before it. */
  onto?: string | undefined;
  /** The merge of the base that went with it. */
  merge?: string | undefined;
  checkpoint: string;
  pushed: boolean;
}

/** The files as they last went to the branch or came from it. */
export interface Shared {
  checkpoint: string;
  tree: string;
  commit: string;
  /** The base has been merged into the files since, and not into the branch. */
  lacksBase: boolean;
}

export const PUSHES = "publications";

export async function pushesOf({ history }: Snapshot): Promise<Push[]> {
  return (await history.readNote<Push[]>(PUSHES)) ?? [];
}

/** False too when either commit is not on this machine. */
export async function isAncestor(git: Git, older: string, newer: string): Promise<boolean> {
  return older === newer || (await mergeBaseOf(git, older, newer)) === older;
}

export async function mergeBaseOf(git: Git, a: string, b: string): Promise<string | undefined> {
  return (await git.text(["merge-base", a, b], { accept: [1, 128] })) || undefined;
}

/** The branch that these files last went to. It has ended once they have taken in its merge. */
export async function lastBranch(
  now: Snapshot,
): Promise<{ name: string; hasEnded: boolean } | undefined> {
  const pushes = await pushesOf(now);
  if (pushes.length === 0) return undefined;
  const lineage = new Set((await now.history.log(now.checkpoint)).map(({ id }) => id));
  const name = pushes.findLast(({ checkpoint }) => lineage.has(checkpoint))?.branch;
  return name ? { name, hasEnded: now.updates.some(({ ended }) => ended === name) } : undefined;
}

/** `head` is the branch's newest commit. A merged pull request lacks what was pushed on top of that. */
export async function lastShared(
  now: Snapshot,
  branch: string,
  head: string | undefined,
  isMerged = false,
): Promise<Shared | undefined> {
  const { git } = now.history;
  const pushes = (await pushesOf(now)).filter(
    (push) => push.branch === branch && !(isMerged && push.onto === head),
  );
  let lacksBase: boolean | undefined;
  for (const { id } of await now.history.log(now.checkpoint)) {
    const found = { checkpoint: id, lacksBase: lacksBase ?? false };
    for (const { commit, pushed } of pushes.filter((push) => push.checkpoint === id).reverse()) {
      if (pushed || (head && (await isAncestor(git, commit, head))))
        return { ...found, commit, tree: await deliveredTree(git, id) };
    }
    const update = now.updates.find((each) => each.id === id);
    if (update?.copyOf?.branch === branch)
      return { ...found, commit: update.copyOf.commit, tree: await git.treeOf(id) };
    lacksBase ??= update?.isAhead;
  }
  return undefined;
}

/** The commit of the base branch that the shared files hold. */
export async function baseOf(now: Snapshot, { checkpoint }: Shared): Promise<string> {
  return (await updatesOf(now.history, checkpoint)).at(-1)?.base ?? now.firstBase ?? "";
}

/** The trees between which the team's unpushed work lies, with nothing in it that was only merged in. */
async function unpushedWork(now: Snapshot, shared: Shared): Promise<[string, string]> {
  const { git } = now.history;
  const to = await deliveredTree(git, now.checkpoint);
  if (!shared.lacksBase) return [shared.tree, to];
  const base = await baseOf(now, shared);
  const sides = { base, ours: shared.tree, theirs: now.start.checkpoint, name: "the base" };
  return [(await mergeWithMarks(git, sides)).tree, to];
}

export async function describeBranch(
  now: Snapshot,
  lostChecks: (from: string, to: string) => Promise<string[]>,
): Promise<Branch | undefined> {
  const { git } = now.history;
  const branch = await lastBranch(now);
  const shared = branch && !branch.hasEnded && (await lastShared(now, branch.name, undefined));
  if (!shared) return undefined;
  const paths = async (from: string, to: string): Promise<string[]> =>
    (await git.changedPaths(from, to)).filter((path) => !staysOutOfPatch(path));
  const copies = now.updates.flatMap(({ conflicts = [] }) => conflicts.map(({ copy }) => copy));
  const work = await unpushedWork(now, shared);
  const changed = await paths(...work);
  const tests = changed.filter((path) => belongsToTests(pathFrom(now.start.part, path)));
  const arrived = (await pushesOf(now)).filter(({ pushed }) => pushed);
  return {
    name: branch.name,
    ours: arrived.flatMap(({ commit, merge }) => [merge ?? [], commit].flat()),
    files: await paths(await baseOf(now, shared), shared.tree),
    changed: changed.filter((path) => !copies.includes(path)),
    tests,
    weakened: tests.length > 0 ? await lostChecks(...work) : [],
    hasUnpushed: changed.length > 0 || shared.lacksBase,
  };
}
