import { readdir, rm, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import type { WaitOut } from "../../team/outage.ts";
import type { History } from "../checkpoints/history.ts";
import type { Git } from "../git/git.ts";
import { copyCheckout, copyPlainFolder, requireFolder } from "./copy-folder.ts";
import { checkoutAround } from "./local-folder.ts";
import { linkPacks } from "./packs.ts";
import { type Fetched, Remote, reaching, withoutCredentials } from "./remote.ts";
import { type NamedRepo, partOf, type Source } from "./source.ts";

/** Where a thread's work began. It is fixed at first use, so that every machine agrees on it. */
export interface Start {
  checkpoint: string;
  /** The folder to work in, from the root. "" is the whole. */
  part: string;
  base?: Base;
  /** Of a folder from the terminal: when it was copied, in seconds, and what stayed out. */
  copiedAt?: number;
  leftOut?: string[];
}

/** The commit that the files come from, with its branch or the checkout that holds it. */
export interface Base {
  commit: string;
  branch?: string;
  checkout?: string;
  /** The checkout's own branch, and the address of its remote. */
  localBranch?: string;
  origin?: string;
  hasUncommittedWork?: boolean;
}

/** Shows on the run's card that Troupe is fetching, for as long as `work` runs. */
export type Announce = <T>(work: () => Promise<T>) => Promise<T>;

interface Context {
  history: History;
  dataDir: string;
  /** Paths that a copy of a folder leaves out. */
  hidden: string[];
  signal: AbortSignal;
  waitOut: WaitOut | undefined;
  announce: Announce;
}

const NOTE = "start";
const MOST_NAMED = 50;
/** Starts the name of the pack that a thread works from until the mirror has the base. */
const SHALLOW_PACK = "tip-";

/** Finds the starting point, and makes sure that this machine has its objects. */
export async function loadStart(source: Source, context: Context): Promise<Start> {
  const { history, signal } = context;
  if (source.kind === "empty") {
    const tree = await history.git.text(["mktree"]);
    return { checkpoint: await history.begin(tree), part: "" };
  }
  const fetching = <T>(work: () => Promise<T>): Promise<T> =>
    context.announce(() => reaching(source, context.waitOut, signal, work));
  const start = await history.readNote<Start>(NOTE);
  if (!start) {
    const chosen = await fetching(() =>
      source.kind === "repo" ? fromRepo(source, context) : fromPath(source.path, context),
    );
    await history.writeNote(NOTE, chosen);
    return chosen;
  }
  const { base } = start;
  const remote = remoteOf(source, start, context.dataDir);
  if (base && remote) {
    await remote.mirror.create();
    const { commit } = base;
    let shallow: Git | undefined;
    if (await remote.mirror.hasCommit(commit)) await dropShallowPack(history.git);
    else if (!(await history.git.hasCommit(commit))) {
      // A worktree need not wait for the history either.
      shallow = await remote.findShallow(commit);
      if (!shallow) await fetching(() => remote.fetchHistory(base, signal));
    }
    await borrow(remote, { commit, shallow }, history);
  }
  await history.recover(start.checkpoint, signal);
  return start;
}

/** Where the base commit came from. */
export function remoteOf(source: Source, { base }: Start, dataDir: string): Remote | undefined {
  if (!base || source.kind === "empty") return undefined;
  return source.kind === "repo"
    ? Remote.named(source, dataDir)
    : Remote.checkout(base.checkout ?? source.path, dataDir);
}

/** Lets the thread's git read the commit's objects, and gives the first checkpoint. */
async function borrow(
  remote: Remote,
  { commit, shallow }: Fetched,
  history: History,
): Promise<string> {
  const objects = join(history.git.directory, "objects");
  const borrowed = relative(objects, join(remote.mirror.directory, "objects"));
  await writeFile(join(objects, "info", "alternates"), `${borrowed}\n`);
  if (shallow) await linkPacks(join(shallow.directory, "objects"), objects, SHALLOW_PACK);
  return history.begin(`${commit}^{tree}`);
}

/** From here on checkpoints may refer to anything in the mirror, so a lost mirror must be noticed. */
async function dropShallowPack(git: Git): Promise<void> {
  const folder = join(git.directory, "objects", "pack");
  for (const name of await readdir(folder)) {
    if (name.startsWith(SHALLOW_PACK)) await rm(join(folder, name));
  }
}

async function fromRepo(repo: NamedRepo, { history, dataDir, signal }: Context): Promise<Start> {
  const remote = Remote.named(repo, dataDir);
  const { branch, commit: newest } = await remote.tipOf(repo.settings.branch, signal);
  if (!branch) {
    throw new Error(
      `The repository "${repo.name}" has no default branch. ` +
        `Push a first commit to it, or set repos.${repo.name}.branch.`,
    );
  }
  if (!newest) {
    throw new Error(
      `The repository "${repo.name}" has no branch "${branch}". ` +
        `Correct repos.${repo.name}.branch, or leave it out to use the default branch.`,
    );
  }
  const part = partOf(repo);
  const fetched = await remote.fetchFiles(`refs/heads/${branch}`, newest, signal);
  const checkpoint = await borrow(remote, fetched, history);
  if (part && !(await history.git.find(`${checkpoint}:${part}/`))) {
    throw new Error(
      `The repository "${repo.name}" has no folder "${part}" on ${branch}. ` +
        `Correct repos.${repo.name}.path.`,
    );
  }
  return { checkpoint, part, base: { commit: fetched.commit, branch } };
}

/** What no commit holds has no remote to be rebuilt from, so it is stored. */
async function fromPath(path: string, context: Context): Promise<Start> {
  const { history, dataDir, signal } = context;
  const folder = await requireFolder(path);
  const checkout = await checkoutAround(folder);
  const job = { history, ownPaths: [dataDir, ...context.hidden], signal };
  const common = { part: checkout?.part ?? "", copiedAt: Math.floor(Date.now() / 1000) };
  if (!checkout?.commit) {
    const { tree, leftOut } = await copyPlainFolder(folder, checkout, job);
    const checkpoint = await history.begin(tree);
    await history.store(checkpoint);
    return { ...common, checkpoint, leftOut: leftOut.slice(0, MOST_NAMED) };
  }
  const remote = Remote.checkout(checkout.root, dataDir);
  const fetched = await remote.fetchFiles("HEAD", checkout.commit, signal);
  const { commit } = fetched;
  const clean = await borrow(remote, fetched, history);
  const { tree, leftOut } = await copyCheckout(checkout, commit, job);
  const hasUncommittedWork = tree !== (await history.git.treeOf(clean));
  const ask = (...args: string[]): Promise<string> => checkout.git.text(args, { accept: [1] });
  const localBranch = await ask("branch", "--show-current");
  const origin = withoutCredentials(await ask("config", "remote.origin.url"));
  return {
    ...common,
    checkpoint: hasUncommittedWork ? await history.add(tree, clean, "uncommitted") : clean,
    leftOut: leftOut.slice(0, MOST_NAMED),
    base: {
      commit,
      checkout: checkout.root,
      hasUncommittedWork,
      ...(localBranch && { localBranch }),
      ...(origin && { origin }),
    },
  };
}
