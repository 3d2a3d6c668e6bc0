import { rm, rmdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { entryAt, errorCode, regainAccess } from "../files/disk.ts";
import { FolderReader } from "../files/folder-reader.ts";
import { isReproduction } from "../files/reserved-names.ts";
import { Git, nulSeparated, SUBMODULE_MODE } from "../git/git.ts";
import { GitError } from "../git/run-git.ts";
import { byFolder, isWrittenSince, SUBMODULE_TIME } from "./left-out.ts";
import { NamedPaths } from "./named-paths.ts";
import { foldersOf, isRuleFile, scan, withoutIgnored } from "./scan.ts";
import { findExcess, TooLarge } from "./size-limit.ts";

/** Each pass can uncover files that a stray .gitignore or link hid from the one before. */
const RESET_PASSES = 8;

/** Git dates files to the second, and reads again any that is as new as its index. */
const CLOCK_STEP_MS = 1000;

/** What git's index holds, remembered because listing it takes as long as an edit. */
interface Listing {
  files: Set<string>;
  folders: Set<string>;
  /** They stay as the repository has them, and git is never pointed at their folders. */
  submodules: Set<string>;
  /** Both kinds, in git's order. */
  paths: string[];
  tree?: string | undefined;
}

/**
 * The files that commands see, and their way into and out of git. Where a method takes `named`, the
 * caller promises that no other path has changed since the last `record` or `reset`.
 */
export class WorkTree {
  readonly root: string;
  readonly git: Git;
  /** What the repository's `setup` made, which is not the team's work. */
  products: string[] = [];
  /** What lay here at the last `record` or `reset` and is not in its tree, caches and products aside. */
  leftOut: string[] = [];
  /** The same, file by file. */
  #passed: string[] = [];
  readonly #reader = new FolderReader();
  #listing: Listing | undefined;
  /** When files were last checked out, until the index has been written in a later second. */
  #checkedOutAt: number | undefined;

  constructor(root: string, gitDirectory: string) {
    this.root = root;
    this.git = new Git(gitDirectory, { workTree: root });
  }

  /** Stores the files as they are now, and gives their tree. `forced` ones count though ignored. */
  record(forced: string[] = [], named?: string[]): Promise<string> {
    return this.#withAccess(async () => {
      const only = await this.#narrowed(named);
      const { kept, added, gone, passed } = await this.#survey(only);
      const edited = only ? kept : await this.#edited(kept);
      const excess = await findExcess(this.git, this.root, [...added, ...edited]);
      // A large file may hold what was deleted, or have been ignored until now. Then it cannot go alone.
      const isAllOrNothing =
        gone.length > 0 || edited.some((path) => basename(path) === ".gitignore");
      if (excess) throw new TooLarge(isAllOrNothing ? { ...excess, paths: [] } : excess);
      const before = await this.#currentListing();
      const staged = [...edited, ...added, ...forced];
      if (gone.length + staged.length > 0) before.tree = undefined;
      if (gone.length + added.length + forced.length > 0) this.#listing = undefined;
      if (gone.length > 0) await this.#updateIndex(["--force-remove"], gone);
      if (staged.length > 0) await this.#updateIndex(["--add", "--remove", "--replace"], staged);
      if (!only) await this.#redateIndex();
      const after = await this.#currentListing();
      // Git passes over some names without failing, such as one that is not UTF-8.
      this.#setLeftOut([...passed, ...added], after);
      after.tree ??= await this.git.text(["write-tree"]);
      return after.tree;
    });
  }

  /** Returns the files to a checkpoint. Ignored files stay. */
  reset(checkpoint: string, named?: string[]): Promise<void> {
    return this.#withAccess(async () => {
      const only = await this.#narrowed(named);
      // A killed git leaves its lock behind, and only the process that runs the thread gets here.
      await rm(join(this.git.directory, "index.lock"), { force: true });
      // Its folder may have been discarded or filled from elsewhere.
      if (!only) this.#listing = undefined;
      await this.#survey(only);
      for (let pass = 0; pass < RESET_PASSES; pass++) {
        this.#listing = undefined;
        await this.git.bytes(["read-tree", "--reset", "-u", checkpoint]);
        this.#checkedOutAt = Date.now();
        const { added, passed } = await this.#survey(only);
        this.#setLeftOut(passed, await this.#currentListing());
        if (added.length === 0) return;
        await this.#removeFiles(added);
      }
    });
  }

  /** Returns some files to the current checkpoint, and removes those that it lacks. */
  async revert(paths: string[]): Promise<void> {
    const tracked = new Set(await this.tracked());
    await this.#removeFiles(paths);
    const input = nulSeparated(paths.filter((path) => tracked.has(path)));
    await this.git.bytes(["checkout-index", "--force", "--index", "-z", "--stdin"], { input });
  }

  /** The files of the current checkpoint. */
  async tracked(): Promise<string[]> {
    // It may be called outside the lock, so what it lists is not remembered.
    return [...(this.#listing ?? (await this.#list())).paths];
  }

  async #currentListing(): Promise<Listing> {
    this.#listing ??= await this.#list();
    return this.#listing;
  }

  async #list(): Promise<Listing> {
    const [files, submodules, paths] = [new Set<string>(), new Set<string>(), [] as string[]];
    for (const line of await this.git.list(["ls-files", "--stage", "-z"])) {
      const path = line.slice(line.indexOf("\t") + 1);
      (line.startsWith(SUBMODULE_MODE) ? submodules : files).add(path);
      paths.push(path);
    }
    return { files, folders: foldersOf(files), submodules, paths };
  }

  /** Undefined when a change at these paths can reach others, as through a hard link. */
  async #narrowed(named: string[] | undefined): Promise<NamedPaths | undefined> {
    for (const path of named ?? []) {
      const entry = await entryAt(join(this.root, path));
      if (path === "" || isRuleFile(path) || (entry?.isFile() && entry.nlink > 1)) return undefined;
    }
    return named && new NamedPaths(named);
  }

  #setLeftOut(paths: string[], { files, folders }: Listing): void {
    this.#passed = paths.filter((path) => !files.has(path));
    this.leftOut = byFolder(this.#passed, folders);
  }

  async #redateIndex(): Promise<void> {
    if (!this.#checkedOutAt || Date.now() - this.#checkedOutAt < CLOCK_STEP_MS) return;
    await this.#updateIndex(["--force-write-index"], []);
    this.#checkedOutAt = undefined;
  }

  /** With `only`, `passed` is still of the whole tree, and the other lists are of those paths. */
  async #survey(
    only?: NamedPaths,
  ): Promise<Record<"kept" | "added" | "gone" | "passed", string[]>> {
    const { files: tracked, folders, submodules } = await this.#currentListing();
    const skip = new Set([...this.products, ...submodules]);
    const isWanted = only && ((path: string) => only.leadsThrough(path));
    const options = { trackedFolders: folders, isWanted, reader: this.#reader };
    const { files, blockers, skipped } = await scan(this.root, tracked, skip, undefined, options);
    for (const path of submodules) {
      if (isWanted && !isWanted(path)) continue;
      if (await isWrittenSince(join(this.root, path), SUBMODULE_TIME)) skipped.push(`${path}/`);
    }
    await this.#removeFiles(blockers);
    const present = new Set(files);
    const untracked = files.filter((path) => !tracked.has(path));
    // Rules that ignore themselves would otherwise hide the team's work, and no reset could end it.
    const rules = untracked.filter(
      (path) =>
        path === ".gitignore" || (basename(path) === ".gitignore" && folders.has(dirname(path))),
    );
    // A reproduction never reaches the patch, so the repository's rules are not about it.
    const scripts = untracked.filter(isReproduction);
    const added = new Set([...rules, ...scripts, ...(await withoutIgnored(this.git, untracked))]);
    const elsewhere = only ? this.#passed.filter((path) => !only.covers(path)) : [];
    const ignored = untracked.filter((path) => !added.has(path));
    return {
      passed: [...new Set([...elsewhere, ...skipped, ...ignored])],
      kept: files.filter((path) => tracked.has(path)),
      added: [...added],
      gone: [...tracked].filter((path) => !present.has(path) && (only?.covers(path) ?? true)),
    };
  }

  /** Git reads a file for this only if it was touched and has kept its size. */
  async #edited(kept: string[]): Promise<string[]> {
    const args = ["diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=all"];
    const differing = new Set(await this.git.list(args));
    return kept.filter((path) => differing.has(path));
  }

  async #updateIndex(flags: string[], paths: string[]): Promise<void> {
    const input = nulSeparated(paths);
    await this.git.bytes(["update-index", ...flags, "-z", "--stdin"], { input });
  }

  async #removeFiles(paths: string[]): Promise<void> {
    for (const path of paths) await rm(join(this.root, path), { force: true });
    const deepestFirst = [...foldersOf(paths)].sort((a, b) => b.length - a.length);
    // Only the folders that are now empty can go.
    for (const folder of deepestFirst) await rmdir(join(this.root, folder)).catch(() => {});
  }

  async #withAccess<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      const refused = error instanceof GitError && error.message.includes("Permission denied");
      if (!refused && errorCode(error) !== "EACCES") throw error;
      await regainAccess(this.root);
      return work();
    }
  }
}
