import { basename, dirname, join, relative } from "node:path";
import { z } from "zod";
import { readText, sourceFiles } from "../../tools/commands/workspace-files.ts";
import type { Workspace } from "../port.ts";
import { quote } from "../sandbox/shell-words.ts";
import { cargoTest } from "./runners/cargo.ts";
import { goTest } from "./runners/go.ts";
import { maven } from "./runners/maven.ts";
import { nodeTest } from "./runners/node-test.ts";
import { parseJson } from "./runners/parse-json.ts";
import { pytest } from "./runners/pytest.ts";
import type { Runner } from "./runners/runner.ts";
import { vitest } from "./runners/vitest.ts";

export interface TestPlan {
  /** Undefined for a command whose results we cannot read. */
  runner?: Runner;
  command: string;
  script: string;
  /** Where it starts, from the working folder. */
  folder: string;
  /** The script was made to leave results, so their absence is a fault. */
  expectsResults: boolean;
  /** The command could not be narrowed to the path that was asked for. */
  ignoresPath?: boolean;
}

interface TestRequest {
  /** From the working folder. It may end in pytest's `::name`. */
  path?: string;
  framework?: string;
  /** The file for the runner's report. */
  report: string;
}

const RUNNERS = [pytest, vitest, nodeTest, goTest, cargoTest, maven];
const PACKAGE_SCRIPT = /^(npm|pnpm|yarn) +(?:run +)?([\w:.-]+)/;
const SHELL_OPERATOR = /[;&|<>#\n`]|\$\(/;
const FILES_SAMPLED = 20;

const packageJson = z.object({ scripts: z.record(z.string(), z.string()) });

/** How to run the project's tests, or undefined when it has none that we can find. */
export async function planTests(
  workspace: Workspace,
  request: TestRequest,
): Promise<TestPlan | undefined> {
  const { test } = workspace.commands;
  if (test) return planCommand(workspace, test.trim(), ".", request);

  const files = await sourceFiles(workspace.root, workspace.cwd);
  const scope = request.path?.split("::")[0] ?? ".";
  const named = RUNNERS.find(({ name }) => name === request.framework);
  let runner = named ?? likeliestRunner(files, scope);
  if (!runner) return undefined;
  const tests = testFilesOf(runner, files, scope);
  const folder = projectFolder(runner, files, scope);
  if (runner === vitest && !named) {
    runner = await javaScriptRunner(workspace, folder, tests);
    if (!runner) return planCommand(workspace, "npm test", folder, request);
  }
  if (runner === nodeTest && tests.length === 0) return undefined;

  const path = relative(folder, request.path ?? folder);
  const command = runner.command({
    path: path && !path.startsWith("..") ? `./${path}` : undefined,
    files: tests.filter((file) => isUnder(file, folder)).map((file) => relative(folder, file)),
  });
  const extend = (args: string): string => `${command} ${args}`;
  const script = runner.instrument({ command, expanded: command, extend, report: request.report });
  return { runner, command, script: script ?? command, folder, expectsResults: Boolean(script) };
}

/** A command that someone else wrote, made to report each test where we recognise its runner. */
async function planCommand(
  workspace: Workspace,
  written: string,
  folder: string,
  { path, report }: TestRequest,
): Promise<TestPlan> {
  const [, manager, scriptName = ""] = PACKAGE_SCRIPT.exec(written) ?? [];
  const body = manager ? (await packageScripts(workspace, folder))[scriptName] : undefined;
  const expanded = body ? `${written} ${body}` : written;
  const runner = RUNNERS.find(({ invocation }) => invocation.test(expanded));
  // Added arguments reach only the last program of a chain.
  const last = expanded.split("&&").at(-1) ?? "";
  const takesArguments = runner?.invocation.test(last) && !SHELL_OPERATOR.test(last);
  const withArguments = (line: string, args: string): string | undefined => {
    if (!takesArguments) return undefined;
    return `${line}${manager === "npm" && !/ --( |$)/.test(line) ? " --" : ""} ${args}`;
  };
  const narrowed =
    path && (runner === pytest || runner === vitest)
      ? withArguments(written, quote(`./${relative(folder, path)}`))
      : undefined;
  const command = narrowed ?? written;
  const extend = (args: string): string | undefined => withArguments(command, args);
  // A wrapper such as make may still run pytest, which takes its options from a variable.
  const reader = runner ?? pytest;
  const script = reader.instrument({ command, expanded, extend, report });
  return {
    runner: script === undefined ? undefined : reader,
    command,
    script: script ?? command,
    folder,
    expectsResults: runner !== undefined && script !== undefined,
    ignoresPath: path !== undefined && !narrowed,
  };
}

/** A language with its manifest at the top comes first, then the one with the most test files. */
function likeliestRunner(files: string[], scope: string): Runner | undefined {
  const candidates = RUNNERS.map((runner) => ({
    runner,
    count: testFilesOf(runner, files, scope).length,
    declared: files.includes(runner.manifest ?? "pyproject.toml"),
  })).filter(({ count }) => count > 0);
  candidates.sort((a, b) => Number(b.declared) - Number(a.declared) || b.count - a.count);
  return candidates[0]?.runner;
}

/** A file that is asked for by name counts whatever it is called. */
function testFilesOf(runner: Runner, files: string[], scope: string): string[] {
  if (runner.sources.test(scope)) return [scope];
  return files.filter((file) => isUnder(file, scope) && runner.testFiles.test(file));
}

/** The nearest folder above the scope that has the runner's manifest, or else the first below. */
function projectFolder(runner: Runner, files: string[], scope: string): string {
  const folders = files.filter((file) => basename(file) === runner.manifest).map(dirname);
  const above = folders.findLast((folder) => isUnder(scope, folder));
  return above ?? folders.find((folder) => isUnder(folder, scope)) ?? ".";
}

/** Undefined when the project's own test script uses some other runner. */
async function javaScriptRunner(
  workspace: Workspace,
  folder: string,
  tests: string[],
): Promise<Runner | undefined> {
  const read = async (file: string): Promise<string> =>
    (await readText(workspace.root, join(workspace.cwd, file))) ?? "";
  for (const file of tests.slice(0, FILES_SAMPLED)) {
    const text = await read(file);
    if (/["']vitest["']/.test(text)) return vitest;
    if (/["']node:test["']/.test(text)) return nodeTest;
  }
  if (/\bvitest\b/.test(await read(join(folder, "package.json")))) return vitest;
  const { test } = await packageScripts(workspace, folder);
  return test && !test.includes("no test specified") ? undefined : nodeTest;
}

async function packageScripts(
  workspace: Workspace,
  folder: string,
): Promise<Record<string, string | undefined>> {
  const text = await readText(workspace.root, join(workspace.cwd, folder, "package.json"));
  return parseJson(packageJson, text)?.scripts ?? {};
}

function isUnder(path: string, folder: string): boolean {
  return folder === "." || path === folder || path.startsWith(`${folder}/`);
}
