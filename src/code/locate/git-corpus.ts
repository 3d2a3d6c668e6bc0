import { LRUCache } from "lru-cache";
import { Pace } from "../../team/util/pace.ts";
import { GitError, type GitOptions, runGit } from "../../workspace/git/run-git.ts";
import { getOrMake } from "./cached.ts";
import { type Commit, type Corpus, isSearched, MAX_FILE_BYTES } from "./corpus.ts";
import { bagOf, countTerms } from "./terms.ts";

const MAX_COMMITS = 5000;
const MAX_MESSAGE = 600;
/** A commit that touches more is a reformatting or a move, and says nothing of any one file. */
const MAX_PATHS = 30;
const EMPTY_COMMIT: Commit = { message: bagOf(new Map()), paths: [] };

/** A partial clone would otherwise fetch what it lacks, and so change. */
const OFFLINE = { GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none", GIT_OPTIONAL_LOCKS: "0" };

const commits = new LRUCache<string, Commit>({ max: 8 * MAX_COMMITS });

/** Runs git's plumbing, which starts no program that a repository's settings name. */
export type ReadGit = (args: string[], options?: GitOptions) => Promise<Buffer>;

/** `where` is git's own option for it: `-C FOLDER` or `--git-dir=FOLDER`. */
export function gitAt(...where: string[]): ReadGit {
  return (args, options) => runGit([...where, ...args], { ...options, env: OFFLINE });
}

interface Revision {
  /** The commit whose files are ranked. */
  commit: string;
  /** Where the history is read from. Undefined when there is no history. */
  head: string | undefined;
  /** The folder to keep to, ending in a slash, or "". Paths are given from there. */
  prefix: string;
}

/** A commit's files, straight from git's objects. */
export async function commitCorpus(
  git: ReadGit,
  { commit, head, prefix }: Revision,
  signal: AbortSignal,
): Promise<Corpus> {
  const listing = await git(["ls-tree", "-r", "-z", "--full-tree", commit], { signal });
  const files = [...listing.toString().matchAll(/100\d+ blob (\w+)\t([^\0]+)\0/g)]
    .map(([, blob = "", path = ""]) => ({ path, blob }))
    .filter(({ path }) => path.startsWith(prefix) && isSearched(path))
    .map(({ path, blob }) => ({ path: path.slice(prefix.length), blob }));
  return {
    files,
    read: (blobs, until) => readBlobs(git, blobs, until),
    history: async (until) => (head ? readHistory(git, head, prefix, until) : []),
  };
}

async function readBlobs(
  git: ReadGit,
  blobs: string[],
  signal: AbortSignal,
): Promise<(Buffer | undefined)[]> {
  const sizes = await git(["cat-file", "--batch-check=%(objectname) %(objectsize)"], {
    input: linesOf(blobs),
    signal,
  });
  const wanted = [...sizes.toString().matchAll(/^(\w+) (\d+)$/gm)]
    .map(([, blob = "", size]) => ({ blob, size: Number(size) }))
    .filter(({ size }) => size <= MAX_FILE_BYTES);
  const input = linesOf(wanted.map(({ blob }) => blob));
  const output = await git(["cat-file", "--batch=%(objectsize)"], { input, signal });
  const contents = new Map<string, Buffer>();
  let offset = 0;
  for (const { blob, size } of wanted) {
    const start = output.indexOf("\n", offset) + 1;
    contents.set(blob, output.subarray(start, start + size));
    offset = start + size + 1;
  }
  return blobs.map((blob) => contents.get(blob));
}

/** The commits that lead up to `head`. A history that git cannot read counts as none. */
export async function readHistory(
  git: ReadGit,
  head: string,
  prefix: string,
  signal: AbortSignal,
): Promise<Commit[]> {
  try {
    const args = ["rev-list", "--no-merges", "--min-parents=1", `-n${MAX_COMMITS}`, head, "--"];
    const ids = (await git(args, { signal })).toString().split("\n").filter(Boolean);
    const found = await getOrMake(commits, ids, MAX_COMMITS, (batch) =>
      readCommits(git, batch, signal),
    );
    if (prefix === "") return found;
    return found.map(({ message, paths }) => ({
      message,
      paths: paths
        .filter((path) => path.startsWith(prefix))
        .map((path) => path.slice(prefix.length)),
    }));
  } catch (error) {
    if (error instanceof GitError) return [];
    throw error;
  }
}

async function readCommits(git: ReadGit, ids: string[], signal: AbortSignal): Promise<Commit[]> {
  const args = ["diff-tree", "--stdin", "-r", "-z", "--name-only", "--no-renames"];
  const output = await git([...args, "--format=%x00%H %B"], { input: linesOf(ids), signal });
  const found = new Map<string, Commit>();
  const pace = new Pace(signal);
  // No path is empty, so two NULs in a row can only open a commit.
  for (const record of `\0${output.toString()}`.split("\0\0")) {
    if (pace.isDue) await pace.rest();
    const [header = "", ...rest] = record.split("\0");
    const space = header.indexOf(" ");
    const paths = rest.map((path) => path.replace(/^\n/, "")).filter(Boolean);
    if (paths.length > MAX_PATHS) continue;
    const message = bagOf(countTerms(header.slice(space, space + MAX_MESSAGE)));
    found.set(header.slice(0, space), { message, paths });
  }
  return ids.map((id) => found.get(id) ?? EMPTY_COMMIT);
}

function linesOf(items: string[]): string {
  return items.map((item) => `${item}\n`).join("");
}
