import { decodeFile, decodeLines } from "../../team/text/encoding.ts";
import type { Git, TreeEntry } from "./git.ts";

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
  const sides = await Promise.all(trees.map((tree) => wideFiles(git, tree, binary)));
  const readable = trees.map((tree, side) =>
    git.buildTree(async (index) => {
      await index.bytes(["read-tree", tree]);
      for (const { input, ...entry } of sides[side] ?? []) {
        const id = await git.text(["hash-object", "-w", "--stdin"], { input });
        await index.stage([{ ...entry, id }]);
      }
    }),
  );
  return diffOf(await Promise.all(readable));
}

/** Each text ends with its encoding's name, or a file that was only converted would show no change. */
async function wideFiles(
  git: Git,
  tree: string,
  paths: Set<string>,
): Promise<(TreeEntry & { input: string })[]> {
  const entries = (await git.entries(tree)).filter(({ path }) => paths.has(path));
  const files: (TreeEntry & { input: string })[] = [];
  for (const { size, ...entry } of await git.sized(entries)) {
    const [bytes] = size <= MAX_DECODED_BYTES ? await git.blobs([entry.id]) : [];
    const { text, encoding } = (bytes && decodeFile(bytes)) ?? {};
    if (!encoding?.name.startsWith("utf-16")) continue;
    files.push({ ...entry, input: `${text}\n[End of the file, which is ${encoding.name}.]\n` });
  }
  return files;
}
