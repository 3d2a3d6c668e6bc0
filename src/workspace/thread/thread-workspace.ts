import { mkdir } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import type { Settings } from "../../config/settings.ts";
import type { Preparation, Preparer } from "../../team/tool.ts";
import { type BlobStore, THROWAWAY, type WorkbenchRequest } from "../../team/workbench.ts";
import type { InBackground } from "../checkout/base-history.ts";
import { Checkout } from "../checkout/checkout.ts";
import { loadOrigin, type Origin } from "../checkout/origin.ts";
import { FORK_ON_HOST } from "../checkout/pull-files.ts";
import type { Snapshot } from "../checkout/snapshot.ts";
import { partOf, type Source, sourceOf } from "../checkout/source.ts";
import type { Announce } from "../checkout/start.ts";
import { dropOutdated } from "../checkout/updates.ts";
import { History } from "../checkpoints/history.ts";
import { covers, noteLeftOut } from "../checkpoints/left-out.ts";
import { checkNoTextIsLost } from "../checkpoints/lost-text.ts";
import { TooLarge } from "../checkpoints/size-limit.ts";
import { WorkTree } from "../checkpoints/work-tree.ts";
import type { Workspace } from "../commands/port.ts";
import { digest, remove } from "../files/disk.ts";
import { withLock } from "../files/lock.ts";
import { pathFrom, resolveInside } from "../files/paths.ts";
import { Git } from "../git/git.ts";
import { checkGitVersion } from "../git/run-git.ts";
import type { Sandbox, SandboxOffer } from "../sandbox/port.ts";
import { Setup } from "../setup/setup.ts";
import { erasureMarkOf, markFolder, markOfFolder, threadFolder } from "./folders.ts";

/** What the workspaces of one process share. */
interface Services {
  settings: Settings;
  hidden: string[];
  sandbox(): Promise<SandboxOffer>;
  inBackground?: InBackground;
}

interface Change<T> {
  value: T;
  checkpoint: string;
  /** Relative to `cwd`. */
  changed: string[];
  undone?: string;
}

export function eraseThreadFolder(dataDir: string, id: string): Promise<void> {
  return remove(threadFolder(dataDir, id));
}

/** A thread's files. The disk is first touched by the first call that needs it. */
export class ThreadWorkspace implements Workspace {
  readonly root: string;
  readonly source: Source;
  readonly tree: WorkTree;
  readonly blobs: BlobStore;
  readonly setup: Setup;
  /** Known once the files are in place. A workspace that started empty has none. */
  checkout: Checkout | undefined;
  readonly #openRepos: string[];
  readonly #announce: Announce;
  readonly #id: string;
  readonly #countHidden: WorkbenchRequest["countHidden"];
  readonly #services: Services;
  readonly #history: History;
  readonly #waitOut: WorkbenchRequest["waitOut"];
  readonly #forkFolder: string | undefined;
  readonly #isThrowaway: boolean;
  readonly #pull: WorkbenchRequest["pull"];
  readonly #closing = new AbortController();
  /** The calls of `view` that are at work. */
  readonly #viewers = new Set<Promise<unknown>>();
  #checkpoint: string | undefined;
  readonly #forkOf: string | undefined;
  #origin: Origin | undefined;
  #filesReady = false;
  #defersSetup: boolean;

  constructor(request: WorkbenchRequest, services: Services) {
    const { dataDir, repos } = services.settings;
    const { pull } = request;
    const key = request.repo === undefined ? "own" : digest(request.repo);
    const home = join(threadFolder(dataDir, request.id), key);
    // A fork shares the blob store, so its checkpoints and the thread's own can be recovered in either.
    const folder = request.fork === undefined ? home : join(home, "forks", digest(request.fork));
    this.#forkFolder = request.fork === undefined ? undefined : folder;
    this.#isThrowaway = request.fork?.startsWith(THROWAWAY) ?? false;
    this.#id = request.id;
    this.#countHidden = request.countHidden;
    this.#services = services;
    this.#openRepos = request.openRepos ?? [];
    this.#announce = (work) => request.report?.during("Fetching the repository", work) ?? work();
    this.blobs = request.blobs;
    this.#waitOut = request.waitOut;
    this.source = sourceOf(request.repo, repos, pull?.base);
    this.#pull = pull;
    this.root = join(folder, "files");
    this.tree = new WorkTree(this.root, join(folder, "git"));
    // A pull request has a start of its own: the newest commit of its base.
    const prefix = `workspace/${key}${pull ? `/${digest([pull.commit, pull.base])}` : ""}`;
    this.#history = new History(new Git(join(folder, "git")), request.blobs, prefix);
    this.#checkpoint = request.checkpoint;
    this.#forkOf = request.forkOf;
    this.#defersSetup = request.defersSetup || pull !== undefined;
    const { source, tree } = this;
    const { settings } = services;
    this.setup = new Setup({ request, source, tree, settings, sandbox: () => this.sandbox() });
  }

  get commands(): Workspace["commands"] {
    return this.setup.commands(this.cwd);
  }

  /** For the tools that run commands. */
  get preparation(): Preparation {
    return {
      pending: (signal) => this.inspect(signal, (now) => this.setup.pending(now)),
      run: async (preparer, signal) => {
        await this.setUp(signal, preparer);
        return this.setup.noteFor(preparer.role);
      },
    };
  }

  /** For a path from the terminal, this is only known once the workspace has been used. */
  get cwd(): string {
    const configured = this.source.kind === "repo" ? partOf(this.source) : "";
    return join(this.root, this.#origin?.start.part ?? configured);
  }

  /** Whether nothing has been recorded yet. */
  get untouched(): boolean {
    return this.#checkpoint === undefined;
  }

  /** The sandbox for this workspace's commands, in which git works. Commands run under the lock. */
  async sandbox(): Promise<SandboxOffer> {
    if (this.#pull?.isFork && this.#services.settings.sandbox.kind === "host") return FORK_ON_HOST;
    const offer = await this.#services.sandbox();
    return "off" in offer ? offer : { ...offer, sandbox: this.withGit(offer.sandbox) };
  }

  withGit(sandbox: Sandbox): Sandbox {
    return { run: (command) => this.checkout?.run(sandbox, command) ?? sandbox.run(command) };
  }

  /** Runs `work` under the lock, with git's objects in place but maybe not the files. */
  inspect<T>(signal: AbortSignal | undefined, work: (now: Snapshot) => Promise<T>): Promise<T> {
    const until = this.#until(signal);
    return withLock(this.root, until, async () => work(await this.#loadHistory(until)));
  }

  /** Runs `work` under the lock, with the files in place. */
  read<T>(signal: AbortSignal | undefined, work: (now: Snapshot) => Promise<T>): Promise<T> {
    return this.inspect(signal, async (now) => {
      await Promise.allSettled(this.#viewers);
      if (!this.#filesReady) await this.#prepareFiles(now, this.#until(signal));
      return work(now);
    });
  }

  /** Installs the dependencies, unless that is done. With no `preparer`, nobody can be asked. */
  setUp(signal: AbortSignal, preparer?: Preparer): Promise<void> {
    this.#stopDeferringSetup();
    return this.read(signal, async (now) => {
      const layOut = (): Promise<void> => this.#restore(now.checkpoint);
      this.#filesReady = false;
      await this.setup.ensure(now, { signal: this.#until(signal), preparer, layOut });
      this.#filesReady = true;
    });
  }

  /** Like `read`, for work that changes no file and so can run beside other such work. */
  async view<T>(signal: AbortSignal | undefined, work: (now: Snapshot) => Promise<T>): Promise<T> {
    const started = await this.inspect(signal, async (now) => {
      if (!this.#filesReady) return undefined;
      const viewing: Promise<T> = work(now).finally(() => this.#viewers.delete(viewing));
      this.#viewers.add(viewing);
      return { viewing };
    });
    return started ? started.viewing : this.read(signal, work);
  }

  /** Like `change`, with no walk of the tree. `work` names each place before it changes what is there. */
  edit<T>(
    description: string,
    work: (touch: (place: string) => void) => Promise<T>,
    signal: AbortSignal,
  ): Promise<Change<T>> {
    const named: string[] = [];
    const touch = (place: string): void => void named.push(relative(this.root, place));
    return this.change(description, () => work(touch), signal, named);
  }

  change<T>(
    description: string,
    work: () => Promise<T>,
    signal?: AbortSignal,
    named?: string[],
  ): Promise<Change<T>> {
    const message = `change ${description.slice(0, 200).replace(/\p{Cc}/gu, " ")}`;
    this.#stopDeferringSetup();
    const workAndCommit = async (now: Snapshot): Promise<Change<T>> => {
      const value = await work();
      try {
        return { value, ...(await this.commit(now, message, [], named)) };
      } catch (error) {
        if (!(error instanceof TooLarge) || error.paths.length === 0) throw error;
        await this.tree.revert(error.paths);
        await this.#keepCwd();
        const rest = await this.commit(now, message);
        if (rest.changed.length === 0) throw error;
        return { value, ...rest, undone: error.message };
      }
    };
    return this.transact(signal, workAndCommit, named);
  }

  /** Like `read`, but when `work` throws, the files return to the last checkpoint. */
  transact<T>(
    signal: AbortSignal | undefined,
    work: (now: Snapshot) => Promise<T>,
    named?: string[],
  ): Promise<T> {
    return this.read(signal, async (now) => {
      try {
        return await work(now);
      } catch (error) {
        if (named?.length === 0) throw error;
        await this.#restore(this.#checkpoint ?? now.checkpoint).catch(() => {
          // The next call tries again, and reports it.
          this.#filesReady = false;
        });
        throw error;
      }
    });
  }

  /** Moves on to the checkpoint that `merge` makes, whose base may be another. */
  update<T extends { checkpoint: string }>(
    signal: AbortSignal,
    merge: (now: Snapshot, signal: AbortSignal) => Promise<T | undefined>,
  ): Promise<T | undefined> {
    return this.inspect(signal, async (now) => {
      const merged = await merge(now, this.#until(signal));
      if (!merged) return undefined;
      await Promise.allSettled([...this.#viewers, this.checkout?.history.settled()]);
      this.#checkpoint = merged.checkpoint;
      this.#unload();
      return merged;
    });
  }

  /** Records and stores the files as they are. Only for use inside `transact`. */
  async commit(
    now: Snapshot,
    message: string,
    forced: string[] = [],
    named?: string[],
  ): Promise<{ checkpoint: string; changed: string[] }> {
    const before = this.tree.leftOut;
    const tree = await this.tree.record(forced, named);
    await this.#noteLeftOut(before, this.tree.leftOut);
    const paths = await this.#history.git.changedPaths(now.checkpoint, tree);
    if (paths.length === 0 && forced.length === 0) {
      return { checkpoint: now.checkpoint, changed: [] };
    }
    if (this.#countHidden && forced.length === 0) {
      await checkNoTextIsLost(this.#history.git, now.checkpoint, tree, this.#countHidden);
    }
    await this.#keepCwd();
    this.#checkpoint = await this.#history.add(tree, now.checkpoint, message);
    const changed = paths.map((path) => pathFrom(now.start.part, path));
    return { checkpoint: this.#checkpoint, changed };
  }

  /** For a file that a role wrote by name where no scan looks: among caches, or what `setup` made. */
  async nameAsLeftOut(path: string): Promise<void> {
    if (!covers(this.tree.leftOut, path)) await this.#noteLeftOut([], [path]);
  }

  async #noteLeftOut(before: string[], after: string[]): Promise<void> {
    if (this.#isThrowaway) return;
    // A checkout's `.git` is Troupe's own.
    const made = after.filter((name) => !this.checkout || !/^\.git\/?$/.test(name));
    await noteLeftOut(this.#history, this.#id, before, made);
  }

  /** Runs `work` with another tree in place of the files, and then puts them back. Only inside `read`. */
  async visit<T>(now: Snapshot, tree: string, work: () => Promise<T>): Promise<T> {
    this.#filesReady = false;
    try {
      await this.#restore(tree);
      return await work();
    } finally {
      await this.#restore(now.checkpoint);
      this.#filesReady = true;
    }
  }

  /** Refuses further calls, and waits for the one in progress. Only a fork's files are removed. */
  async close(): Promise<void> {
    this.#closing.abort(new Error("The workspace has been closed."));
    await withLock(this.root, undefined, async () => {
      await Promise.allSettled(this.#viewers);
      await this.checkout?.history.settled();
      if (this.#forkFolder) await remove(this.#forkFolder);
    });
  }

  #until(signal: AbortSignal | undefined): AbortSignal {
    return signal ? AbortSignal.any([signal, this.#closing.signal]) : this.#closing.signal;
  }

  async #loadHistory(signal: AbortSignal): Promise<Snapshot> {
    const { source } = this;
    const history = this.#history;
    const mark = await erasureMarkOf(this.blobs);
    const isStale = (await markOfFolder(history.git.directory)) !== mark;
    if (isStale) await this.#discardCopy();
    if (!this.#origin) {
      const { settings, hidden } = this.#services;
      await checkGitVersion();
      await history.git.create();
      if (isStale) await markFolder(history.git.directory, mark);
      const context = { history, dataDir: resolve(settings.dataDir), hidden, signal };
      const loaded = await loadOrigin(
        source,
        { ...context, waitOut: this.#waitOut, announce: this.#announce },
        { checkpoint: this.#checkpoint, pull: this.#pull, forkOf: this.#forkOf },
      );
      await dropOutdated(history, this.root, loaded.origin.updates);
      this.#checkpoint = loaded.checkpoint;
      this.#origin = loaded.origin;
    }
    const checkpoint = this.#checkpoint ?? this.#origin.start.checkpoint;
    return { history, source, ...this.#origin, checkpoint };
  }

  /** This machine's copy may hold a file that has been erased since, or a sweep has taken it. */
  async #discardCopy(): Promise<void> {
    this.#unload();
    // Git's folder goes last, because its mark is what says that there is something to discard.
    for (const name of ["files", "aside", "graph", "git"])
      await remove(join(this.root, "..", name));
  }

  #unload(): void {
    this.#origin = undefined;
    this.#filesReady = false;
    this.checkout = undefined;
  }

  async #prepareFiles(now: Snapshot, signal: AbortSignal): Promise<void> {
    if (now.source.kind !== "empty") {
      this.checkout ??= await Checkout.open({
        ...now,
        settings: this.#services.settings,
        inBackground: this.#services.inBackground,
        tree: this.tree,
        openRepos: this.#openRepos,
        announce: this.#announce,
        closing: this.#closing.signal,
        signal,
      });
    }
    await this.setup.open(now, this.#defersSetup, signal);
    await this.#restore(now.checkpoint);
    this.#filesReady = true;
  }

  #stopDeferringSetup(): void {
    if (this.#defersSetup) this.#filesReady = false;
    this.#defersSetup = false;
  }

  async #restore(checkpoint: string): Promise<void> {
    await mkdir(this.root, { recursive: true });
    await this.tree.reset(checkpoint);
    await this.checkout?.laySubmodules();
    await this.#keepCwd();
  }

  /** Git drops a folder with its last file, but commands need somewhere to start. */
  async #keepCwd(): Promise<void> {
    await mkdir(await resolveInside(this, "."), { recursive: true });
  }
}
