import type { Git } from "./git.ts";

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
