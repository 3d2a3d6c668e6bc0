import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { MB } from "../checkpoints/size-limit.ts";
import { createWhole } from "../files/disk.ts";
import { configSection, literalPattern } from "../git/config-syntax.ts";
import type { Git } from "../git/git.ts";
import { quote } from "../sandbox/shell-words.ts";
import { cachedContentOf, downloadContents } from "./lfs-download.ts";
import type { Pointer } from "./lfs-pointers.ts";
import { linkFile } from "./packs.ts";
import type { Remote } from "./remote.ts";

/** Something of the repository that the workspace lacks. */
export interface Missing {
  path: string;
  reason: string;
}

interface Job {
  git: Git;
  remote: Remote;
  /** Where the contents go. The sandbox can read it. */
  folder: string;
  mostMb: number;
  signal: AbortSignal;
}

/** Each costs a few processes whenever git writes or compares it. */
const MOST_FILES = 1000;

/**
 * A git filter that swaps a pointer for its content, or back, by their ids. Anything else passes
 * through. So checkpoints and patches keep the pointer for as long as the team leaves the file alone.
 */
const SWAP = `cd / && file=$(mktemp) || exit
trap 'rm -f "$file"' EXIT
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
cat >"$file" && other="\${0%/*}/$1/$(git hash-object --no-filters "$file")" || exit
if [ -f "$other" ]; then cat "$other"; else cat "$file"; fi
`;

/** Fetches the files that are in LFS, the smallest first and as far as there is room. */
export async function fetchLfsFiles(
  pointers: Pointer[],
  { git, remote, folder, mostMb, signal }: Job,
): Promise<{ paths: string[]; missing: Missing[] }> {
  let total = 0;
  const bySize = pointers.toSorted((a, b) => a.size - b.size);
  const fitting = bySize.slice(0, MOST_FILES).filter(({ size }) => {
    total += size;
    return total <= mostMb * MB;
  });
  const failures = await downloadContents(remote, fitting, signal);
  const fetched = fitting.filter(({ oid }) => !failures.has(oid));
  if (fetched.length > 0) {
    await rm(folder, { recursive: true, force: true });
    await createWhole(folder, async (draft) => {
      await writeFile(join(draft, "swap"), SWAP);
      for (const name of ["content", "pointer"]) await mkdir(join(draft, name));
      const input = fetched.map((each) => `${cachedContentOf(remote, each)}\n`).join("");
      const ids = await git.text(["hash-object", "--no-filters", "--stdin-paths"], {
        input,
        signal,
      });
      const contentIds = ids.split("\n");
      for (const [index, pointer] of fetched.entries()) {
        await linkFile(cachedContentOf(remote, pointer), join(draft, "content", pointer.id));
        await writeFile(join(draft, "pointer", contentIds[index] ?? ""), pointer.text);
      }
    });
    // Without its index, git writes again the files that it had left as pointers.
    await rm(join(git.directory, "index"), { force: true });
  }
  const tooMuch = `a workspace takes ${MOST_FILES} LFS files and ${mostMb} MB of them, a quarter of sandbox.disk`;
  const present = new Set(fetched);
  return {
    paths: fetched.map(({ path }) => path),
    missing: bySize
      .filter((pointer) => !present.has(pointer))
      .map(({ path, oid }) => ({
        path,
        reason: `only its LFS pointer is here: ${failures.get(oid) ?? tooMuch}`,
      })),
  };
}

/** What a git folder's `config` and `info/attributes` need, to give the fetched files the filter. */
export function lfsRules(folder: string, paths: string[]): { config: string; attributes: string } {
  if (paths.length === 0) return { config: "", attributes: "" };
  const swap = `sh ${quote(join(folder, "swap")).replaceAll("%", "%%")}`;
  const filter = { smudge: `${swap} content`, clean: `${swap} pointer`, required: "true" };
  return {
    config: configSection("filter", "fetched", filter),
    attributes: paths.map((path) => `/${literalPattern(path)} filter=fetched\n`).join(""),
  };
}
