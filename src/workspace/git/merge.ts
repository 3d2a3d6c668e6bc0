import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { decodeFile, encodeText, isExact } from "../../team/text/encoding.ts";
import type { Git, TreeEntry } from "./git.ts";
import { GitError } from "./run-git.ts";

/** Both sides changed these paths in ways that do not combine. */
export class MergeConflict extends Error {
  readonly paths: string[];

  constructor(paths: string[]) {
    super(`Conflicts in ${paths.join(", ")}`);
    this.paths = paths;
  }
}

/**
 * The tree that has both sides' changes to `base`, made without a work tree.
 * `git merge-tree` can only be told its base from git 2.40 on.
 */
export function mergeTrees(git: Git, base: string, theirs: string, ours: string): Promise<string> {
  return git.buildTree(async (index) => {
    await index.bytes(["read-tree", "-i", "-m", "--aggressive", base, theirs, ours]);
    const unmerged = new Map<string, TreeEntry[]>();
    for (const line of await index.list(["ls-files", "--unmerged", "-z"])) {
      const path = line.slice(line.indexOf("\t") + 1);
      const [mode = "", id = ""] = line.split(" ");
      unmerged.set(path, [...(unmerged.get(path) ?? []), { mode, id, path }]);
    }
    const conflicts: string[] = [];
    for (const [path, versions] of unmerged) {
      const merged = await mergeFile(git, versions);
      if (merged) await index.stage([merged]);
      else conflicts.push(path);
    }
    if (conflicts.length > 0) throw new MergeConflict(conflicts);
  });
}

async function mergeFile(git: Git, versions: TreeEntry[]): Promise<TreeEntry | undefined> {
  const [base, theirs, ours] = versions;
  if (!base || !theirs || !ours) return undefined;
  if (!versions.every(({ mode }) => mode.startsWith("100"))) return undefined;
  const folder = await mkdtemp(join(git.directory, "merge-"));
  try {
    const paths: string[] = [];
    const contents = await git.blobs([ours.id, base.id, theirs.id]);
    // Git takes UTF-16 for binary, so it is given the text.
    const wide = contents.flatMap((bytes) => wideText(bytes) ?? []);
    const encoding = wide.length === contents.length ? wide[0]?.encoding : undefined;
    for (const bytes of encoding ? wide.map(({ text }) => text) : contents) {
      const path = join(folder, String(paths.length));
      await writeFile(path, bytes);
      paths.push(path);
    }
    const merged = await git.bytes(["merge-file", "--stdout", "--quiet", ...paths]);
    const input = (encoding && encodeText(merged.toString(), encoding)) ?? merged;
    const id = await git.text(["hash-object", "-w", "--stdin"], { input });
    return { id, path: ours.path, mode: ours.mode === base.mode ? theirs.mode : ours.mode };
  } catch (error) {
    if (error instanceof GitError) return undefined;
    throw error;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function wideText(bytes: Buffer): ReturnType<typeof decodeFile> {
  const decoded = decodeFile(bytes);
  return decoded?.encoding.name.startsWith("utf-16") && isExact(decoded, bytes)
    ? decoded
    : undefined;
}
