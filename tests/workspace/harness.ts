import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { RepoSettings, Settings } from "../../src/config/settings.ts";
import type { ToolResult } from "../../src/team/tool.ts";
import type { Workbench, WorkbenchRequest } from "../../src/team/workbench.ts";
import { createWorkbenches } from "../../src/tools/workbenches.ts";
import { remove } from "../../src/workspace/files/disk.ts";
import type { SandboxOffer } from "../../src/workspace/sandbox/port.ts";
import { ThreadWorkspace } from "../../src/workspace/thread/thread-workspace.ts";
import { startGitHub } from "../servers/github/index.ts";
import type { Files } from "../servers/github/repository.ts";

export const signal = new AbortController().signal;

export function temporaryFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "troupe-workspace-")));
  onTestFinished(() => remove(folder));
  return folder;
}

export function settingsWith(overrides: Partial<Settings> = {}): Settings {
  return {
    models: {},
    teams: [],
    defaultTeam: "dev",
    budget: { run: 3, user: 10, day: 50 },
    dataDir: join(temporaryFolder(), "data"),
    repos: {},
    mcp: {},
    sandbox: {
      kind: "off",
      registries: [],
      read: [],
      timeoutMs: 60_000,
      memoryMb: 2048,
      diskMb: 1024,
    },
    web: { hosts: [] },
    approval: [],
    secrets: [],
    ...overrides,
  };
}

/** A repository called "shop" on a loopback GitHub, and settings that name it. */
export async function hostedShop(files: Files, overrides: Partial<RepoSettings> = {}) {
  const github = await startGitHub();
  onTestFinished(() => github.close());
  const shop = github.seed("acme/shop", files);
  const repo = {
    url: shop.url,
    token: github.token,
    channels: [],
    setupEnv: {},
    env: {},
    ...overrides,
  };
  return { github, shop, repo, settings: settingsWith({ repos: { shop: repo } }) };
}

export async function callTool(bench: Workbench, group: string, name: string, args: object) {
  const offer = await bench.group(group, signal);
  const tool = "tools" in offer ? offer.tools.find((each) => each.name === name) : undefined;
  if (!tool) throw new Error(`No ${name} in ${JSON.stringify(offer)}`);
  return (await tool.run({ ...args }, { signal })) as ToolResult;
}

/** What the service keeps of a thread: its blob store and its last checkpoint. */
export class Thread {
  readonly stored = new Map<string, Uint8Array>();
  readonly request: WorkbenchRequest;
  readonly settings: Settings;
  sandbox: SandboxOffer = { off: "No sandbox." };

  readonly #closers: (() => Promise<void>)[] = [];

  constructor(settings = settingsWith(), repo?: string, id = "t1") {
    this.settings = settings;
    const blobs = {
      put: async (key: string, bytes: Uint8Array) => void this.stored.set(key, bytes),
      get: async (key: string) => this.stored.get(key),
    };
    this.request = { id, blobs, repo, checkpoint: undefined };
  }

  /** As after a restart: nothing in memory is carried over. */
  bench() {
    const workbenches = createWorkbenches(this.settings, { hidden: [] });
    const bench = workbenches.open({ ...this.request });
    const close = () => Promise.all([bench.close(), workbenches.close()]).then(() => {});
    this.#closers.push(close);
    onTestFinished(close);
    return bench;
  }

  workspace() {
    const services = { settings: this.settings, hidden: [], sandbox: async () => this.sandbox };
    return new ThreadWorkspace({ ...this.request }, services);
  }

  /** Changes the files as a command would, and logs the checkpoint. */
  async sh(script: string) {
    const workspace = this.workspace();
    const change = await workspace.change("sh", async () => sh(workspace.cwd, script));
    this.request.checkpoint = change.checkpoint;
    return change;
  }

  async call(name: string, args: object = {}) {
    const result = await callTool(this.bench(), "files", name, args);
    this.request.checkpoint = result.checkpoint ?? this.request.checkpoint;
    return result;
  }

  async attach(files: [name: string, text: string][]) {
    const contents = files.map(([name, text]) => ({ name, bytes: Buffer.from(text) }));
    this.request.checkpoint = await this.bench().attach(contents, signal);
  }

  async read(path: string) {
    const file = await this.bench().readFile(path, signal);
    return file && Buffer.from(file.bytes).toString();
  }

  async paths() {
    return (await this.call("list_files")).data;
  }

  handOver() {
    return this.bench().handOver(signal);
  }

  publish(title: string) {
    return this.bench().publish({ title, body: "The body." }, signal);
  }

  /** As on another machine. */
  async loseDisk() {
    await Promise.all(this.#closers.map((close) => close()));
    await remove(this.settings.dataDir);
  }
}

export function sh(cwd: string, script: string) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null" };
  return execFileSync("sh", ["-ec", script], { cwd, env, stdio: "pipe" }).toString();
}

/** Every regular file under a folder, with its bytes as text. */
export function contentsOf(folder: string) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const places = files.map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(
    places.map((place) => [place.slice(folder.length + 1), readFileSync(place, "latin1")]),
  );
}
