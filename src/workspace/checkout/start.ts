import { realpath, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import type { WaitOut } from "../../team/outage.ts";
import { entryAt } from "../disk.ts";
import { nulSeparated } from "../git.ts";
import type { History } from "../history.ts";
import { runGit } from "../run-git.ts";
import { scan, withoutIgnored } from "../scan.ts";
import { findExcess } from "../size-limit.ts";
import { Remote, reaching } from "./remote.ts";
import { type NamedRepo, partOf, type Source } from "./source.ts";

/** Where a thread's work began. It is fixed at first use, so that every machine agrees on it. */
export interface Start {
  checkpoint: string;
  /** The folder to work in, from the root. "" is the whole. */
  part: string;
  /** The commit whose files these are, with its branch or the checkout that holds it. */
  base?: { commit: string; branch?: string; checkout?: string };
}

interface Context {
  history: History;
  dataDir: string;
  /** Paths that a copy of a plain folder leaves out. */
  hidden: string[];
  signal: AbortSignal;
  waitOut: WaitOut | undefined;
}

const NOTE = "start";
const MAX_PLAIN_FILES = 100_000;

/** Finds the starting point, and makes sure that this machine has its objects. */
export async function loadStart(source: Source, context: Context): Promise<Start> {
  const { history, signal } = context;
  if (source.kind === "empty") {
    const tree = await history.git.text(["mktree"]);
    return { checkpoint: await history.begin(tree), part: "" };
  }
  const patiently = <T>(work: () => Promise<T>): Promise<T> =>
    reaching(source, context.waitOut, signal, work);
  const start = await history.readNote<Start>(NOTE);
  if (!start) {
    const chosen =
      source.kind === "repo"
        ? await patiently(() => fromRepo(source, context))
        : await fromPath(source, context);
    await history.writeNote(NOTE, chosen);
    return chosen;
  }
  if (!start.base) {
    await history.recover(start.checkpoint, signal);
    return start;
  }
  const remote =
    source.kind === "repo"
      ? Remote.named(source, context.dataDir)
      : Remote.checkout(start.base.checkout ?? source.path, context.dataDir);
  await remote.mirror.create();
  const { commit, branch } = start.base;
  if (!(await remote.mirror.hasCommit(commit))) {
    await patiently(async () => {
      // The branch first, as not every server hands out a commit by its id.
      if (branch) await remote.fetchBranch(branch, signal);
      if (!(await remote.mirror.hasCommit(commit))) await remote.fetch(commit, signal);
    });
  }
  await borrow(remote, commit, history);
  return start;
}

/** Lets the thread's git read the mirror's objects, and gives the first checkpoint. */
async function borrow(remote: Remote, commit: string, history: History): Promise<string> {
  const objects = join(history.git.directory, "objects");
  const borrowed = relative(objects, join(remote.mirror.directory, "objects"));
  await writeFile(join(objects, "info", "alternates"), `${borrowed}\n`);
  return history.begin(await remote.mirror.treeOf(commit));
}

async function fromRepo(repo: NamedRepo, { history, dataDir, signal }: Context): Promise<Start> {
  const remote = Remote.named(repo, dataDir);
  const branch = repo.settings.branch ?? (await remote.defaultBranch(signal));
  if (!branch) {
    throw new Error(
      `The repository "${repo.name}" has no default branch. ` +
        `Push a first commit to it, or set repos.${repo.name}.branch.`,
    );
  }
  const commit = await remote.fetchBranch(branch, signal);
  if (!commit) {
    throw new Error(
      `The repository "${repo.name}" has no branch "${branch}". ` +
        `Correct repos.${repo.name}.branch, or leave it out to use the default branch.`,
    );
  }
  const part = partOf(repo);
  if (!(await hasFolder(remote, commit, part))) {
    throw new Error(
      `The repository "${repo.name}" has no folder "${part}" on ${branch}. ` +
        `Correct repos.${repo.name}.path.`,
    );
  }
  return { checkpoint: await borrow(remote, commit, history), part, base: { commit, branch } };
}

async function fromPath({ path }: { path: string }, context: Context): Promise<Start> {
  const folder = await realpath(path).catch(() => path);
  if (!(await entryAt(folder))?.isDirectory()) {
    throw new Error(`${path} is not a folder. Give --repo a folder, or a name under \`repos\`.`);
  }
  const checkout = await checkoutAround(folder);
  if (checkout && (await hasCommits(checkout))) {
    const remote = Remote.checkout(checkout, context.dataDir);
    const commit = await remote.fetch("HEAD", context.signal);
    const part = relative(checkout, folder);
    if (await hasFolder(remote, commit, part)) {
      const checkpoint = await borrow(remote, commit, context.history);
      return { checkpoint, part, base: { commit, checkout } };
    }
  }
  return fromPlainFolder(folder, context);
}

async function checkoutAround(folder: string): Promise<string | undefined> {
  if (await entryAt(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : checkoutAround(dirname(folder));
}

async function hasCommits(checkout: string): Promise<boolean> {
  const args = [`--git-dir=${join(checkout, ".git")}`, "rev-parse", "--verify", "--quiet", "HEAD"];
  return (await runGit(args, { accept: [1, 128] })).length > 0;
}

async function hasFolder({ mirror }: Remote, commit: string, part: string): Promise<boolean> {
  const id = await mirror.find(`${commit}:${part}`);
  return id !== undefined && (await mirror.find(`${id}^{tree}`)) === id;
}

/** There is no remote to rebuild it from, so the whole copy is shelved. */
async function fromPlainFolder(folder: string, context: Context): Promise<Start> {
  const { history, signal } = context;
  const skip = new Set<string>();
  for (const path of [context.dataDir, ...context.hidden]) {
    skip.add(relative(folder, await realpath(path).catch(() => path)));
  }
  const { files } = await scan(folder, new Set(), skip, MAX_PLAIN_FILES);
  const tree = await history.git.buildTree(async (git) => {
    const wanted = (await withoutIgnored(git, files)).filter((path) => !holdsSecrets(path));
    const excess = await findExcess(git, folder, wanted);
    if (excess) throw new Error(`${excess.reason} List ${excess.largest} in .gitignore first.`);
    await git.bytes(["update-index", "--add", "-z", "--stdin"], {
      input: nulSeparated(wanted),
      signal,
    });
  }, folder);
  const checkpoint = await history.begin(tree);
  await history.shelve(checkpoint);
  return { checkpoint, part: "" };
}

function holdsSecrets(path: string): boolean {
  return /^\.env($|\.(?!example$|sample$|template$))/.test(basename(path));
}
