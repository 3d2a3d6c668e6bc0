import { decodeFile, decodeLines } from "../team/text/encoding.ts";
import type { Git } from "./git.ts";

const MAX_DECODED_BYTES = 2 ** 20;

/** A diff for reading, not for applying: each file shows as text, whatever its encoding. */
export async function readableDiff(
  git: Git,
  flags: string[],
  trees: string[],
  signal?: AbortSignal,
): Promise<string> {
  const diffOf = async (sides: string[]): Promise<string> =>
    decodeLines(await git.bytes(["diff-tree", ...flags, ...sides], { signal })).trimEnd();
  const diff = await diffOf(trees);
  // Git takes UTF-16 for binary.
  if (!/^Binary files /m.test(diff)) return diff;
  const counts = await git.list(["diff-tree", "-r", "-z", "--numstat", "--no-renames", ...trees]);
  const binary = new Set(counts.flatMap((line) => /^-\t-\t(.*)/s.exec(line)?.[1] ?? []));
  return diffOf(await Promise.all(trees.map((tree) => inUtf8(git, tree, binary))));
}

async function inUtf8(git: Git, tree: string, paths: Set<string>): Promise<string> {
  const entries = (await git.entries(tree)).filter(({ path }) => paths.has(path));
  const small = (await git.sized(entries)).filter(({ size }) => size <= MAX_DECODED_BYTES);
  return git.buildTree(async (index) => {
    await index.bytes(["read-tree", tree]);
    for (const entry of small) {
      const [bytes] = await git.blobs([entry.id]);
      const input = bytes && decodeFile(bytes)?.text;
      if (input === undefined) continue;
      const id = await git.text(["hash-object", "-w", "--stdin"], { input });
      await index.stage([{ ...entry, id }]);
    }
  });
}
