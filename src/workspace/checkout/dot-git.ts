import { copyFile, mkdir, stat, utimes, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { WorkTree } from "../checkpoints/work-tree.ts";
import { remove, unlessMissing } from "../files/disk.ts";
import { ATTACHMENTS_FOLDER, staysOutOfPatch } from "../files/reserved-names.ts";
import { configSection, literalPattern } from "../git/config-syntax.ts";
import { EXACT_BYTES, Git, nulSeparated } from "../git/git.ts";
import { SCRATCH_FOLDER } from "../sandbox/port.ts";
import type { BaseHistory } from "./base-history.ts";

/** What the checkout looks like from inside. */
export interface DotGitOptions {
  branch: string;
  /** The remote's address, without credentials. */
  origin: string | undefined;
  /** Lines for `config` and `info/attributes`. */
  config: string;
  attributes: string;
}

/** The files of the history's folder that belong in `.git`. */
export const HISTORY_FILES = ["packed-refs", "shallow"];

const SETTINGS = `[core]
	repositoryformatversion = 0
	bare = false
	# Owners and inodes look different from inside a sandbox.
	checkStat = minimal
[gc]
	auto = 0
[user]
	name = Troupe
	email = troupe@localhost
`;

/**
 * The workspace's `.git`. It is written afresh before each command, and no git outside the sandbox
 * reads it, so whatever a command does to it ends with that command.
 */
export class DotGit {
  readonly #tree: WorkTree;
  readonly #history: BaseHistory;
  readonly #options: DotGitOptions;
  readonly #index: string;
  /** The version of the checkpoints' index that was last looked at, and the new files in it. */
  #seen: { version: string; added: string } | undefined;

  constructor(tree: WorkTree, history: BaseHistory, options: DotGitOptions) {
    this.#tree = tree;
    this.#history = history;
    this.#options = options;
    this.#index = join(history.folder, "index");
  }

  /** Only while no command runs in the workspace. */
  async write(): Promise<void> {
    const folder = join(this.#tree.root, ".git");
    const head = await this.#history.head();
    await Promise.all([remove(folder), this.#updateIndex(head)]);
    const files = Object.entries(this.#contents(head, this.#history.folder));
    await Promise.all(
      files.map(async ([name, text]) => {
        await mkdir(dirname(join(folder, name)), { recursive: true });
        await writeFile(join(folder, name), text, {
          mode: name.startsWith("hooks/") ? 0o755 : 0o644,
        });
      }),
    );
    await Promise.all([
      copyIndex(this.#index, join(folder, "index")),
      ...HISTORY_FILES.map((name) =>
        unlessMissing(copyFile(join(this.#history.folder, name), join(folder, name))),
      ),
    ]);
  }

  #contents(head: string, history: string): Record<string, string> {
    const { branch, origin, config, attributes } = this.#options;
    const notWork = this.#tree.products.map((path) => `/${literalPattern(path)}`);
    const fetch = "+refs/heads/*:refs/remotes/origin/*";
    const remote = origin ? configSection("remote", "origin", { url: origin, fetch }) : "";
    return {
      HEAD: `ref: refs/heads/${branch}\n`,
      config: SETTINGS + remote + config,
      [`refs/heads/${branch}`]: `${head}\n`,
      ...(origin && {
        [`refs/remotes/origin/${branch}`]: `${head}\n`,
        "refs/remotes/origin/HEAD": `ref: refs/remotes/origin/${branch}\n`,
      }),
      "objects/info/alternates": `${join(history, "objects")}\n`,
      "info/attributes": `* ${EXACT_BYTES}\n${attributes}`,
      "info/exclude": `${[SCRATCH_FOLDER, ATTACHMENTS_FOLDER, ...notWork].join("\n")}\n`,
      "hooks/reference-transaction": refuseCommits(head),
    };
  }

  /**
   * The index has the base's files, and the team's new ones as "to be added", so that `git diff` shows
   * all of the work. It starts as a copy of the checkpoints' index, which spares git reading every file.
   */
  async #updateIndex(head: string): Promise<void> {
    const { git, root } = this.#tree;
    const source = join(git.directory, "index");
    const { ino, ctimeMs } = await stat(source);
    const version = `${ino} ${ctimeMs}`;
    if (version === this.#seen?.version) return;
    const flags = ["--cached", "--name-only", "-z", "--no-renames", "--diff-filter=A"];
    const paths = await git.list(["diff-index", ...flags, head, "--"]);
    const added = nulSeparated(paths);
    if (added !== this.#seen?.added) {
      const own = new Git(git.directory, { workTree: root, index: this.#index });
      const objects = join(this.#history.folder, "objects");
      await mkdir(objects, { recursive: true });
      await remove(`${this.#index}.lock`);
      await copyIndex(source, this.#index);
      await own.bytes(["reset", "--quiet", "--intent-to-add", head, "--", "."]);
      const notWork = paths.filter(staysOutOfPatch);
      if (notWork.length > 0) {
        const input = nulSeparated(notWork);
        await own.bytes(["update-index", "--force-remove", "-z", "--stdin"], { input });
      }
      // A file that is to be added refers to the empty blob.
      const env = { GIT_OBJECT_DIRECTORY: objects };
      if (added) await git.bytes(["hash-object", "-w", "--stdin"], { env });
    }
    this.#seen = { version, added };
  }
}

/** By an index's time git knows which files may have changed in the second that it was written. */
async function copyIndex(from: string, to: string): Promise<void> {
  const [{ mtime }] = await Promise.all([stat(from), copyFile(from, to)]);
  await utimes(to, mtime, mtime);
}

/** A commit or a stash would be gone by the next command, and a stash would take the work with it. */
function refuseCommits(head: string): string {
  return `#!/bin/sh
[ "$1" = prepared ] || exit 0
grep -E ' refs/(heads/|stash$)' | grep -qvE ' (${head}|0+) ' || exit 0
echo 'Git here is for reading: there are no commits or stashes. Your changes are recorded for you.' >&2
exit 1
`;
}
