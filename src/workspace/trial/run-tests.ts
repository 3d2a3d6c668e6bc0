import { randomUUID } from "node:crypto";
import { realpath, rm } from "node:fs/promises";
import { join, relative, resolve, sep } from "node:path";
import type { ToolResult } from "../../team/tool.ts";
import type { RunCommand } from "../../tools/commands/command-call.ts";
import { plainText } from "../../tools/commands/output.ts";
import { addScript, PACKAGE_MANAGERS } from "../../tools/commands/package-managers.ts";
import { entryAt, readText, scratchFolder } from "../../tools/commands/workspace-files.ts";
import type { Workspace } from "../port.ts";
import { quote } from "../sandbox/shell-words.ts";
import { planTests, type TestPlan } from "./test-plan.ts";
import type { TestReport } from "./test-report.ts";
import { checkOf, reportOf, summaryOf, type TestRun } from "./test-summary.ts";

const LACKS_PYTEST = /: No module named pytest$|\bpytest: (command )?not found$/m;

const LACKS_ARTIFACT = /Unable to generate classpath|in offline mode/;

const NO_TESTS: TestReport = {
  framework: "none",
  command: "",
  exitCode: null,
  outcome: "no tests",
  passed: 0,
  failed: 0,
  skipped: 0,
  tests: [],
};

export async function runTests(
  workspace: Workspace,
  request: { path?: string; framework?: string },
  run: RunCommand,
): Promise<ToolResult> {
  const path = await checkedPath(workspace, request.path ?? "");
  if (path === undefined) {
    return {
      failed: true,
      text:
        `No tests ran: the project has no file or folder ${JSON.stringify(request.path)}. ` +
        "Give a path from the project's folder, or leave `path` out to run every test.",
    };
  }
  // The sandbox shows the workspace at its real path.
  const root = await realpath(workspace.root);
  const report = join(await scratchFolder(root, "reports"), randomUUID());
  const plan = await planTests(workspace, { ...request, path: path || undefined, report });
  if (!plan) {
    return {
      data: NO_TESTS,
      check: checkOf(NO_TESTS, path),
      text:
        `No tests were found${path ? ` in ${path}` : ""}. Write them in files named like ` +
        "test_cart.py, cart.test.js, cart_test.go, tests/cart.rs or src/test/java/CartTest.java.",
    };
  }

  const cwd = join(root, relative(workspace.root, workspace.cwd));
  const folder = join(cwd, plan.folder);
  const testRun = withPathsFrom(cwd, await execute(plan, { root, folder, report }, run));
  const data = reportOf(testRun);
  const check = checkOf(data, path);
  return { text: await summaryOf(workspace, data, testRun), data, check };
}

async function execute(
  plan: TestPlan,
  { root, folder, report }: { root: string; folder: string; report: string },
  run: RunCommand,
): Promise<TestRun> {
  const programs = [folder, root].map((base) => quote(join(base, "node_modules/.bin"))).join(":");
  const script = `export CI="\${CI-1}" PATH=${programs}:"$PATH"\n${plan.script}`;
  let ran = await run(script, { cwd: folder });
  if (ran.exitCode && LACKS_PYTEST.test(ran.output) && !(await entryAt(root, report))) {
    const install = addScript(PACKAGE_MANAGERS.pip, ["pytest"], []);
    const installed = await run(install, { network: "registries" });
    const output = `pytest is missing, and installing it failed:\n${installed.output}`;
    ran = installed.exitCode === 0 ? await run(script, { cwd: folder }) : { ...installed, output };
  }
  // Surefire fetches its provider only once there are tests, which may be after the install.
  if (ran.exitCode && plan.runner?.name === "maven" && LACKS_ARTIFACT.test(ran.output)) {
    const install = PACKAGE_MANAGERS.maven.fromManifest([]);
    const installed = await run(install, { network: "registries", cwd: folder });
    ran = installed.exitCode === 0 ? await run(script, { cwd: folder }) : installed;
  }
  const evidence = { report: await readText(root, report), output: plainText(ran.output), folder };
  if (await entryAt(root, report)) await rm(report, { force: true, recursive: true });
  // Tests that a limit cut short have neither passed nor failed.
  return { plan, ran, results: ran.limit ? undefined : plan.runner?.parse(evidence) };
}

/** Where the workspace lies on this machine means nothing to people or to the other tools. */
function withPathsFrom(cwd: string, { plan, ran, results }: TestRun): TestRun {
  const local = (text: string): string => text.replaceAll(`${cwd}/`, "");
  return {
    plan,
    ran: { ...ran, output: local(ran.output) },
    results: results && {
      tests: results.tests.map((test) => ({ ...test, message: local(test.message ?? "") })),
      errors: results.errors.map(local),
      output: results.output && local(results.output),
    },
  };
}

/** The path from the working folder ("" for all of it), or undefined when nothing is there. */
async function checkedPath(workspace: Workspace, given: string): Promise<string | undefined> {
  const [file = "", ...names] = given.trim().split("::");
  const path = relative(workspace.cwd, resolve(workspace.cwd, file));
  if (given.includes("\0") || path.split(sep)[0] === "..") return undefined;
  if (!(await entryAt(workspace.root, join(workspace.cwd, path)))) return undefined;
  return path.endsWith(".py") ? [path, ...names].join("::") : path;
}
