import { basename, dirname, join, relative } from "node:path";
import { isTestFile } from "../../code/test-files.ts";
import { parseJson } from "../../team/text/json.ts";
import type { Workspace } from "../commands/port.ts";
import { readText, sourceFiles } from "../commands/workspace-files.ts";
import { cargoTest } from "./runners/cargo.ts";
import { RUNNERS } from "./runners/index.ts";
import { JAVASCRIPT_SOURCES } from "./runners/javascript.ts";
import { jest, mocha, vitest } from "./runners/jest-like.ts";
import { nodeTest } from "./runners/node-test.ts";
import type { Runner } from "./runners/runner.ts";
import {
  packageJson,
  type Scripts,
  stepsOf,
  withFiles,
  withoutIgnored,
  wrappersOf,
} from "./test-command.ts";

export interface TestPlan {
  command: string;
  /** Where it starts, from the working folder. */
  folder: string;
  /** What the command runs, one after another. */
  steps: string[];
  /** The steps, and the text of the files that they call. */
  expanded: string;
  /** The runner that a step names. Its results are then expected. */
  runner?: Runner;
  /** What the runners are to be narrowed to, from `folder`, where the command does not say it. */
  files: string[];
}

export interface TestRequest {
  /** Files or folders from the working folder. One may end in pytest's `::name`. None means all. */
  paths?: string[];
  framework?: string;
}

const FILES_SAMPLED = 20;

/** How to run the project's tests, or undefined when it has none that we can find. */
export async function planTests(
  workspace: Workspace,
  { paths = [], framework }: TestRequest,
): Promise<TestPlan | undefined> {
  const { test, foundTest } = workspace.commands;
  const all = test && paths.length === 0 ? [] : await sourceFiles(workspace.root, workspace.cwd);
  const chosen = paths.flatMap((path) => {
    const inside = all.filter((file) => file.startsWith(`${path}/`));
    return inside.length > 0 ? inside.filter(mayHoldTests) : path;
  });
  if (paths.length > 0 && chosen.length === 0) return undefined;
  // What set-up found may be for another of the project's languages.
  const suits = (file: string): boolean =>
    runnerOf(foundTest ?? "")?.sources.test(withoutName(file)) ?? JAVASCRIPT_SOURCES.test(file);
  const known = test ?? (!framework && chosen.every(suits) ? foundTest : undefined);
  const found = known
    ? { command: known.trim(), folder: "." }
    : await findCommand(workspace, all, chosen, framework);
  if (!found) return undefined;

  const { command, folder } = found;
  const steps = stepsOf(command, await packageScripts(workspace, folder));
  const wrappers = await Promise.all(
    wrappersOf(steps).map((file) => read(workspace, folder, file)),
  );
  const expanded = [...steps, ...wrappers].join("\n");
  const at = steps.findIndex(runnerOf);
  const runner = runnerOf(steps[at] ?? "");
  const wanted = chosen.map((file) => relative(folder, file));
  const allowed = withoutIgnored(wanted, expanded);
  const files = allowed.length > 0 ? allowed : wanted;
  const plan = { command, folder, steps, expanded, runner, files };
  if (files.length === 0 || !runner?.takesFiles) return plan;
  const last = withFiles(steps[at] ?? "", files);
  if (!last) return plan;
  const narrowed = [...steps.slice(0, at), last];
  return { ...plan, command: narrowed.join(" && "), steps: narrowed, files: [] };
}

export function runnerOf(step: string): Runner | undefined {
  return RUNNERS.find(({ invocation }) => invocation.test(step));
}

export async function packageScripts(workspace: Workspace, folder: string): Promise<Scripts> {
  return parseJson(packageJson, await read(workspace, folder, "package.json"))?.scripts ?? {};
}

async function findCommand(
  workspace: Workspace,
  all: string[],
  chosen: string[],
  framework: string | undefined,
): Promise<{ command: string; folder: string } | undefined> {
  // A file that is asked for by name counts whatever it is called.
  const tests = chosen.length > 0 ? chosen.map(withoutName) : all.filter(mayHoldTests);
  const named = RUNNERS.find(({ name }) => name === framework);
  let runner = named ?? likeliestRunner(all, tests);
  if (!runner) return undefined;
  const { sources } = runner;
  const folder = projectFolder(runner, all, chosen[0] ?? ".");
  const own = tests.filter((file) => sources.test(file) && isUnder(file, folder));
  if (runner === vitest && !named) {
    const { test } = await packageScripts(workspace, folder);
    if (test && !test.includes("no test specified")) return { command: "npm test", folder };
    runner = await javaScriptRunner(workspace, folder, own);
  }
  if (runner === nodeTest && own.length === 0) return undefined;
  return { command: runner.command(own.map((file) => relative(folder, file))), folder };
}

/** A language with its manifest at the top comes first, then the one with the most test files. */
function likeliestRunner(all: string[], tests: string[]): Runner | undefined {
  const candidates = RUNNERS.map((runner) => ({
    runner,
    count: tests.filter((file) => runner.sources.test(file)).length,
    declared: all.includes(runner.manifest ?? "pyproject.toml"),
  })).filter(({ count }) => count > 0);
  candidates.sort((a, b) => Number(b.declared) - Number(a.declared) || b.count - a.count);
  return candidates[0]?.runner;
}

/** The nearest folder above the scope that has the runner's manifest, or else the first below. */
function projectFolder(runner: Runner, all: string[], scope: string): string {
  const folders = all.filter((file) => basename(file) === runner.manifest).map(dirname);
  const above = folders.findLast((folder) => isUnder(scope, folder));
  return above ?? folders.find((folder) => isUnder(folder, scope)) ?? ".";
}

async function javaScriptRunner(
  workspace: Workspace,
  folder: string,
  tests: string[],
): Promise<Runner> {
  for (const file of tests.slice(0, FILES_SAMPLED)) {
    const text = await read(workspace, ".", file);
    if (/["']vitest["']/.test(text)) return vitest;
    if (/["']node:test["']/.test(text)) return nodeTest;
  }
  const manifest = await read(workspace, folder, "package.json");
  return [vitest, jest, mocha].find(({ name }) => manifest.includes(`"${name}"`)) ?? nodeTest;
}

async function read(workspace: Workspace, folder: string, file: string): Promise<string> {
  return (await readText(workspace.root, join(workspace.cwd, folder, file))) ?? "";
}

/** Rust keeps tests in any file. */
function mayHoldTests(path: string): boolean {
  return isTestFile(path) || cargoTest.sources.test(path);
}

function withoutName(path: string): string {
  return path.replace(/::.*/s, "");
}

function isUnder(path: string, folder: string): boolean {
  return folder === "." || path === folder || path.startsWith(`${folder}/`);
}
