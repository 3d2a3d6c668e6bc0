/** Runs a command on the files as they lie, and gathers what its runners report. */
import { randomUUID } from "node:crypto";
import { mkdir, readdir, realpath, rm } from "node:fs/promises";
import { join, relative } from "node:path";
import type { RunCommand } from "../commands/command-call.ts";
import { plainText } from "../commands/output.ts";
import type { Workspace } from "../commands/port.ts";
import { entryAt, readText, scratchFolder } from "../commands/workspace-files.ts";
import type { CommandResult } from "../sandbox/port.ts";
import { quote } from "../sandbox/shell-words.ts";
import { addScript, PACKAGE_MANAGERS } from "../setup/add-packages.ts";
import { COPY_REPORT, ownPythonLines } from "./own-python.ts";
import { RUNNERS } from "./runners/index.ts";
import { nodeTest } from "./runners/node-test.ts";
import type { Evidence, Results, Runner } from "./runners/runner.ts";
import { tap } from "./runners/tap.ts";
import { idOf } from "./runners/test-report.ts";
import { runnerOf, type TestPlan } from "./test-plan.ts";

const LACKS_PYTEST = /: No module named pytest$|\bpytest: (command )?not found$/m;
const LACKS_ARTIFACT = /Unable to generate classpath|in offline mode/;

const MOST_FURTHER_RUNS = 3;

export interface Place {
  workspace: Workspace;
  run: RunCommand;
  /** Further folders that may hold a project, from the working folder. */
  projects?: string[];
}

export interface TestRun {
  plan: TestPlan;
  ran: CommandResult;
  /** Undefined when no runner reported. */
  results?: Results & { runner: Runner };
  /** A file that Python loaded in place of the workspace's own. */
  installedCopy?: string;
}

interface Executed {
  ran: CommandResult;
  /** What it left in its scratch folder, by name. */
  reports: Map<string, string>;
  cwd: string;
}

/** Runs a script in `folder`, on the workspace's own code. `scriptFor` is given a folder for reports. */
export async function runOwnCode(
  { workspace, run, projects = [] }: Place,
  folder: string,
  scriptFor: (scratch: string, start: string) => string,
): Promise<Executed> {
  // The sandbox shows the workspace at its real path.
  const root = await realpath(workspace.root);
  const cwd = join(root, relative(workspace.root, workspace.cwd));
  const start = join(cwd, folder);
  const scratch = join(await scratchFolder(root, "reports"), randomUUID());
  await mkdir(scratch);
  const programs = [start, root].map((base) => quote(join(base, "node_modules/.bin"))).join(":");
  const folders = new Set([folder, ...projects].map((each) => join(cwd, each)));
  const lines = [
    `export PATH=${programs}:"$PATH"`,
    ...(await ownPythonLines(root, [...folders], scratch)),
    scriptFor(scratch, start),
  ];
  const ran = await run(lines.join("\n"), { cwd: start });
  const reports = new Map<string, string>();
  if ((await entryAt(root, scratch))?.isDirectory()) {
    for (const name of await readdir(scratch)) {
      const text = await readText(root, join(scratch, name));
      if (text !== undefined) reports.set(name, text);
    }
    await rm(scratch, { force: true, recursive: true });
  }
  return { ran, reports, cwd };
}

/** Where the workspace lies on this machine means nothing to people or to the other tools. */
export function withoutFolder(text: string, cwd: string): string {
  return plainText(text).replaceAll(`file://${cwd}/`, "").replaceAll(`${cwd}/`, "");
}

export async function execute(place: Place, plan: TestPlan): Promise<TestRun> {
  let first = await attempt(place, plan, plan.command);
  const install = installFor(first);
  if (install) {
    const cwd = join(place.workspace.cwd, plan.folder);
    const installed = await place.run(install, { network: "registries", cwd });
    const output = `${first.ran.output}\nInstalling what is missing failed:\n${installed.output}`;
    if (installed.exitCode !== 0) return { plan, ran: { ...installed, output } };
    first = await attempt(place, plan, plan.command);
  }
  if (!mayHaveStoppedEarly(first)) return pastErrors(place, first);
  const second = await attempt(place, plan, ["export MAKEFLAGS=-i", ...plan.steps].join("\n"));
  // The command as it is written has still failed.
  return second.results ? { ...second, ran: { ...second.ran, ...first.ran } } : first;
}

/** Adds the results of the tests that errors kept from running, where the runner has a way to them. */
async function pastErrors(place: Place, first: TestRun): Promise<TestRun> {
  const { plan } = first;
  let { results } = first;
  let lastLine = "";
  for (let tries = 0; results?.errors.length && tries < MOST_FURTHER_RUNS; tries++) {
    const line = results.runner.getPast?.(results);
    if (!line || line === lastLine) break;
    lastLine = line;
    const next = (await attempt(place, plan, `${line}\n${plan.command}`)).results;
    if (!next) break;
    const ids = new Set(next.tests.map(idOf));
    const tests = [...results.tests.filter((test) => !ids.has(idOf(test))), ...next.tests];
    results = { ...results, tests, errors: next.errors };
  }
  return { ...first, results };
}

/** Surefire fetches its provider only once there are tests, which may be after the install. */
function installFor({ plan, ran, results }: TestRun): string | undefined {
  if (!ran.exitCode || results) return undefined;
  if (LACKS_PYTEST.test(ran.output)) return addScript(PACKAGE_MANAGERS.pip, ["pytest"], []);
  const lacksArtifact = plan.runner?.name === "maven" && LACKS_ARTIFACT.test(ran.output);
  return lacksArtifact ? PACKAGE_MANAGERS.maven.fromManifest([]) : undefined;
}

/** A step that fails, such as a linter or the first of two runners, keeps the later ones from starting. */
function mayHaveStoppedEarly({ plan, ran, results }: TestRun): boolean {
  if (!ran.exitCode || !runnerOf(plan.expanded)) return false;
  if (results) return plan.steps.filter(runnerOf).length > 1;
  return plan.steps.findIndex(runnerOf) > 0 || /\bmake\b/.test(plan.command);
}

async function attempt(place: Place, plan: TestPlan, command: string): Promise<TestRun> {
  const { files, expanded } = plan;
  const { ran, reports, cwd } = await runOwnCode(place, plan.folder, (scratch, folder) => {
    const instruments = RUNNERS.flatMap((runner) => {
      const own = files.filter((file) => runner.sources.test(file.replace(/::.*/s, "")));
      return runner.instrument({ scratch, folder, files: own, expanded });
    });
    return [`export CI="\${CI-1}" MAKEFLAGS=-k`, ...instruments, `(${command}\n)`].join("\n");
  });
  const local = (text: string): string => withoutFolder(text, cwd);
  const evidence = { output: plainText(ran.output), folder: join(cwd, plan.folder) };
  // Tests that a limit cut short have neither passed nor failed.
  const results = ran.limit ? undefined : resultsOf(evidence, reports);
  return {
    plan,
    ran: { ...ran, output: local(ran.output) },
    results: results && {
      runner: results.runner,
      tests: results.tests.map((test) => ({ ...test, message: local(test.message ?? "") })),
      errors: results.errors.map((error) => ({ ...error, message: local(error.message) })),
      output: results.output && local(results.output),
    },
    installedCopy: reports.get(COPY_REPORT),
  };
}

function resultsOf(
  evidence: Omit<Evidence, "reports">,
  files: Map<string, string>,
): TestRun["results"] {
  const all = RUNNERS.flatMap((runner) => {
    const own = [...files].filter(([name]) => runner.report && name.startsWith(runner.report));
    const results = runner.parse({ ...evidence, reports: own.map(([, text]) => text) });
    return results ? { ...results, runner } : [];
  });
  // node:test can print its tests as TAP too.
  const hasNodeTest = all.some(({ runner }) => runner === nodeTest);
  const [first, ...rest] = all.filter(({ runner }) => runner !== tap || !hasNodeTest);
  return (
    first && {
      ...first,
      tests: [first, ...rest].flatMap(({ tests }) => tests),
      errors: [first, ...rest].flatMap(({ errors }) => errors),
    }
  );
}
