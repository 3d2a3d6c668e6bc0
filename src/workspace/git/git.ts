import { randomUUID } from "node:crypto";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createWhole, entryAt } from "../files/disk.ts";
import { type GitOptions, runGit } from "./run-git.ts";

export interface TreeEntry {
  mode: string;
  id: string;
  path: string;
}

export const LINK_MODE = "120000";
export const SUBMODULE_MODE = "160000";

/** With these attributes, bytes are stored and restored exactly as they are. */
export const EXACT_BYTES = "-text -filter -ident -working-tree-encoding !eol";
/** They outrank every .gitattributes file. */
const ATTRIBUTES = `* ${EXACT_BYTES} !diff !merge\n`;

export function submodulesOf(entries: TreeEntry[]): string[] {
  return entries.filter(({ mode }) => mode === SUBMODULE_MODE).map(({ path }) => path);
}

export function nulSeparated(items: string[]): string {
  return items.map((item) => `${item}\0`).join("");
}

/** One of our own git directories. */
export class Git {
  readonly directory: string;
  readonly #place: { workTree?: string; index?: string };

  constructor(directory: string, place: { workTree?: string; index?: string } = {}) {
    this.directory = directory;
    this.#place = place;
  }

  /** It appears only once `fill` has succeeded. */
  async create(fill?: (draft: Git) => Promise<void>): Promise<void> {
    if (await entryAt(this.directory)) return;
    await createWhole(this.directory, async (draft) => {
      await runGit(["init", "--quiet", "--bare", "--template=", draft]);
      await mkdir(join(draft, "info"));
      await writeFile(join(draft, "info", "attributes"), ATTRIBUTES);
      await fill?.(new Git(draft));
    });
  }

  /** Replaces the settings and attributes that an earlier call added. */
  async setRules({ config, attributes }: { config: string; attributes: string }): Promise<void> {
    await writeFile(join(this.directory, "rules"), config);
    await this.bytes(["config", "include.path", "rules"]);
    await writeFile(join(this.directory, "info", "attributes"), ATTRIBUTES + attributes);
  }

  bytes(args: string[], options: GitOptions = {}): Promise<Buffer> {
    const { workTree, index } = this.#place;
    const where = workTree ? ["-C", workTree, `--work-tree=${workTree}`] : [];
    const env = { ...options.env, ...(index ? { GIT_INDEX_FILE: index } : {}) };
    return runGit([...where, `--git-dir=${this.directory}`, ...args], { ...options, env });
  }

  async text(args: string[], options?: GitOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().trimEnd();
  }

  /** For commands that were given `-z`. */
  async list(args: string[], options?: GitOptions): Promise<string[]> {
    return (await this.bytes(args, options)).toString().split("\0").filter(Boolean);
  }

  /** The id of the object that the name stands for, if we have it. */
  async find(name: string): Promise<string | undefined> {
    const id = await this.text(["rev-parse", "--verify", "--quiet", name], { accept: [1] });
    return id || undefined;
  }

  async hasCommit(id: string): Promise<boolean> {
    return (await this.find(`${id}^{commit}`)) !== undefined;
  }

  treeOf(commit: string): Promise<string> {
    return this.text(["rev-parse", `${commit}^{tree}`]);
  }

  async entries(tree: string): Promise<TreeEntry[]> {
    const lines = await this.list(["ls-tree", "-r", "-z", "--full-tree", tree]);
    return lines.map((line) => {
      const tab = line.indexOf("\t");
      const [mode = "", , id = ""] = line.slice(0, tab).split(" ");
      return { mode, id, path: line.slice(tab + 1) };
    });
  }

  changedPaths(from: string, to: string): Promise<string[]> {
    return this.list(["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to]);
  }

  /** The entries with their sizes, for which no file is read. A submodule has none. */
  async sized(entries: TreeEntry[]): Promise<(TreeEntry & { size: number })[]> {
    const input = entries.map(({ id }) => `${id}\n`).join("");
    const sizes = (await this.text(["cat-file", "--batch-check=%(objectsize)"], { input })).split(
      "\n",
    );
    return entries.map((entry, index) => ({ ...entry, size: Number(sizes[index]) || 0 }));
  }

  /** The contents of many files from one process, in the order of their ids. */
  async blobs(ids: string[], signal?: AbortSignal): Promise<Buffer[]> {
    const input = ids.map((id) => `${id}\n`).join("");
    const output = await this.bytes(["cat-file", "--batch=%(objectsize)"], { input, signal });
    let offset = 0;
    return ids.map(() => {
      const start = output.indexOf("\n", offset) + 1;
      const end = start + Number(output.toString("ascii", offset, start));
      offset = end + 1;
      return output.subarray(start, end);
    });
  }

  /** Builds a tree in an index of its own, which leaves the workspace's index alone. */
  async buildTree(edit: (git: Git) => Promise<void>, workTree?: string): Promise<string> {
    const index = join(this.directory, `index-${randomUUID()}`);
    const git = new Git(this.directory, workTree ? { index, workTree } : { index });
    try {
      await edit(git);
      return await git.text(["write-tree"]);
    } finally {
      await rm(index, { force: true });
    }
  }

  treeWithout(tree: string, entries: TreeEntry[]): Promise<string> {
    return this.buildTree(async (index) => {
      await index.bytes(["read-tree", tree]);
      await index.stage(entries.map((entry) => ({ ...entry, mode: "0" })));
    });
  }

  /** Puts entries in the index. Mode 0 takes one out. */
  async stage(entries: TreeEntry[]): Promise<void> {
    const input = nulSeparated(entries.map(({ mode, id, path }) => `${mode} ${id}\t${path}`));
    await this.bytes(["update-index", "-z", "--index-info"], { input });
  }
}
