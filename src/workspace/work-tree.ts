import { rm, rmdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { errorCode, regainAccess } from "./disk.ts";
import { Git, nulSeparated, SUBMODULE_MODE } from "./git.ts";
import { byFolder, isWrittenSince } from "./left-out.ts";
import { GitError } from "./run-git.ts";
import { foldersOf, scan, withoutIgnored } from "./scan.ts";
import { findExcess, TooLarge } from "./size-limit.ts";

/** Each pass can uncover files that a stray .gitignore or link hid from the one before. */
const RESET_PASSES = 8;

/** The files that commands see, and their way into and out of git. */
export class WorkTree {
  readonly root: string;
  readonly git: Git;
  /** What the repository's `setup` made, which is not the team's work. */
  products: string[] = [];
  /** What lay here at the last `record` or `reset` and is not in its tree, caches and products aside. */
  leftOut: string[] = [];

  constructor(root: string, gitDirectory: string) {
    this.root = root;
    this.git = new Git(gitDirectory, { workTree: root });
  }

  /** Stores the files as they are now, and gives their tree. `forced` ones count though ignored. */
  record(forced: string[] = []): Promise<string> {
    return this.withAccess(async () => {
      const { kept, added, gone, passed } = await this.survey();
      const edited = await this.edited(kept);
      const excess = await findExcess(this.git, this.root, [...added, ...edited]);
      // A large file may hold what was deleted, or have been ignored until now. Then it cannot go alone.
      const isAllOrNothing =
        gone.length > 0 || edited.some((path) => basename(path) === ".gitignore");
      if (excess) throw new TooLarge(isAllOrNothing ? { ...excess, paths: [] } : excess);
      if (gone.length > 0) await this.updateIndex(["--force-remove"], gone);
      await this.updateIndex(["--add", "--remove", "--replace"], [...kept, ...added, ...forced]);
      // Git passes over some names without failing, such as one that is not UTF-8.
      const tracked = added.length + forced.length > 0 ? await this.tracked() : kept;
      const stored = new Set(tracked);
      this.leftOut = byFolder(
        [...passed, ...added].filter((path) => !stored.has(path)),
        tracked,
      );
      return this.git.text(["write-tree"]);
    });
  }

  /** Returns the files to a checkpoint. Ignored files stay. */
  reset(checkpoint: string): Promise<void> {
    return this.withAccess(async () => {
      // A killed git leaves its lock behind, and only the thread's holder ever gets here.
      await rm(join(this.git.directory, "index.lock"), { force: true });
      await this.survey();
      for (let pass = 0; pass < RESET_PASSES; pass++) {
        await this.git.bytes(["read-tree", "--reset", "-u", checkpoint]);
        const { kept, added, passed } = await this.survey();
        this.leftOut = byFolder(passed, kept);
        if (added.length === 0) return;
        await this.removeFiles(added);
      }
    });
  }

  /** Returns some files to the current checkpoint, and removes those that it lacks. */
  async revert(paths: string[]): Promise<void> {
    const tracked = new Set(await this.tracked());
    await this.removeFiles(paths);
    const input = nulSeparated(paths.filter((path) => tracked.has(path)));
    await this.git.bytes(["checkout-index", "--force", "--index", "-z", "--stdin"], { input });
  }

  /** The files of the current checkpoint. */
  tracked(): Promise<string[]> {
    return this.git.list(["ls-files", "-z"]);
  }

  private async survey(): Promise<Record<"kept" | "added" | "gone" | "passed", string[]>> {
    const tracked = new Set<string>();
    // Submodules stay as the repository has them, and git is never pointed at their folders.
    const submodules = new Set<string>();
    for (const line of await this.git.list(["ls-files", "--stage", "-z"])) {
      const path = line.slice(line.indexOf("\t") + 1);
      (line.startsWith(SUBMODULE_MODE) ? submodules : tracked).add(path);
    }
    const skip = new Set([...this.products, ...submodules]);
    const { files, traps, skipped } = await scan(this.root, tracked, skip);
    for (const path of submodules) {
      if (await isWrittenSince(join(this.root, path), 0)) skipped.push(`${path}/`);
    }
    await this.removeFiles(traps);
    const present = new Set(files);
    const untracked = files.filter((path) => !tracked.has(path));
    // Rules that ignore themselves would otherwise hide the team's work, and no reset could end it.
    const folders = foldersOf(tracked).add(".");
    const rules = untracked.filter(
      (path) => basename(path) === ".gitignore" && folders.has(dirname(path)),
    );
    const added = new Set([...rules, ...(await withoutIgnored(this.git, untracked))]);
    return {
      passed: [...skipped, ...untracked.filter((path) => !added.has(path))],
      kept: files.filter((path) => tracked.has(path)),
      added: [...added],
      gone: [...tracked].filter((path) => !present.has(path)),
    };
  }

  /** Git reads a file for this only if it was touched and has kept its size. */
  private async edited(kept: string[]): Promise<string[]> {
    const args = ["diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=all"];
    const differing = new Set(await this.git.list(args));
    return kept.filter((path) => differing.has(path));
  }

  private async updateIndex(flags: string[], paths: string[]): Promise<void> {
    const input = nulSeparated(paths);
    await this.git.bytes(["update-index", ...flags, "-z", "--stdin"], { input });
  }

  private async removeFiles(paths: string[]): Promise<void> {
    for (const path of paths) await rm(join(this.root, path), { force: true });
    const deepestFirst = [...foldersOf(paths)].sort((a, b) => b.length - a.length);
    // Only the folders that are now empty can go.
    for (const folder of deepestFirst) await rmdir(join(this.root, folder)).catch(() => {});
  }

  private async withAccess<T>(work: () => Promise<T>): Promise<T> {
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
