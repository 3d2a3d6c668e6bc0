import type { PullRequestText } from "../../team/branch.ts";
import { Unavailable } from "../../team/outage.ts";
import { describeError } from "../../team/util/errors.ts";
import { Remote } from "../checkout/remote.ts";
import type { Snapshot } from "../checkout/snapshot.ts";
import type { Git } from "../git/git.ts";
import { mergeWithMarks } from "../git/marked-merge.ts";
import { MergeConflict, mergeTrees } from "../git/merge.ts";
import { overlay } from "../git/overlay.ts";
import { GitHubClient } from "../github/client.ts";
import type { Page } from "../github/description.ts";
import { PullRequests } from "../github/pull-requests.ts";
import { deliveredTree } from "./hand-over.ts";
import { lastShared, mergeBaseOf, PUSHES, pushesOf } from "./pushes.ts";
import { wordCommit, wordPullRequest } from "./wording.ts";

interface Job {
  now: Snapshot;
  remote: Remote;
  /** The branch that the pull request is to be merged into. */
  base: string;
  /** Where the settings hold the token, for errors. */
  tokenSetting: string;
  /** Empty when the writer gave none. */
  message: string;
  signal: AbortSignal;
}

/** What a branch that does not exist yet begins with: a commit, and the files of ours that it holds. */
interface Footing {
  commit: string;
  tree: string;
}

/** A commit that is yet to be made. */
interface Draft {
  tree: string;
  parents: string[];
}

const PUSH_ATTEMPTS = 3;
const WORKFLOWS = ".github/workflows";
/** GitHub words it differently for each kind of token. */
const WORKFLOW_REFUSAL = /`?workflows?`? (scope|permission)/;
const NO_CHANGE = "There is no change to open a pull request for.";

export async function publish(
  now: Snapshot,
  request: PullRequestText & { id: string; dataDir: string; onlyAdds?: boolean },
  signal: AbortSignal,
): Promise<{ url: string; created: boolean }> {
  const { source, start } = now;
  if (source.kind !== "repo" || !start.base?.branch) {
    throw new Error(
      "A pull request needs a repository that is set up under `repos`. Use repo=NAME.",
    );
  }
  const github = GitHubClient.for(source, signal);
  if (!github || !source.settings.token) {
    throw new Error(
      `A pull request needs repos.${source.name}.token, and a repos.${source.name}.url ` +
        "such as https://github.com/acme/shop.git.",
    );
  }
  const pulls = new PullRequests(github);
  const base = start.base.branch;
  const remote = Remote.named(source, request.dataDir);
  // A push may have to walk back from the base.
  await remote.fetchHistory(start.base, signal);
  const message = request.commit ?? request.title;
  const job: Job = {
    now,
    remote,
    base,
    tokenSetting: `repos.${source.name}.token`,
    message,
    signal,
  };
  const tree = await deliveredTree(now.history.git, start.checkpoint);
  const fromBase: Footing = { commit: start.base.commit, tree };
  let footing = fromBase;

  // A pull request that was merged or closed takes no more commits, so later work gets a new branch.
  for (let number = 1; ; number++) {
    const branch = `troupe/${request.id}${number === 1 ? "" : `-${number}`}`;
    const pull = await pulls.find(branch);
    if (!pull && request.onlyAdds)
      throw new Error(
        "The pull request is no longer open, and a new one needs a person's approval.",
      );
    if (!pull || pull.open) {
      const pushed = await pushWork(job, branch, footing);
      const word = (page?: Page): Promise<Page> => wordPullRequest(now, request, pushed, page);
      if (!pull) return pulls.open({ head: branch, base, ...(await word()) });
      const describe = async (): Promise<void> => {
        // A push can take long enough for a person to edit it.
        const current = await pulls.get(pull.number);
        await pulls.describe(current, await word(current));
      };
      await describe().catch((error: unknown) => {
        signal.throwIfAborted();
        if (error instanceof Unavailable) throw error;
        const stale = `The work is in ${pull.url}, but its description is still the earlier one.`;
        throw new Error(`${stale} ${describeError(error)}`);
      });
      return { url: pull.url, created: false };
    }
    if (now.updates.some(({ ended }) => ended === branch)) {
      footing = fromBase;
      continue;
    }
    const shared = await lastShared(now, branch, pull.head, pull.merged);
    if (shared?.tree === (await deliveredTree(now.history.git, now.checkpoint)))
      return { url: pull.url, created: false };
    if (shared && pull.merged) {
      const commit = await remote.fetchBranch(base, signal);
      footing = commit ? { commit, tree: shared.tree } : footing;
    }
  }
}

/** Adds one commit, with the work since the last one, on top of whatever the branch now holds, and gives the new tip. */
async function pushWork(job: Job, branch: string, footing: Footing): Promise<string> {
  const { now, remote, signal } = job;
  const { history, checkpoint } = now;
  const { git } = history;
  const work = await deliveredTree(git, checkpoint);
  let tip = await remote.fetchBranch(branch, signal);
  let isBehind = false;
  for (let attempt = 1; ; attempt++) {
    const shared = tip ? await lastShared(now, branch, tip) : undefined;
    const onto = tip ?? footing.commit;
    const sides = { base: shared?.tree ?? footing.tree, ours: work, theirs: onto, name: branch };
    const { tree, conflicts } = await mergeWithMarks(git, sides);
    if (conflicts.length > 0) {
      throw new Error(
        `Nothing was pushed to ${branch}: someone else changed the same lines of ` +
          `${shortList(conflicts.map(({ path }) => path))} meanwhile. Ask the team to resolve the conflict.`,
      );
    }
    const merge = shared?.lacksBase ? await mergeOfBase(job, branch, onto, tree) : undefined;
    const parent = merge ?? onto;
    const isSame = tree === (await git.treeOf(parent));
    if (isSame && !merge) {
      if (!tip) throw new Error(NO_CHANGE);
      // After a crash, the push is known to have arrived only now.
      const pushes = await pushesOf(now);
      const found = pushes.findLast(({ commit, pushed }) => commit === shared?.commit && !pushed);
      if (found)
        await history.writeNote(
          PUSHES,
          pushes.map((each) => (each === found ? { ...each, pushed: true } : each)),
        );
      return tip;
    }
    const draft = isBehind
      ? await onNewestBase(job, tree, parent, tip !== undefined)
      : { tree, parents: [parent] };
    const message = await wordCommit(git, job.message, parent, tree);
    const commit = isSame && !isBehind ? parent : await commitOf(git, draft, message);
    const earlier = await pushesOf(now);
    const push = { branch, commit, onto, merge, checkpoint };
    await history.writeNote(PUSHES, [...earlier, { ...push, pushed: false }]);
    try {
      await remote.push(git, commit, branch, signal);
    } catch (error) {
      if (WORKFLOW_REFUSAL.test(describeError(error))) {
        const changed = await git.list([
          "diff",
          "--name-only",
          "-z",
          parent,
          tree,
          "--",
          WORKFLOWS,
        ]);
        if (changed.length > 0 || attempt >= PUSH_ATTEMPTS) throw needsPermission(job, changed);
        isBehind = true;
        continue;
      }
      // The branch has moved if someone pushed first, or if only the answer to our push was lost.
      const before = tip;
      tip = await remote.fetchBranch(branch, signal);
      if (tip === before || attempt >= PUSH_ATTEMPTS) throw error;
      if (tip !== commit) continue;
    }
    await history.writeNote(PUSHES, [...earlier, { ...push, pushed: true }]);
    return commit;
  }
}

function commitOf(git: Git, { tree, parents }: Draft, message: string): Promise<string> {
  const flags = parents.flatMap((each) => ["-p", each]);
  return git.text(["commit-tree", ...flags, tree], { input: `${message}\n` });
}

/**
 * A commit that merges the files' base into the branch, unless that has it. It takes from `resolved`
 * only the files that conflict, so that reviewers find the rest of the work in a commit of its own.
 */
async function mergeOfBase(
  { now, base }: Job,
  branch: string,
  tip: string,
  resolved: string,
): Promise<string | undefined> {
  const { git } = now.history;
  const theirs = now.start.base?.commit ?? tip;
  const shared = await mergeBaseOf(git, tip, theirs);
  if (!shared || shared === theirs) return undefined;
  const merged = await mergeWithMarks(git, { base: shared, ours: tip, theirs, name: base });
  const paths = new Set(merged.conflicts.flatMap(({ path, copy }) => [path, copy]));
  const tree = await overlay(git, merged.tree, resolved, (path) => paths.has(path));
  return commitOf(git, { tree, parents: [tip, theirs] }, `Merge branch '${base}' into ${branch}`);
}

/**
 * GitHub takes a workflow file that is on no other branch for a change, even when the work is only
 * behind its base. A branch that exists keeps its commits, so there the base is merged in.
 */
async function onNewestBase(
  job: Job,
  tree: string,
  parent: string,
  branchExists: boolean,
): Promise<Draft> {
  const { git } = job.now.history;
  const { base } = job;
  const newest = await job.remote.fetchBranch(base, job.signal);
  if (!newest) throw new Error(`Nothing was pushed: the branch ${base} no longer exists.`);
  const shared = branchExists ? await git.text(["merge-base", parent, newest]) : parent;
  const merged = await mergeTrees(git, shared, newest, tree).catch(
    explainConflict(
      (paths) =>
        `Nothing was pushed: the work no longer applies to ${base}, where the same lines of ${paths} ` +
        `have changed. ${base}'s workflows have changed too, so GitHub refuses an older base. ` +
        `Ask the team to merge ${base}. ${howToPermit(job)}`,
    ),
  );
  if (branchExists) return { tree: merged, parents: [parent, newest] };
  if (merged === (await git.treeOf(newest)))
    throw new Error(`${NO_CHANGE} ${base} already has it.`);
  return { tree: merged, parents: [newest] };
}

function needsPermission(job: Job, changed: string[]): Error {
  const reason =
    changed.length > 0
      ? `the work changes ${shortList(changed)}`
      : `the branch's files in ${WORKFLOWS} differ from ${job.base}'s`;
  return new Error(`GitHub refused the push, because ${reason}. ${howToPermit(job)}`);
}

function howToPermit({ tokenSetting }: Job): string {
  return (
    `To push it as it is, give ${tokenSetting} the permission "Workflows: write" ` +
    "(the `workflow` scope, for a classic token)."
  );
}

function explainConflict(explain: (paths: string) => string): (error: unknown) => never {
  return (error) => {
    throw error instanceof MergeConflict ? new Error(explain(shortList(error.paths))) : error;
  };
}

function shortList(paths: string[]): string {
  return paths.slice(0, 10).join(", ");
}
