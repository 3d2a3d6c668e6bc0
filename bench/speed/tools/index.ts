/** Times each tool beside its floor, the two in turn. */
import { mkdtemp, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Settings } from "../../../src/config/settings.ts";
import type { ToolResult } from "../../../src/team/tool.ts";
import { createWorkbenches } from "../../../src/tools/workbenches.ts";
import { remove } from "../../../src/workspace/files/disk.ts";
import { judge, median, round } from "../figures.ts";
import { CACHED_SETUP } from "./cached-setup.ts";
import { FIRST_START } from "./first-start.ts";
import type { Rig, Row } from "./row.ts";
import { TOOL_ROWS } from "./tool-rows.ts";
import { addDependencies, git, makeTree, SIZES, type Size } from "./trees.ts";

const ROWS: Row[] = [...TOOL_ROWS, FIRST_START, CACHED_SETUP];
const ROUNDS = 9;

interface Options {
  /** A large repository, such as Django. Without it, a tree of that size is generated. */
  repo?: string | undefined;
  /** Names with commas between them. */
  sizes?: string | undefined;
  tools?: string | undefined;
}

export async function tools(options: Options): Promise<void> {
  const rowNames = ROWS.map(({ name }) => name);
  const names = chosen(options.tools, rowNames);
  for (const size of chosen(options.sizes, SIZES)) {
    const folder = await realpath(await mkdtemp(join(tmpdir(), "troupe-bench-")));
    try {
      const rows = ROWS.filter(({ name }) => names.includes(name));
      await timeTree(folder, size, options.repo, rows);
    } finally {
      await remove(folder);
    }
  }
}

function chosen<Name extends string>(list: string | undefined, all: readonly Name[]): Name[] {
  const names = list?.split(",") ?? all;
  const unknown = names.find((name) => !all.includes(name as Name));
  if (unknown) throw new Error(`There is no "${unknown}". Choose from ${all.join(", ")}.`);
  return all.filter((name) => names.includes(name));
}

async function timeTree(folder: string, size: Size, large: string | undefined, rows: Row[]) {
  const [origin, clone] = [join(folder, "origin"), join(folder, "clone")];
  await makeTree(origin, size, large);
  await git(folder, "clone", "--quiet", origin, clone);
  const settings = settingsFor(folder, origin);
  // Without a `setup`, the first command would work one out and install from the network.
  const repos = { bench: { ...settings.repos.bench, setup: "true" } };
  const workbenches = createWorkbenches({ ...settings, repos }, { hidden: [] });
  const rig = { size, folder, origin, clone, settings, call: await caller(workbenches) };
  if (size === "node") {
    await addDependencies(clone);
    await addDependencies((await rig.call("shell", { command: "pwd" })).text.split("\n")[0]);
  }
  console.log(`\n${size}: ${(await git(clone, "ls-files")).split("\n").length} files`);
  console.log("| Step | ms | Its floor | ms | Times |\n|---|---|---|---|---|");
  const ratios = new Map<Row, number>();
  for (const row of rows) {
    const { step, floor } = await timeRow(rig, row);
    ratios.set(row, step / floor);
    const cells = [row.name, round(step), row.floorName, round(floor), round(step / floor)];
    console.log(`| ${cells.join(" | ")} |`);
  }
  for (const [{ name, target }, ratio] of size === "large" ? ratios : []) {
    if (target) judge(`${name}, to its floor`, ratio, { atMost: target });
  }
  await workbenches.close();
}

async function timeRow(rig: Rig, row: Row): Promise<Record<"step" | "floor", number>> {
  const times = { step: [] as number[], floor: [] as number[] };
  for (let at = 0; at <= (row.rounds ?? ROUNDS); at++) {
    await row.prepare?.(rig, at);
    for (const side of at % 2 ? (["floor", "step"] as const) : (["step", "floor"] as const)) {
      const started = performance.now();
      await row[side](rig, at);
      if (at > 0) times[side].push(performance.now() - started);
    }
  }
  return { step: median(times.step), floor: median(times.floor) };
}

async function caller(workbenches: ReturnType<typeof createWorkbenches>): Promise<Rig["call"]> {
  const { signal } = new AbortController();
  const stored = new Map<string, Uint8Array>();
  const bench = workbenches.open({
    id: "bench",
    repo: "bench",
    checkpoint: undefined,
    blobs: {
      put: async (key, bytes) => void stored.set(key, bytes),
      get: async (key) => stored.get(key),
    },
    // The service always passes one, and each checkpoint then looks for lost text.
    countHidden: () => 0,
  });
  const groups = await Promise.all(
    ["files", "shell", "test"].map((name) => bench.group(name, signal)),
  );
  const all = groups.flatMap((group) => {
    if ("off" in group) throw new Error(group.off);
    return group.tools;
  });
  return async (name, args = {}) => {
    const result = (await all.find((tool) => tool.name === name)?.run(args, { signal })) as
      | ToolResult
      | undefined;
    if (!result || result.failed) throw new Error(`${name} failed: ${result?.text}`);
    return result;
  };
}

function settingsFor(folder: string, origin: string): Settings {
  const limits = { timeoutMs: 600_000, memoryMb: 4096, diskMb: 10_240 };
  return {
    models: {},
    teams: [],
    defaultTeam: "dev",
    budget: { run: 3, user: 10, day: 50 },
    dataDir: join(folder, "data"),
    repos: { bench: { url: `file://${origin}`, channels: [], env: {}, setupEnv: {} } },
    mcp: {},
    sandbox: { kind: "auto", registries: [], read: [], ...limits },
    web: { hosts: [] },
    approval: [],
    secrets: [],
  };
}
