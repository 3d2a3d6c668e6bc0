import { posix } from "node:path";
import { belongsToTests } from "../../code/test-files.ts";
import type { Snapshot } from "../checkout/snapshot.ts";
import { type Git, SUBMODULE_MODE } from "../git/git.ts";
import { overlay } from "../git/overlay.ts";
import { deliveredTree } from "../hand-over/hand-over.ts";
import { withInlineTestsOf } from "./inline-tests.ts";

/** A patch as trees: the repository with none of it, with its code alone, and with all of it. */
export interface Parts {
  untouched: string;
  codeOnly: string;
  whole: string;
}

/** A checkpoint never changes, and each step of a trial asks about the same few. */
const knownParts = new WeakMap<Git, Map<string, Parts>>();

/** A path from the root, as seen from the working folder. */
export function fromPart({ start }: Snapshot, path: string): string {
  return posix.relative(`/${start.part}`, `/${path}`);
}

export async function pathsIn(now: Snapshot, tree: string): Promise<string[]> {
  return (await now.history.git.entries(tree)).map(({ path }) => fromPart(now, path));
}

export async function partsOf(now: Snapshot, checkpoint: string): Promise<Parts> {
  const { git } = now.history;
  const known = knownParts.get(git) ?? new Map<string, Parts>();
  knownParts.set(git, known);
  const key = now.start.checkpoint + checkpoint;
  let parts = known.get(key);
  if (!parts) {
    const untouched = await git.treeOf(now.start.checkpoint);
    const whole = await deliveredTree(git, checkpoint);
    parts = { untouched, whole, codeOnly: await withTestsOf(now, whole, untouched) };
    known.set(key, parts);
  }
  return parts;
}

/** A file's text in two trees, where they have it. The path is from the working folder. */
export interface FileChange {
  path: string;
  before?: string;
  after?: string;
}

export async function changesBetween(
  now: Snapshot,
  from: string,
  to: string,
): Promise<FileChange[]> {
  const { git } = now.history;
  const paths = new Set(await git.changedPaths(from, to));
  if (paths.size === 0) return [];
  const textsIn = async (tree: string): Promise<Map<string, string>> => {
    const entries = (await git.entries(tree)).filter(
      ({ path, mode }) => paths.has(path) && mode !== SUBMODULE_MODE,
    );
    const contents = await git.blobs(entries.map(({ id }) => id));
    return new Map(entries.map(({ path }, index) => [path, String(contents[index])]));
  };
  const [before, after] = [await textsIn(from), await textsIn(to)];
  return [...paths].map((path) => ({
    path: fromPart(now, path),
    before: before.get(path),
    after: after.get(path),
  }));
}

/** The code of the tree `base`, with the tests of `top`. */
export async function withTestsOf(now: Snapshot, base: string, top: string): Promise<string> {
  const { git } = now.history;
  const tree = await overlay(git, base, top, (path) => belongsToTests(fromPart(now, path)));
  return withInlineTestsOf(git, tree, top);
}
