import { join } from "node:path";
import type { Settings } from "../../config/settings.ts";
import type { Preparer } from "../../team/tool.ts";
import type { Reporter, WorkbenchRequest } from "../../team/workbench.ts";
import type { Snapshot } from "../checkout/snapshot.ts";
import type { Source } from "../checkout/source.ts";
import { StartingFiles } from "../checkout/starting-files.ts";
import type { WorkTree } from "../checkpoints/work-tree.ts";
import type { Workspace } from "../commands/port.ts";
import { entryAt, remove } from "../files/disk.ts";
import type { SandboxOffer } from "../sandbox/port.ts";
import { isLockfile } from "./cache.ts";
import { SetupError, setUpAsConfigured } from "./configured.ts";
import { hasConsent, needsApproval, verdictOn } from "./consent.ts";
import { install } from "./install.ts";
import { INSTALLING, type Job, runScript, type SetupSettings } from "./job.ts";
import { shadowedFolders } from "./own-code.ts";
import { firstChoice, type Plan, planFromManifests } from "./plan.ts";
import {
  findProducts,
  hasAside,
  type Outcome,
  putBack,
  readReceipt,
  removeReceipt,
  writeReceipt,
} from "./products.ts";
import { approvalRequest, noteFor, noticeOf } from "./words.ts";
import { setUpAsWorkedOut } from "./worked-out.ts";

const SILENT: Reporter = { during: (_activity, work) => work(), notice: async () => {} };

interface Parts {
  request: WorkbenchRequest;
  tree: WorkTree;
  source: Source;
  settings: Settings;
  sandbox(): Promise<SandboxOffer>;
}

/** One work tree's dependencies. The workspace calls it under its lock. */
export class Setup {
  /** The repository has a `setup`, but there is no sandbox to run it in. */
  isSkipped = false;
  readonly #parts: Parts & { repo: SetupSettings };
  readonly #told = new Set<string>();
  /** Those that must lead PYTHONPATH, from the working folder. */
  #pythonFolders: string[] = [];
  #now: Snapshot | undefined;
  #outcome: Outcome | undefined;
  #error: SetupError | undefined;

  constructor(parts: Parts) {
    const { source, settings } = parts;
    const own = source.kind === "repo" ? source.settings : { setupEnv: {}, env: {} };
    this.#parts = { ...parts, repo: { ...own, ...settings.commands } };
  }

  /** The repository's commands and variables, with what set-up has found out so far. */
  commands(cwd: string): Workspace["commands"] {
    const { test, lint, env, timeoutMs } = this.#parts.repo;
    const folders = this.#pythonFolders.map((folder) => join(cwd, folder));
    const PYTHONPATH = [...folders, env.PYTHONPATH].filter(Boolean).join(":");
    const own = {
      // `uv run` would first try to install the groups that were left out.
      ...(this.#outcome?.script?.includes(".venv") && { UV_NO_SYNC: "1" }),
      ...env,
      ...(PYTHONPATH && { PYTHONPATH }),
    };
    return { test, foundTest: this.#outcome?.test, lint, env: own, timeoutMs };
  }

  /** The `setup` of the settings or the command line. */
  get configured(): string | undefined {
    return this.#parts.repo.setup;
  }

  /** Before the files are laid out: runs the repository's own `setup`, or finds what is installed. */
  async open(now: Snapshot, isDeferred: boolean, signal: AbortSignal): Promise<void> {
    const { tree, repo } = this.#parts;
    // An install can take minutes, so one that failed is not tried again by every tool call.
    if (this.#error) throw this.#error;
    this.#now = now;
    if (await hasAside(tree)) await this.#undoUnfinished(now);
    if (!repo.setup) {
      const receipt = await readReceipt(tree);
      tree.products = receipt?.products ?? [];
      if (!receipt) await this.#forget();
      return;
    }
    const job = isDeferred ? undefined : await this.#job(now, signal);
    this.isSkipped = !isDeferred && !job;
    if (!job) return this.#forget();
    await setUpAsConfigured(job, repo.setup).catch((error: unknown) => {
      if (error instanceof SetupError) this.#error = error;
      throw error;
    });
  }

  /** What a person who approves the next command would be approving with it. */
  async pending(now: Snapshot): Promise<string | undefined> {
    const { repo, settings } = this.#parts;
    if (this.#outcome || repo.setup || !needsApproval(settings)) return undefined;
    const script = firstChoice(await planFromManifests(await StartingFiles.of(now)));
    const isOpen = script && (await verdictOn({ now }, script)) === undefined;
    return isOpen ? approvalRequest(script) : undefined;
  }

  /** Before the first command. `layOut` returns the files to the checkpoint. */
  async ensure(
    now: Snapshot,
    options: { signal: AbortSignal; preparer?: Preparer | undefined; layOut(): Promise<void> },
  ): Promise<void> {
    const { signal, preparer, layOut } = options;
    const isDone = this.#outcome || now.source.kind === "empty";
    const job = isDone ? undefined : await this.#job(now, signal);
    if (!job) return;
    const files = await StartingFiles.of(now);
    const plan = await planFromManifests(files);
    let outcome: Outcome = { test: plan.test };
    if (!job.repo.setup) {
      const { tree } = job;
      const { run = 0 } = this.#parts.request;
      let receipt = await readReceipt(tree);
      if (!receipt?.outcome || (receipt.failedIn ?? run) !== run) {
        const { isNew, ...made } = await setUpAsWorkedOut({ ...job, files, plan, preparer });
        const { script, failure, test, caveats } = made.outcome ?? {};
        if (failure || caveats?.length || (isNew && (script || test))) {
          await job.report.notice(noticeOf(now.source, made.outcome ?? {}));
        }
        tree.products = made.products;
        if (isNew) await layOut();
        if ((script || failure) && (await changesManifests(now))) {
          const isMended = await this.#reinstall(job, plan, made.outcome);
          if (isMended && failure) made.outcome = { test };
          await layOut();
        }
        receipt = { ...made, ...(made.outcome?.failure && { failedIn: run }) };
        await writeReceipt(tree, receipt);
      }
      outcome = receipt.outcome ?? outcome;
    }
    this.#pythonFolders = await shadowedFolders(files, (script) => runScript(job, script));
    this.#outcome = outcome;
  }

  /** What went wrong with the install, once for each role. */
  noteFor(role: string): string {
    if (!this.#outcome || this.#told.has(role)) return "";
    this.#told.add(role);
    return noteFor(this.#outcome);
  }

  /** Installs once more, on the files as they lie. So it gets no `setupEnv`, and is never shared. */
  async again(signal: AbortSignal): Promise<boolean> {
    const job = this.#now && (await this.#job(this.#now, signal));
    if (!job) return false;
    const plan = await planFromManifests(await StartingFiles.of(job.now));
    const isMended = await this.#reinstall(job, plan, this.#outcome);
    if (isMended) this.#outcome = { ...this.#outcome, failure: undefined };
    return isMended;
  }

  async #reinstall(job: Job, plan: Plan, outcome: Outcome | undefined): Promise<boolean> {
    const script = job.repo.setup ?? (outcome?.isFromModel ? outcome.script : undefined);
    // What is installed already must outlive a failure.
    const planned = plan.projects.map((ways) => ways.map((way) => ({ ...way, undo: undefined })));
    const projects = script ? [[{ fetch: script }]] : planned;
    if (projects.length === 0) return false;
    if (!job.repo.setup && !(await hasConsent(job, firstChoice({ projects })))) return false;
    const { failure } = await job.report.during(INSTALLING, () => install(job, projects));
    return !failure;
  }

  async #job(now: Snapshot, signal: AbortSignal): Promise<Job | undefined> {
    const { request, tree, repo, settings, sandbox } = this.#parts;
    const offer = await sandbox();
    if ("off" in offer) return undefined;
    const report = request.report ?? SILENT;
    return { now, tree, repo, settings, sandbox: offer.sandbox, report, signal };
  }

  #forget(): Promise<void> {
    this.#outcome = undefined;
    return removeReceipt(this.#parts.tree);
  }

  /** A crash, a stop or a question to people cut an install short. */
  async #undoUnfinished({ history, start }: Snapshot): Promise<void> {
    const { tree } = this.#parts;
    const entries = await history.git.entries(start.checkpoint);
    const leftovers = (await entryAt(tree.root)) ? await findProducts(tree.root, entries) : [];
    for (const path of leftovers) await remove(join(tree.root, path));
    await putBack(tree, entries);
  }
}

async function changesManifests({ history, start, checkpoint }: Snapshot): Promise<boolean> {
  if (checkpoint === start.checkpoint) return false;
  return (await history.git.changedPaths(start.checkpoint, checkpoint)).some(isLockfile);
}
