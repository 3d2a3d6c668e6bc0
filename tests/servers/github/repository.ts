import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** `null` deletes a file. */
export type Files = Record<
  string,
  string | Uint8Array | null | { link: string } | { executable: string }
>;

export const GIT_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "Test",
  GIT_AUTHOR_EMAIL: "test@example.com",
  GIT_COMMITTER_NAME: "Test",
  GIT_COMMITTER_EMAIL: "test@example.com",
};

/** Without the permission, each workflow file of a pushed branch must be on another branch as it is. */
const WORKFLOW_HOOK = `#!/bin/sh
[ -n "$LACKS_WORKFLOW_PERMISSION" ] || exit 0
for path in $(git ls-tree -r --name-only "$3" -- .github/workflows); do
  for other in $(git for-each-ref --format='%(refname)' refs/heads); do
    [ "$other" != "$1" ] && git diff --quiet "$other" "$3" -- "$path" && continue 2
  done
  echo "refusing to allow a Personal Access Token to create or update workflow \\\`$path\\\` without \\\`workflow\\\` scope"
  exit 1
done
`;

export function git(cwd: string, args: string[], input?: Uint8Array) {
  return execFileSync("git", args, { cwd, env: GIT_ENV, input, stdio: "pipe" }).toString();
}

export function writeFiles(folder: string, files: Files) {
  for (const [path, content] of Object.entries(files)) {
    const place = join(folder, path);
    rmSync(place, { force: true });
    if (content === null) continue;
    mkdirSync(dirname(place), { recursive: true });
    if (typeof content === "string" || content instanceof Uint8Array) writeFileSync(place, content);
    else if ("link" in content) symlinkSync(content.link, place);
    else {
      writeFileSync(place, content.executable);
      chmodSync(place, 0o755);
    }
  }
}

export interface Pull {
  number: number;
  url: string;
  title: string;
  body: string;
  head: string;
  base: string;
  draft: boolean;
  state: "open" | "closed";
  merged: boolean;
  /** Kept once the pull request is closed, as its branch may then go. */
  lastCommit?: string;
}

/** A hosted repository, as its owner sees and changes it. */
export class Repository {
  readonly pulls: Pull[] = [];
  readonly issues = new Map<number, { title: string; body: string | null; comments: string[] }>();
  /** False, as in a private repository on a free plan. */
  allowsDrafts = true;
  isPublic = false;
  /** The contents in Git LFS, by their SHA-256. */
  readonly lfs = new Map<string, Buffer>();
  readonly fullName: string;
  readonly url: string;
  readonly directory: string;
  readonly defaultBranch: string;

  constructor(fullName: string, url: string, directory: string, defaultBranch: string) {
    this.fullName = fullName;
    this.url = url;
    this.directory = directory;
    this.defaultBranch = defaultBranch;
    mkdirSync(directory, { recursive: true });
    git(directory, ["init", "--bare", `--initial-branch=${defaultBranch}`]);
    writeFiles(directory, { "hooks/update": { executable: WORKFLOW_HOOK } });
  }

  branches() {
    return this.lines("for-each-ref", "--format=%(refname:short)", "refs/heads");
  }

  tip(branch = this.defaultBranch) {
    return git(this.directory, ["rev-parse", `refs/heads/${branch}`]).trim();
  }

  paths(branch = this.defaultBranch) {
    return this.lines("-c", "core.quotePath=false", "ls-tree", "-r", "--name-only", branch);
  }

  /** Undefined when the branch has no such file. */
  file(path: string, branch = this.defaultBranch) {
    if (!this.paths(branch).includes(path)) return undefined;
    return git(this.directory, ["cat-file", "blob", `${branch}:${path}`]);
  }

  /** The subjects of the commits that the branch adds to `base`, oldest first. */
  commits(branch: string, base = this.defaultBranch) {
    return this.lines("log", "--reverse", "--format=%s", `${base}..${branch}`, "--");
  }

  /** A fresh checkout, which goes when the server closes. */
  clone(branch = this.defaultBranch) {
    const folder = mkdtempSync(`${this.directory}-checkout-`);
    const existing = this.branches().includes(branch);
    git(folder, ["clone", ...(existing ? ["--branch", branch] : []), this.directory, "."]);
    return folder;
  }

  /** Commits as a person would. A new branch starts from the default one. */
  commit(files: Files, { branch = this.defaultBranch, message = "Change files" } = {}) {
    const folder = this.clone(branch);
    writeFiles(folder, files);
    git(folder, ["add", "--all", "--force"]);
    git(folder, ["commit", "--allow-empty", "-m", message]);
    git(folder, ["push", "origin", `HEAD:refs/heads/${branch}`]);
  }

  /** Closes a pull request and deletes its branch, after a squash merge if asked. */
  closePull(number: number, { merge = false } = {}) {
    const pull = this.pulls[number - 1];
    if (!pull) throw new Error(`There is no pull request ${number}.`);
    if (merge) {
      const folder = this.clone(pull.base);
      git(folder, ["merge", "--squash", `origin/${pull.head}`]);
      git(folder, ["commit", "-m", pull.title]);
      git(folder, ["push", "origin", pull.base]);
    }
    Object.assign(pull, { state: "closed", merged: merge, lastCommit: this.tip(pull.head) });
    git(this.directory, ["branch", "-D", pull.head]);
  }

  private lines(...args: string[]) {
    return git(this.directory, args).split("\n").filter(Boolean);
  }
}
