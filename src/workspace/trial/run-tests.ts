import { join, relative, resolve, sep } from "node:path";
import type { ToolResult } from "../../team/tool.ts";
import type { RunCommand } from "../commands/command-call.ts";
import type { Workspace } from "../commands/port.ts";
import { entryAt } from "../commands/workspace-files.ts";
import { execute } from "./execute.ts";
import type { TestReport } from "./runners/test-report.ts";
import { planTests } from "./test-plan.ts";
import { checkOf, reportOf, summaryOf } from "./test-summary.ts";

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
  const plan = await planTests(workspace, { ...request, paths: path ? [path] : [] });
  if (!plan) {
    return {
      data: NO_TESTS,
      check: checkOf(NO_TESTS, path),
      text:
        `No tests were found${path ? ` in ${path}` : ""}. Write them in files named like ` +
        "test_cart.py, cart.test.js, cart_test.go, tests/cart.rs or src/test/java/CartTest.java.",
    };
  }

  const testRun = await execute({ workspace, run }, plan);
  const data = reportOf(testRun);
  const check = checkOf(data, path);
  return { text: await summaryOf(workspace, data, testRun), data, check };
}

/** The path from the working folder ("" for all of it), or undefined when nothing is there. */
async function checkedPath(workspace: Workspace, given: string): Promise<string | undefined> {
  const [file = "", ...names] = given.trim().split("::");
  const path = relative(workspace.cwd, resolve(workspace.cwd, file));
  if (given.includes("\0") || path.split(sep)[0] === "..") return undefined;
  if (!(await entryAt(workspace.root, join(workspace.cwd, path)))) return undefined;
  return path.endsWith(".py") ? [path, ...names].join("::") : path;
}
