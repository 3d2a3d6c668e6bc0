import { posix } from "node:path";
import type { Git } from "../git.ts";
import { deliveredTree } from "../hand-over.ts";
import type { Snapshot } from "../thread-workspace.ts";
import { withInlineTestsOf } from "./inline-tests.ts";
import { JAVASCRIPT_TESTS } from "./runners/javascript.ts";

const TEST_FILE =
  /(^|\/)(test_[^/]*|[^/]*_test|tests)\.py$|_test\.go$|(^|\/)tests\/[^/]+\.rs$|Tests?\.java$/;
/** A `test` folder deeper in a package is often product code, such as a framework's test client. */
const TEST_SUPPORT =
  /(^|\/)(tests|__tests__|__snapshots__|testdata|src\/test)\/|^test\/|conftest\.py$|\/tests\.rs$/;

/** A patch as trees: the repository with none of it, with its code alone, and with all of it. */
interface Parts {
  untouched: string;
  codeOnly: string;
  whole: string;
}

/** A checkpoint never changes, and each step of a trial asks about the same few. */
const knownParts = new WeakMap<Git, Map<string, Parts>>();

export function isTestFile(path: string): boolean {
  return TEST_FILE.test(path) || JAVASCRIPT_TESTS.test(path);
}

/** A path from the root, as seen from the working folder. */
export function fromPart({ start }: Snapshot, path: string): string {
  return posix.relative(`/${start.part}`, `/${path}`);
}

/** Tests, with their fixtures and helpers. The path is from the root. */
function belongsToTests(now: Snapshot, path: string): boolean {
  const own = fromPart(now, path);
  return isTestFile(own) || TEST_SUPPORT.test(own);
}

export async function partsOf(now: Snapshot, checkpoint: string): Promise<Parts> {
  const { git } = now.history;
  const known = knownParts.get(git) ?? new Map<string, Parts>();
  knownParts.set(git, known);
  let parts = known.get(checkpoint);
  if (!parts) {
    const untouched = await git.treeOf(now.start.checkpoint);
    const whole = await deliveredTree(git, checkpoint);
    parts = { untouched, whole, codeOnly: await withTestsOf(now, whole, untouched) };
    known.set(checkpoint, parts);
  }
  return parts;
}

/** The code of the tree `base`, with the tests of `top`. */
export async function withTestsOf(now: Snapshot, base: string, top: string): Promise<string> {
  const { git } = now.history;
  const tree = await overlay(git, base, top, (path) => belongsToTests(now, path));
  return withInlineTestsOf(git, tree, top);
}

/** The tree `base`, with the chosen paths as `top` has them, or gone where it has none. */
export async function overlay(
  git: Git,
  base: string,
  top: string,
  isChosen: (path: string) => boolean,
): Promise<string> {
  const paths = new Set((await git.changedPaths(base, top)).filter(isChosen));
  if (paths.size === 0) return git.treeOf(base);
  const gone = (await git.entries(base)).filter(({ path }) => paths.has(path));
  const laid = (await git.entries(top)).filter(({ path }) => paths.has(path));
  return git.buildTree(async (index) => {
    await index.bytes(["read-tree", base]);
    await index.stage([...gone.map((entry) => ({ ...entry, mode: "0" })), ...laid]);
  });
}
