import { execFileSync, spawnSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { Ci } from "./ci.ts";
import { Remarks } from "./remarks.ts";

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
  return execFileSync("git", args, {
    cwd,
    env: GIT_ENV,
    input,
    stdio: "pipe",
    maxBuffer: 2 ** 28,
  }).toString();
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
  author: string;
  /** The fork that holds `head`. */
  fork?: Repository;
  /** Set it to give that answer in place of git's. GitHub gives null while it works it out. */
  mergeable?: boolean | null;
}

/** The account that owns the server's tokens. */
export const TOKEN_OWNER = "olive";

/** A hosted repository, as its owner sees and changes it. */
export class Repository {
  readonly pulls: Pull[] = [];
  /** Their comments are among `remarks`. */
  readonly issues = new Map<number, { title: string; body: string | null; author?: string }>();
  readonly remarks = new Remarks();
  readonly ci: Ci;
  /** Anyone else has none. A login that ends in `[bot]` is an app's. */
  readonly access = new Map<string, "admin" | "write" | "read">([
    [TOKEN_OWNER, "admin"],
    ["carol", "write"],
    ["rita", "read"],
  ]);
  /** False, as in a private repository on a free plan. */
  allowsDrafts = true;
  isPublic = false;
  /** The contents in Git LFS, by their SHA-256. */
  readonly lfs = new Map<string, Buffer>();
  readonly fullName: string;
  readonly url: string;
  readonly directory: string;
  readonly defaultBranch: string;
  readonly #pullRefs = new Map<string, string>();
  readonly #merges = new Map<string, boolean>();

  constructor(fullName: string, url: string, directory: string, defaultBranch: string) {
    this.fullName = fullName;
    this.url = url;
    this.ci = new Ci(url.replace(/\.git$/, ""));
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
    // Polling asks for this often, and reading the file saves a process.
    const loose = join(this.directory, "refs/heads", branch);
    if (existsSync(loose)) return readFileSync(loose, "utf8").trim();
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
    return this.tip(branch);
  }

  pull(number: number) {
    return this.pulls.find((pull) => pull.number === number);
  }

  /** Opens a pull request as a person would, from a branch of this repository or of `fork`. */
  openPull(request: Partial<Pull> & { head: string }) {
    const taken = [...this.pulls.map(({ number }) => number), ...this.issues.keys()];
    const number = request.number ?? Math.max(0, ...taken) + 1;
    const pull: Pull = {
      number,
      url: `${this.url.replace(/\.git$/, "")}/pull/${number}`,
      title: request.head,
      body: "",
      base: this.defaultBranch,
      draft: false,
      state: "open",
      merged: false,
      author: "carol",
      ...request,
    };
    this.pulls.push(pull);
    return pull;
  }

  headOf({ lastCommit, fork, head }: Pull) {
    return lastCommit ?? (fork ?? this).tip(head);
  }

  /** Brings `refs/pull/N/head` up to date, which is the only way to a fork's commits. */
  updatePullRefs() {
    for (const pull of this.pulls.filter(({ state }) => state === "open")) {
      const ref = `refs/pull/${pull.number}/head`;
      const head = this.headOf(pull);
      if (this.#pullRefs.get(ref) === head) continue;
      const from = (pull.fork ?? this).directory;
      git(this.directory, ["fetch", from, `+refs/heads/${pull.head}:${ref}`]);
      this.#pullRefs.set(ref, head);
    }
  }

  isMergeable(pull: Pull) {
    if (pull.mergeable !== undefined) return pull.mergeable;
    if (pull.state === "closed") return null;
    const commits = [this.tip(pull.base), this.headOf(pull)];
    if (!this.#merges.has(String(commits))) {
      if (pull.fork) this.updatePullRefs();
      const options = { cwd: this.directory, env: GIT_ENV };
      const { status } = spawnSync("git", ["merge-tree", "--write-tree", ...commits], options);
      this.#merges.set(String(commits), status === 0);
    }
    return this.#merges.get(String(commits));
  }

  /** What a pull request changes under a path, up to `commit`. */
  diff(pull: Pull, path: string, commit = this.headOf(pull)) {
    this.updatePullRefs();
    return git(this.directory, [
      "-c",
      "core.quotePath=false",
      "diff",
      `${pull.base}...${commit}`,
      "--",
      path,
    ]);
  }

  /** Closes a pull request and deletes its branch, after a squash merge if asked. */
  closePull(number: number, { merge = false } = {}) {
    const pull = this.pull(number);
    if (!pull) throw new Error(`There is no pull request ${number}.`);
    this.updatePullRefs();
    if (merge) {
      const folder = this.clone(pull.base);
      git(folder, ["merge", "--squash", this.headOf(pull)]);
      git(folder, ["commit", "-m", pull.title]);
      git(folder, ["push", "origin", pull.base]);
    }
    Object.assign(pull, { state: "closed", merged: merge, lastCommit: this.headOf(pull) });
    if (!pull.fork) git(this.directory, ["branch", "-D", pull.head]);
  }

  private lines(...args: string[]) {
    return git(this.directory, args).split("\n").filter(Boolean);
  }
}
