import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import type { Conflict } from "../../team/branch.ts";
import { remove } from "../files/disk.ts";
import { type Git, SUBMODULE_MODE, type TreeEntry } from "./git.ts";
import { MergeConflict, mergeTrees } from "./merge.ts";

export interface Merged {
  tree: string;
  conflicts: Conflict[];
}

/** Each is a tree or a commit. `name` is what the markers call their side. */
interface Sides {
  base: string;
  ours: string;
  theirs: string;
  name: string;
}

/** Our labels tell a conflict from a file that is about conflicts. */
export const MARKER = /^(?:<{7,} ours \(the team\)|>{7,} theirs \()/m;
export const DIVIDER = /^={7}\r?$/m;

/**
 * Merges as `git merge` does, renames included, and leaves each conflict visible in the tree: as
 * markers in a text, and otherwise as a second file.
 */
export async function mergeWithMarks(git: Git, sides: Sides): Promise<Merged> {
  try {
    return { tree: await mergeTrees(git, sides.base, sides.theirs, sides.ours), conflicts: [] };
  } catch (error) {
    if (!(error instanceof MergeConflict)) throw error;
  }
  const [base = "", ours = "", theirs = ""] = await Promise.all(
    [sides.base, sides.ours, sides.theirs].map((side) => git.treeOf(side)),
  );
  // Git writes only the files that it merges, so the work tree can start empty.
  const folder = await mkdtemp(join(git.directory, "merge-"));
  let conflicts: Conflict[] = [];
  try {
    const tree = await git.buildTree(async (index) => {
      await index.bytes(["read-tree", ours]);
      await index.bytes(["merge-recursive", base, "--", ours, theirs], {
        accept: [1],
        config: { "merge.directoryRenames": "false" },
        env: {
          [`GITHEAD_${ours}`]: "ours (the team)",
          [`GITHEAD_${theirs}`]: `theirs (${sides.name})`,
        },
      });
      conflicts = await settle(index);
    }, folder);
    return { tree, conflicts };
  } finally {
    await remove(folder);
  }
}

/** Empties the index of its unmerged entries. */
async function settle(index: Git): Promise<Conflict[]> {
  const unmerged = new Map<string, Record<string, TreeEntry>>();
  for (const line of await index.list(["ls-files", "--unmerged", "-z"])) {
    const path = line.slice(line.indexOf("\t") + 1);
    const [mode = "", id = "", stage = ""] = line.split(/[ \t]/);
    unmerged.set(path, { ...unmerged.get(path), [stage]: { mode, id, path } });
  }
  const conflicts: Conflict[] = [];
  for (const [path, { 2: ours, 3: theirs }] of unmerged) {
    const isText = ours && theirs && [ours, theirs].every(({ mode }) => mode.startsWith("100"));
    await index.stage([{ mode: "0", id: "0".repeat(40), path }]);
    if (isText) {
      await index.bytes(["update-index", "--add", "--remove", "--", path]);
      const text = await index.text(["cat-file", "blob", `:0:${path}`], { accept: [128] });
      if (MARKER.test(text)) {
        const count = (pattern: RegExp): number => text.split(pattern).length - 1;
        conflicts.push({ path, kind: "text", hasOwnDivider: count(DIVIDER) * 2 > count(MARKER) });
        continue;
      }
    }
    const other = theirs ?? ours;
    if (!other) continue;
    // No tool of the team's can move a submodule, so theirs stands.
    if (other.mode === SUBMODULE_MODE) {
      await index.stage([other]);
      continue;
    }
    const copy = `${path}.conflict-${theirs ? "theirs" : "ours"}`;
    await index.stage([...(ours && theirs ? [ours] : []), { ...other, path: copy }]);
    conflicts.push({ path, copy, kind: !theirs ? "onlyOurs" : ours ? "binary" : "onlyTheirs" });
  }
  return conflicts;
}
