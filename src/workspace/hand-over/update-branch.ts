/** Brings other people's commits into a thread's files. */
import type { BranchUpdate, UpdateRequest } from "../../team/branch.ts";
import { Remote } from "../checkout/remote.ts";
import type { Snapshot } from "../checkout/snapshot.ts";
import { addUpdate, type Update } from "../checkout/updates.ts";
import { pathFrom } from "../files/paths.ts";
import { staysOutOfPatch } from "../files/reserved-names.ts";
import { type Merged, mergeWithMarks } from "../git/marked-merge.ts";
import { GitHubClient } from "../github/client.ts";
import { PullRequests } from "../github/pull-requests.ts";
import { isLockfile } from "../setup/cache.ts";
import { asksForBase } from "./asks-for-base.ts";
import { baseOf, isAncestor, lastBranch, lastShared, mergeBaseOf, type Shared } from "./pushes.ts";

const TROUPE = "troupe@localhost";

/** Undefined when there is nothing to take in. */
export async function updateBranch(
  now: Snapshot,
  request: UpdateRequest & { dataDir: string },
  signal: AbortSignal,
): Promise<BranchUpdate | undefined> {
  const { source, start } = now;
  if (source.kind !== "repo" || !start.base?.branch) return undefined;
  const { branch: baseBranch, commit: base } = start.base;
  const changed = await now.history.git.changedPaths(start.checkpoint, now.checkpoint);
  const hasChanges = !changed.every(staysOutOfPatch);
  if (hasChanges && request.onlyIfUnchanged) return undefined;

  const remote = Remote.named(source, request.dataDir);
  const last = await lastBranch(now);
  const branch = last && !last.hasEnded ? last.name : undefined;
  // The history may still be on its way, and is not waited for without need.
  if (!branch && (await remote.tipOf(baseBranch, signal)).commit === base) return undefined;
  await remote.fetchHistory(start.base, signal);
  const github = branch ? GitHubClient.for(source, signal) : undefined;
  const pull = branch && github ? await new PullRequests(github).find(branch) : undefined;
  const tip = branch && (await remote.fetchBranch(branch, signal));
  // Last, so that it has whatever the branch took from it or gave to it.
  const newest = (await remote.fetchBranch(baseBranch, signal)) ?? base;

  const merger = new Merger(now, baseBranch, base, newest);
  const shared =
    branch && (await lastShared(now, branch, pull?.merged ? pull.head : tip, pull?.merged));
  if (shared && pull?.merged) await merger.takeInMerged(branch, shared);
  else if (shared && tip) await merger.takeInBranch(branch, tip, shared);
  const isAsked = asksForBase(request.text, baseBranch);
  await merger.takeInBase(isAsked ? "asked" : hasChanges || tip ? "conflict" : "unchanged");
  return merger.result();
}

/** Each merge adds a checkpoint, and the next one builds on it. */
class Merger {
  readonly #now: Snapshot;
  readonly #newest: string;
  readonly #news: BranchUpdate;
  #base: string;

  constructor(now: Snapshot, baseBranch: string, base: string, newest: string) {
    this.#now = now;
    this.#newest = newest;
    this.#base = base;
    this.#news = { checkpoint: now.checkpoint, base: baseBranch, commits: [], conflicts: [] };
  }

  /** What the base now has of the work is no longer the team's change, however it was merged. */
  async takeInMerged(branch: string, shared: Shared): Promise<void> {
    const merged = await this.#merge(shared.tree, this.#newest, this.#news.base);
    this.#base = this.#newest;
    this.#news.baseMerged = "merged";
    await this.#record(merged, { ended: branch });
  }

  /** Compares files and not commits, so a rebase or a force-push comes in like any other change. */
  async takeInBranch(branch: string, tip: string, shared: Shared): Promise<void> {
    const { history, updates } = this.#now;
    const { git } = history;
    const base = (await mergeBaseOf(git, tip, this.#newest)) ?? this.#base;
    const tree = await git.treeOf(tip);
    if (tree === shared.tree && base === (await baseOf(this.#now, shared))) return;
    const merged = await this.#merge(shared.tree, tip, branch);
    const isAhead = shared.lacksBase && !(await isAncestor(git, this.#base, base));
    if (!isAhead) this.#base = base;

    const seen = updates.findLast(({ copyOf }) => copyOf?.branch === branch)?.copyOf?.commit;
    this.#news.branch = branch;
    this.#news.commits = await this.#commitsOf(tip, seen);
    this.#news.isRewritten = !(await isAncestor(git, shared.commit, tip));
    const copy = { base, copyOf: { branch, commit: tip } };
    await this.#record(
      merged,
      { isAhead },
      await addUpdate(history, tree, this.#news.checkpoint, copy),
    );
  }

  async takeInBase(reason: NonNullable<BranchUpdate["baseMerged"]>): Promise<void> {
    if (this.#newest === this.#base) return;
    const merged = await this.#merge(this.#base, this.#newest, this.#news.base);
    if (reason === "conflict" && merged.conflicts.length === 0) return;
    this.#base = this.#newest;
    this.#news.baseMerged = reason;
    await this.#record(merged, { isAhead: true });
  }

  result(): BranchUpdate | undefined {
    const { start, checkpoint } = this.#now;
    if (this.#news.checkpoint === checkpoint) return undefined;
    const shown = (path: string): string => pathFrom(start.part, path);
    return {
      ...this.#news,
      conflicts: this.#news.conflicts.map(({ path, kind, copy }) => ({
        kind,
        path: shown(path),
        ...(copy && { copy: shown(copy) }),
      })),
    };
  }

  #merge(base: string, theirs: string, name: string): Promise<Merged> {
    const ours = this.#news.checkpoint;
    return mergeWithMarks(this.#now.history.git, { base, ours, theirs, name });
  }

  async #record(
    { tree, conflicts }: Merged,
    facts: Pick<Update, "isAhead" | "ended">,
    parent = this.#news.checkpoint,
  ): Promise<void> {
    const changed = await this.#now.history.git.changedPaths(this.#news.checkpoint, tree);
    const changesManifests = changed.some(isLockfile);
    const update = { ...facts, base: this.#base, changesManifests, conflicts };
    this.#news.checkpoint = await addUpdate(this.#now.history, tree, parent, update);
    this.#news.conflicts.push(...conflicts);
  }

  /** One of ours that a person has rewritten counts as theirs. */
  async #commitsOf(tip: string, seen: string | undefined): Promise<BranchUpdate["commits"]> {
    const range = [tip, `^${this.#newest}`, ...(seen ? [`^${seen}`] : [])];
    const flags = ["-z", "--reverse", "--ignore-missing", "--format=%ae%n%an%n%ce%n%cn%n%s"];
    const records = await this.#now.history.git.list(["log", ...flags, ...range, "--"]);
    return records.flatMap((record) => {
      const [authorEmail, author = "", email, committer = "", subject = ""] = record.split("\n");
      if (authorEmail !== TROUPE) return [{ author, subject }];
      return email === TROUPE ? [] : [{ author: committer, subject }];
    });
  }
}
