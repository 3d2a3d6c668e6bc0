import type { Embedder } from "../code/locate/embeddings.ts";
import type { Settings } from "../config/settings.ts";
import { fitImage } from "../media/images.ts";
import { paragraphs } from "../team/text/text.ts";
import { leftOutLine, unpackedLine, whyWithheld } from "../team/text/undelivered.ts";
import { kindOfGroup, TOOL_GROUPS, type ToolGroup } from "../team/tool.ts";
import type { Handover, Workbench, WorkbenchRequest } from "../team/workbench.ts";
import type { InBackground } from "../workspace/checkout/base-history.ts";
import { pathFrom } from "../workspace/files/paths.ts";
import type { ThreadWorkspace } from "../workspace/thread/thread-workspace.ts";
import type { GroupContext, GroupModule } from "./groups/context.ts";

export interface Workbenches {
  open(request: WorkbenchRequest): Workbench;
  /** Removes a deleted thread's folder from this machine. */
  erase(id: string): Promise<void>;
  close(): Promise<void>;
}

interface Lazy<T> {
  get(): Promise<T>;
  /** Closes the value, if anything has asked for it. */
  close(): Promise<void>;
}

/** What all of a process's threads share. */
interface Shared {
  settings: Settings;
  hidden: string[];
  embedder: Embedder | undefined;
  inBackground: InBackground;
  sandbox: Lazy<Awaited<ReturnType<typeof import("../workspace/sandbox/index.ts").openSandbox>>>;
  mcp: Lazy<ReturnType<typeof import("./mcp/index.ts").createMcpServers>>;
}

function lazy<T extends { close(): Promise<void> }>(create: () => Promise<T>): Lazy<T> {
  let value: Promise<T> | undefined;
  let closed = false;
  return {
    async get() {
      if (closed) throw new Error("The tools have been closed.");
      // A failure, as on a full disk, may pass.
      value ??= create().catch((error: unknown) => {
        value = undefined;
        throw error;
      });
      return value;
    },
    async close() {
      if (closed) return;
      closed = true;
      await (await value?.catch(() => undefined))?.close();
    },
  };
}

/** Joins the tool groups. Each is imported when first asked for, so a team pays only for its own. */
export function createWorkbenches(
  settings: Settings,
  options: { hidden: string[]; embedder?: Embedder | undefined },
): Workbenches {
  const closing = new AbortController();
  const background = new Set<Promise<void>>();
  const shared: Shared = {
    inBackground(work) {
      const done: Promise<void> = work(closing.signal).finally(() => background.delete(done));
      background.add(done);
      return done;
    },
    settings,
    hidden: options.hidden,
    embedder: options.embedder,
    sandbox: lazy(async () =>
      (await import("../workspace/sandbox/index.ts")).openSandbox(settings.sandbox, options),
    ),
    mcp: lazy(async () => (await import("./mcp/index.ts")).createMcpServers(settings.mcp)),
  };
  return {
    open: (request) => openWorkbench(request, shared),
    async erase(id) {
      const { eraseThreadFolder } = await import("../workspace/thread/thread-workspace.ts");
      await eraseThreadFolder(settings.dataDir, id);
    },
    async close() {
      closing.abort(new Error("The tools have been closed."));
      await Promise.allSettled(background);
      await Promise.all([shared.sandbox.close(), shared.mcp.close()]);
    },
  };
}

function openWorkbench(request: WorkbenchRequest, shared: Shared): Workbench {
  const { settings, hidden, inBackground } = shared;
  const { barred = {}, showsSecret, history } = request;
  let used = request.checkpoint !== undefined;
  const opened = lazy(async () => {
    used = true;
    const { ThreadWorkspace } = await import("../workspace/thread/thread-workspace.ts");
    return new ThreadWorkspace(request, {
      settings,
      hidden,
      inBackground,
      sandbox: shared.sandbox.get,
    });
  });
  let briefing: string | undefined;
  let forkOf = request.checkpoint;
  const forks = new Map<string, Workbench>();

  async function touched(): Promise<ThreadWorkspace | undefined> {
    const workspace = used ? await opened.get() : undefined;
    return workspace?.untouched ? undefined : workspace;
  }

  async function handOver(signal: AbortSignal, header?: string): Promise<Handover> {
    const workspace = await touched();
    if (!workspace) return { files: [], changed: [], publishable: false };
    const { handOver } = await import("../workspace/hand-over/hand-over.ts");
    const handover = await workspace.inspect(signal, (now) =>
      handOver(now, workspace.tree, showsSecret, signal, header),
    );
    const { withOneFile } = await import("../workspace/hand-over/one-file.ts");
    return withOneFile(handover, workspace, { settings, showsSecret }, signal);
  }

  return {
    async group(name, signal) {
      const off = Object.hasOwn(barred, name) ? barred[name] : undefined;
      if (off !== undefined) return { off };
      const group = await loadGroup(name, { workspace: opened.get, history }, shared, signal);
      if ("off" in group || !settings.approval.includes(name)) return group;
      return { ...group, tools: group.tools.map((tool) => ({ ...tool, approval: true })) };
    },
    async briefing(signal) {
      const { brief } = await import("../workspace/briefing/briefing.ts");
      briefing ??= await brief(await opened.get(), signal);
      return briefing;
    },
    async readFile(path, signal) {
      const { readWorkspaceFile } = await import("../workspace/thread/read-file.ts");
      return readWorkspaceFile(await opened.get(), path, signal);
    },
    async attach(files, signal) {
      const { attach } = await import("../workspace/thread/attachments.ts");
      return attach(await opened.get(), files, signal);
    },
    handOver,
    fitImage,
    async changedSince(checkpoint, signal) {
      return (await opened.get()).inspect(signal, async ({ history, start, ...now }) => {
        const paths = await history.git.changedPaths(
          checkpoint ?? start.checkpoint,
          now.checkpoint,
        );
        return paths.map((path) => pathFrom(start.part, path));
      });
    },
    async withheld(signal) {
      const workspace = await touched();
      if (!workspace || !showsSecret) return [];
      const { withheldPaths } = await import("../workspace/hand-over/hand-over.ts");
      return workspace.inspect(signal, (now) => withheldPaths(now, showsSecret, signal));
    },
    async takeIn(wanted, signal) {
      const { updateBranch } = await import("../workspace/hand-over/update-branch.ts");
      const update = await (await opened.get()).update(signal, (now, until) =>
        updateBranch(now, { ...wanted, dataDir: settings.dataDir }, until),
      );
      if (update) [briefing, forkOf] = [undefined, update.checkpoint];
      return update;
    },
    async mergedWork(signal) {
      const { mergedWork } = await import("../workspace/hand-over/conflicts.ts");
      return (await touched())?.inspect(signal, mergedWork);
    },
    async branch(signal) {
      const { describeBranch } = await import("../workspace/hand-over/pushes.ts");
      const { lostChecks } = await import("../workspace/trial/lost-checks.ts");
      return (await touched())?.inspect(signal, (now) =>
        describeBranch(now, (from, to) => lostChecks(now, from, to)),
      );
    },
    async publish(text, signal) {
      const { failure, withheld, leftOut } = await handOver(signal, text.body);
      if (failure) throw new Error(`Nothing was pushed. ${unpackedLine(failure)}`);
      if (withheld) throw new Error(`Nothing was pushed, because ${whyWithheld(withheld)}.`);
      const body = paragraphs(text.body, leftOutLine(leftOut));
      const { publish } = await import("../workspace/hand-over/publish.ts");
      const publication = { ...text, body, id: request.id, dataDir: settings.dataDir };
      const { reaching } = await import("../workspace/checkout/remote.ts");
      return (await opened.get()).inspect(signal, (now) =>
        reaching(now.source, request.waitOut, signal, () => publish(now, publication, signal)),
      );
    },
    fork(name, checkpoint, pull) {
      const fork =
        forks.get(name) ??
        openWorkbench({ ...request, fork: name, checkpoint, pull, forkOf }, shared);
      forks.set(name, fork);
      return fork;
    },
    async close() {
      await Promise.all([opened, ...forks.values()].map((each) => each.close()));
    },
  };
}

async function loadGroup(
  name: string,
  thread: Pick<GroupContext, "workspace" | "history">,
  shared: Shared,
  signal: AbortSignal,
): Promise<ToolGroup> {
  if (name.startsWith("mcp:")) {
    return (await shared.mcp.get()).group(name.slice("mcp:".length), signal);
  }
  const kind = kindOfGroup(name);
  if (kind === undefined || kind === "turn") {
    const choice = TOOL_GROUPS.join(", ");
    return { off: `There are no tools called "${name}". Choose from ${choice} and mcp:NAME.` };
  }
  const group: GroupModule = await import(`./groups/${name}.ts`);
  const { settings, embedder } = shared;
  return group.load({ settings, embedder, ...thread });
}
