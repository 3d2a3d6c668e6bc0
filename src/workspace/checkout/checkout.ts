import { mkdir, realpath, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Settings } from "../../config/settings.ts";
import type { WorkTree } from "../checkpoints/work-tree.ts";
import { configSection } from "../git/config-syntax.ts";
import { Git } from "../git/git.ts";
import type { Sandbox, SandboxCommand } from "../sandbox/port.ts";
import { quote } from "../sandbox/shell-words.ts";
import { ARRIVING, BaseHistory, type InBackground } from "./base-history.ts";
import { DotGit, HISTORY_FILES } from "./dot-git.ts";
import { type Extras, type ExtrasJob, loadExtras, NO_EXTRAS } from "./extras.ts";
import { lfsRules } from "./lfs.ts";
import { withoutCredentials } from "./remote.ts";
import { remoteOf } from "./start.ts";
import { laySubmodules } from "./submodules.ts";

interface Parts extends Pick<ExtrasJob, "source" | "start" | "announce" | "signal"> {
  tree: WorkTree;
  settings: Settings;
  /** The names under `repos` that this channel may use. */
  openRepos: string[];
  closing: AbortSignal;
  inBackground: InBackground | undefined;
}

/** Beside the files. All that a command can read outside them. */
const BASE_FOLDER = "base";

/** The first command waits this long for the history, which is enough for most repositories. */
const FIRST_WAIT_MS = 1000;
const GIT_WAITS_SECONDS = 90;
/** Of a workspace's cap on its size. */
const LFS_SHARE = 0.25;

/** What makes a workspace's files a checkout: git for its commands, LFS files and submodules. */
export class Checkout {
  readonly history: BaseHistory;
  readonly extras: Extras;
  readonly #tree: WorkTree;
  readonly #dotGit: DotGit;
  #waitMs = FIRST_WAIT_MS;

  private constructor(tree: WorkTree, history: BaseHistory, dotGit: DotGit, extras: Extras) {
    this.#tree = tree;
    this.history = history;
    this.#dotGit = dotGit;
    this.extras = extras;
  }

  /** Comes before the files are written, so that git can write the LFS ones whole. */
  static async open(parts: Parts): Promise<Checkout> {
    const { source, start, tree, settings } = parts;
    const { dataDir, repos, sandbox } = settings;
    const { git } = tree;
    const remote = remoteOf(source, start, dataDir);
    const folder = join(await realpath(dirname(tree.root)), BASE_FOLDER);
    const lfsFolder = join(folder, "lfs");
    const openRepos = Object.fromEntries(
      Object.entries(repos).filter(([name]) => parts.openRepos.includes(name)),
    );
    const mostLfsMb = Math.floor(sandbox.diskMb * LFS_SHARE);
    const job = { ...parts, git: new Git(git.directory), openRepos, dataDir, lfsFolder, mostLfsMb };
    const extras = remote ? await loadExtras({ ...job, remote }) : NO_EXTRAS;
    const lfs = lfsRules(lfsFolder, extras.lfsPaths);
    if (extras.lfsPaths.length > 0) await job.git.setRules(lfs);
    // Scripts often run `git submodule update`, which then has nothing to do.
    const skipped = extras.submodules.map(({ name }) =>
      configSection("submodule", name, { update: "none" }),
    );
    const history = new BaseHistory({ ...parts, folder, git: job.git, remote });
    const dotGit = new DotGit(tree, history, {
      branch: start.base?.branch ?? start.base?.localBranch ?? "main",
      origin: source.kind === "repo" ? withoutCredentials(source.settings.url) : start.base?.origin,
      config: lfs.config + skipped.join(""),
      attributes: lfs.attributes,
    });
    return new Checkout(tree, history, dotGit, extras);
  }

  laySubmodules(): Promise<void> {
    return laySubmodules(
      new Git(this.#tree.git.directory),
      this.#tree.root,
      this.extras.submodules,
    );
  }

  /** Only for use under the workspace's lock. */
  async run(sandbox: Sandbox, command: SandboxCommand): ReturnType<Sandbox["run"]> {
    const timeout = sleep(this.#waitMs, false, { ref: false });
    const hasHistory = await Promise.race([this.history.fetch(), timeout]);
    this.#waitMs = 0;
    if (!hasHistory) await this.history.packHeadAlone(command.signal);
    await Promise.all([this.#dotGit.write(), this.laySubmodules()]);
    const { folder } = this.history;
    const prelude = hasHistory ? "" : await makeGitWait(folder, await realpath(command.workspace));
    const read = [folder, ...(command.read ?? [])];
    return sandbox.run({ ...command, script: prelude + command.script, read });
  }
}

/** Gives the start of a script in which only git waits for the history. Other programs go ahead. */
async function makeGitWait(history: string, workspace: string): Promise<string> {
  const bin = join(history, "bin");
  const program = `#!/bin/sh
history=${quote(history)} dot_git=${quote(join(workspace, ".git"))} waited=0
while [ -e "$history/${ARRIVING}" ] && [ $((waited += 1)) -le ${GIT_WAITS_SECONDS} ]; do sleep 1; done
if [ -e "$history/packed-refs" ] && [ ! -e "$history/${ARRIVING}" ]; then
  for name in ${HISTORY_FILES.join(" ")}; do
    if [ ! -e "$history/$name" ]; then rm -f "$dot_git/$name"
    else cp "$history/$name" "$dot_git/$name.$$" && mv "$dot_git/$name.$$" "$dot_git/$name"; fi
  done 2>/dev/null
else echo 'Note: the history has not been fetched yet, so git shows only the newest commit.' >&2; fi
real=$(IFS=:; for folder in $PATH; do
  [ "$folder" != "$history/bin" ] && [ -x "$folder/git" ] && echo "$folder/git" && break
done)
exec "\${real:?git is not installed}" "$@"
`;
  await mkdir(bin, { recursive: true });
  await writeFile(join(bin, "git"), program, { mode: 0o755 });
  return `PATH=${quote(bin)}:$PATH; `;
}
