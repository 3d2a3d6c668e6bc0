/** Runs commands on the git trees of a trial, one at a time, in the thread's own folder, where its dependencies are. */
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import type { Snapshot } from "../checkout/snapshot.ts";
import { foldersOf } from "../checkpoints/scan.ts";
import type { RunCommand } from "../commands/command-call.ts";
import { clip, endingOf } from "../commands/output.ts";
import { replaceFile, scratchFolder } from "../commands/workspace-files.ts";
import { SCRATCH_FOLDER } from "../sandbox/port.ts";
import { quote } from "../sandbox/shell-words.ts";
import type { ThreadWorkspace } from "../thread/thread-workspace.ts";
import { BuildOutput, dependencyFolders } from "./build-output.ts";
import { execute, type Place, runOwnCode, withoutFolder } from "./execute.ts";
import { NO_RUN, type SuiteRun, suiteRunOf } from "./suite-run.ts";
import { planTests } from "./test-plan.ts";
import { failuresIn } from "./test-summary.ts";
import { pathsIn } from "./trees.ts";
import type { ScriptRun } from "./trial.ts";

const OUTPUT_LENGTH = 6000;
const RUNS_KEPT = 12;

export interface TrialContext {
  workspace: ThreadWorkspace;
  now: Snapshot;
  run: RunCommand;
  signal: AbortSignal;
}

type StoredRuns = LRUCache<string, SuiteRun>;

/** Kept between trials, since all of them run the untouched code, and many repeat other runs. */
const stored = new WeakMap<ThreadWorkspace, StoredRuns>();

export class Sides {
  readonly #context: TrialContext;
  readonly #place: Place;
  readonly #output: BuildOutput;
  #runs: StoredRuns | undefined;

  /** `changed` are the paths of the code that differs between the sides, from the working folder. */
  constructor(context: TrialContext, changed: string[]) {
    this.#context = context;
    this.#place = { ...context, projects: [...foldersOf(changed)] };
    this.#output = new BuildOutput(context.workspace, changed);
  }

  /** Only inside `workspace.read`. */
  static async use<T>(
    context: TrialContext,
    changed: string[],
    work: (sides: Sides) => Promise<T>,
  ): Promise<T> {
    const sides = new Sides(context, changed);
    const { workspace } = context;
    try {
      const result = await work(sides);
      if (sides.#runs) {
        await replaceFile(join(await scratchFolder(workspace.root, "trial"), "ended"), "");
        stored.set(workspace, sides.#runs);
      }
      return result;
    } finally {
      await sides.#output.restore();
    }
  }

  script(tree: string, command: string): Promise<ScriptRun> {
    return this.#visit(tree, async () => {
      const { ran, cwd } = await runOwnCode(this.#place, ".", () => command);
      const ending = ran.limit ? `\n${endingOf(ran)}` : "";
      const output = clip(withoutFolder(ran.output, cwd).trimEnd(), OUTPUT_LENGTH) + ending;
      return { exitCode: ran.exitCode, output };
    });
  }

  /** With no paths it runs the whole suite. An earlier run of the same code in the same environment will do. */
  async tests(tree: string, paths: string[]): Promise<SuiteRun> {
    this.#runs ??= await this.#storedRuns();
    return this.#runs.get(this.#keyOf(tree, paths)) ?? this.testsAgain(tree, paths);
  }

  async testsAgain(tree: string, paths: string[]): Promise<SuiteRun> {
    const present = paths.length > 0 ? await pathsIn(this.#context.now, tree) : [];
    const own = paths.filter((path) => present.includes(path));
    if (paths.length > 0 && own.length === 0) return NO_RUN;
    const result = await this.#visit(tree, async (buildFailure) => {
      const plan = await planTests(this.#context.workspace, { paths: own });
      const run = plan ? suiteRunOf(await execute(this.#place, plan)) : NO_RUN;
      return { ...run, buildFailure };
    });
    this.#runs?.set(this.#keyOf(tree, paths), result);
    return result;
  }

  /** Sets up again for this tree. False when there is nothing to install, or it fails. */
  async install(tree: string): Promise<boolean> {
    const { workspace, signal } = this.#context;
    const isInstalled = await this.#visit(tree, () => workspace.setup.again(signal));
    this.#output.keepInstalled();
    this.#runs = noRuns();
    return isInstalled;
  }

  /** Has every side built from now on. False when they were already, or there is no way to. */
  async startBuilding(): Promise<boolean> {
    const isNew = await this.#output.require();
    if (isNew) this.#runs = noRuns();
    return isNew;
  }

  #visit<T>(tree: string, work: (buildFailure: string | undefined) => Promise<T>): Promise<T> {
    const { workspace, now, run } = this.#context;
    return workspace.visit(now, tree, async () => {
      const built = await run(await this.#output.clear());
      const output = withoutFolder(built.output, workspace.cwd);
      return work(built.exitCode === 0 ? undefined : failuresIn(output, OUTPUT_LENGTH));
    });
  }

  #keyOf(tree: string, paths: string[]): string {
    return JSON.stringify([tree, paths, this.#context.workspace.commands]);
  }

  /** Any command may have changed an installed package since the last trial, so this looks at the files. */
  async #storedRuns(): Promise<StoredRuns> {
    const { workspace, run } = this.#context;
    const runs = stored.get(workspace);
    stored.delete(workspace);
    if (!runs) return noRuns();
    const folders = dependencyFolders(workspace).map((folder) => quote(`./${folder}`));
    const ended = `${SCRATCH_FOLDER}/trial/ended`;
    const caches = String.raw`\( -name .cache -o -name '.vite*' -o -name __pycache__ \) -prune`;
    const newer = `find ${folders.join(" ")} ${caches} -o -cnewer ${ended} -print 2>/dev/null`;
    const script = `[ -f ${ended} ] && [ -z "$(${newer} | head -1)" ]`;
    const { exitCode } = await run(script, { cwd: workspace.root });
    return exitCode === 0 ? runs : noRuns();
  }
}

function noRuns(): StoredRuns {
  return new LRUCache({ max: RUNS_KEPT });
}
