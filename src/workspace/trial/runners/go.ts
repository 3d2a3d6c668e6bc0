import { dirname } from "node:path";
import { z } from "zod";
import { quote } from "../../sandbox/shell-words.ts";
import type { TestResult } from "../test-report.ts";
import { parseJson } from "./parse-json.ts";
import type { Runner } from "./runner.ts";

const goEvent = z.object({
  Action: z.string(),
  Package: z.string().default(""),
  Test: z.string().optional(),
  Output: z.string().default(""),
});

type GoTest = TestResult & { package: string };

const STATUSES = new Map<string, TestResult["status"]>([
  ["pass", "passed"],
  ["fail", "failed"],
  ["skip", "skipped"],
]);

export const goTest: Runner = {
  name: "go",
  sources: /\.go$/,
  testFiles: /_test\.go$/,
  manifest: "go.mod",
  invocation: /\bgo test\b/,
  foundNothing: /matched no packages/,
  convention: "go test runs functions named Test* in files named *_test.go, in a module (go.mod).",

  command({ path = "." }) {
    const packages = path.endsWith(".go") ? dirname(path) : `${path}/...`;
    return `go test -count=1 ${quote(packages)}`;
  },

  instrument: ({ command }) =>
    goTest.invocation.test(command) ? command.replace(/\bgo test\b/g, "$& -json") : undefined,

  parse({ output }) {
    const tests = new Map<string, GoTest>();
    const failedPackages = new Set<string>();
    let readable = "";
    let events = 0;
    for (const line of output.split("\n")) {
      const event = line.startsWith("{") ? parseJson(goEvent, line) : undefined;
      readable += event ? event.Output : `${line}\n`;
      if (!event) continue;
      events++;
      if (event.Test) record(tests, event.Test, event);
      else if (event.Action === "fail") failedPackages.add(event.Package);
    }
    if (events === 0) return undefined;
    const all = [...tests.values()];
    for (const test of all) if (test.status === "failed") failedPackages.delete(test.package);
    return {
      tests: all.filter((test) => !speaksThroughSubtests(test, all)).map(resultOf),
      errors: [...failedPackages].map((name) => `The package ${name} did not build or start.`),
      output: readable,
    };
  },
};

function record(tests: Map<string, GoTest>, name: string, event: z.output<typeof goEvent>): void {
  const key = `${event.Package} ${name}`;
  // A test that never reports its end was cut short by a crash.
  const test = tests.get(key) ?? { name, package: event.Package, status: "failed", message: "" };
  test.status = STATUSES.get(event.Action) ?? test.status;
  if (!/^\s*(=== |--- (PASS|FAIL|SKIP))/.test(event.Output)) test.message += event.Output;
  tests.set(key, test);
}

function speaksThroughSubtests(test: GoTest, all: GoTest[]): boolean {
  if (test.status === "failed" && test.message) return false;
  const prefix = `${test.name}/`;
  return all.some(
    (other) =>
      other.package === test.package &&
      other.status === test.status &&
      other.name.startsWith(prefix),
  );
}

function resultOf({ name, package: file, status, message }: GoTest): TestResult {
  return { name, file, status, message: status === "passed" ? undefined : message };
}
