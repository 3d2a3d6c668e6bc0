import { describeError } from "../../team/util/errors.ts";
import { Remote } from "../checkout/remote.ts";
import type { Snapshot } from "../checkout/snapshot.ts";
import { MergeConflict, mergeTrees } from "../git/merge.ts";
import { GitHubClient } from "../github/client.ts";
import { PullRequests } from "../github/pull-requests.ts";
import { deliveredTree } from "./hand-over.ts";

/** Noted before its push and again after, so that a crash between the two can be told apart. */
interface Publication {
  branch: string;
  commit: string;
  checkpoint: string;
  pushed: boolean;
}

interface Job {
  now: Snapshot;
  remote: Remote;
  /** The branch that the pull request is to be merged into. */
  base: string;
  /** Where the settings hold the token, for errors. */
  tokenSetting: string;
  title: string;
  signal: AbortSignal;
}

/** What a branch that does not exist yet begins with: a commit, and the checkpoint that it holds. */
interface Footing {
  commit: string;
  checkpoint: string;
}

/** A commit that is yet to be made. */
interface Draft {
  tree: string;
  parents: string[];
}

const NOTE = "publications";
const PUSH_ATTEMPTS = 3;
const MAX_TITLE_LENGTH = 250;
const WORKFLOWS = ".github/workflows";
/** GitHub words it differently for each kind of token. */
const WORKFLOW_REFUSAL = /`?workflows?`? (scope|permission)/;
const NO_CHANGE = "There is no change to open a pull request for.";

export async function publish(
  now: Snapshot,
  request: { id: string; dataDir: string; title: string; body: string },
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
  const title = titleOf(request.title);
  const base = start.base.branch;
  const remote = Remote.named(source, request.dataDir);
  // A push may have to walk back from the base.
  await remote.fetchHistory(start.base, signal);
  const job: Job = { now, remote, base, tokenSetting: `repos.${source.name}.token`, title, signal };
  let footing: Footing = { commit: start.base.commit, checkpoint: start.checkpoint };

  // A pull request that was merged or closed takes no more commits, so later work gets a new branch.
  for (let number = 1; ; number++) {
    const branch = `troupe/${request.id}${number === 1 ? "" : `-${number}`}`;
    const pull = await pulls.find(branch);
    if (!pull || pull.open) {
      await pushWork(job, branch, footing);
      if (!pull) return pulls.open({ head: branch, base, title, body: request.body });
      await pulls.describe(pull, request.body).catch((error: unknown) => {
        signal.throwIfAborted();
        const stale = `The work is in ${pull.url}, but its description is still the earlier one.`;
        throw new Error(`${stale} ${describeError(error)}`);
      });
      return { url: pull.url, created: false };
    }
    const published = await lastPublished(now, branch, pull.head);
    if (published && (await sameWork(now, published))) return { url: pull.url, created: false };
    if (published && pull.merged) {
      const commit = await remote.fetchBranch(base, signal);
      footing = commit ? { commit, checkpoint: published } : footing;
    }
  }
}

function titleOf(text: string): string {
  const line = [...text.replace(/[\s\p{Cc}]+/gu, " ").trim()];
  if (line.length === 0) return "Changes by Troupe";
  const shown = line.slice(0, MAX_TITLE_LENGTH).join("");
  return line.length > MAX_TITLE_LENGTH ? `${shown}…` : shown;
}

async function sameWork({ history, checkpoint }: Snapshot, other: string): Promise<boolean> {
  return (
    (await deliveredTree(history.git, other)) === (await deliveredTree(history.git, checkpoint))
  );
}

/** The newest checkpoint, of those that led to this one, that reached the branch. */
async function lastPublished(
  { history, checkpoint }: Snapshot,
  branch: string,
  head: string,
): Promise<string | undefined> {
  const { git } = history;
  const lineage = new Set((await history.log(checkpoint)).map(({ id }) => id));
  const notes = (await history.readNote<Publication[]>(NOTE)) ?? [];
  for (const note of notes.toReversed()) {
    if (note.branch !== branch || !lineage.has(note.checkpoint)) continue;
    if (note.pushed || note.commit === head) return note.checkpoint;
    const shared = await git.text(["merge-base", note.commit, head], { accept: [1, 128] });
    if (shared === note.commit) return note.checkpoint;
  }
  return undefined;
}

/** Adds one commit, with the work since the last one, on top of whatever the branch now holds. */
async function pushWork(job: Job, branch: string, footing: Footing): Promise<void> {
  const { now, remote, signal } = job;
  const { history, checkpoint } = now;
  const { git } = history;
  let tip = await remote.fetchBranch(branch, signal);
  let isBehind = false;
  for (let attempt = 1; ; attempt++) {
    const published = tip && (await lastPublished(now, branch, tip));
    const parent = tip ?? footing.commit;
    const since = await deliveredTree(git, published ?? footing.checkpoint);
    const tree = await mergeTrees(git, since, parent, await deliveredTree(git, checkpoint)).catch(
      explainConflict(
        (paths) =>
          `Nothing was pushed to ${branch}: someone else changed the same lines of ${paths}. ` +
          "Ask the team to match their change, or merge the patch by hand with `git apply --3way`.",
      ),
    );
    if (tree === (await git.treeOf(parent))) {
      if (tip) return;
      throw new Error(NO_CHANGE);
    }
    const draft = isBehind
      ? await onNewestBase(job, tree, parent, tip !== undefined)
      : { tree, parents: [parent] };
    const parents = draft.parents.flatMap((each) => ["-p", each]);
    const commit = await git.text(["commit-tree", ...parents, draft.tree], {
      input: `${job.title}\n`,
    });
    const earlier = (await history.readNote<Publication[]>(NOTE)) ?? [];
    await history.writeNote(NOTE, [...earlier, { branch, commit, checkpoint, pushed: false }]);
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
    await history.writeNote(NOTE, [...earlier, { branch, commit, checkpoint, pushed: true }]);
    return;
  }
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
        `Start a new thread, which begins from the newest ${base}. ${howToPermit(job)}`,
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
