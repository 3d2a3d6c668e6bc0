import { dirname, join } from "node:path";
import { z } from "zod";
import { parseJson } from "../../../team/text/json.ts";
import { appendLine, type Runner, wrapperLines } from "./runner.ts";
import type { TestResult } from "./test-report.ts";

const goEvent = z.object({
  Action: z.string(),
  Package: z.string().default(""),
  Test: z.string().optional(),
  Output: z.string().default(""),
});

type GoTest = TestResult & { package: string };

const CRASH = /^(panic|fatal error): /m;

const STATUSES = new Map<string, TestResult["status"]>([
  ["pass", "passed"],
  ["fail", "failed"],
  ["skip", "skipped"],
]);

export const goTest: Runner = {
  name: "go",
  sources: /\.go$/,
  manifest: "go.mod",
  invocation: /\bgo test\b/,
  foundNothing: /matched no packages/,
  convention: "go test runs functions named Test* in files named *_test.go, in a module (go.mod).",

  command: () => "go test ./...",

  instrument({ scratch, folder, files }) {
    const packages = [...new Set(files.map((file) => join(folder, dirname(file))))];
    return wrapperLines(scratch, {
      program: "go",
      dropped: `-failfast${packages.length > 0 ? "|.|*/..." : ""}`,
      added: ["-json", "-count=1", ...packages],
    });
  },

  // A package's tests do not start when vet objects, and those after a panic never do.
  getPast({ tests }) {
    const crashed = tests.filter(hasCrashed).map(({ name }) => name.replace(/\/.*/s, ""));
    const skip = crashed.length > 0 ? ` -skip=^(${crashed.join("|")})$` : "";
    return appendLine("GOFLAGS", `-vet=off${skip}`);
  },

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
    const failures = all.filter(({ status }) => status === "failed");
    for (const test of failures) failedPackages.delete(test.package);
    const crashes = failures.filter(hasCrashed);
    return {
      tests: all.filter((test) => !isCoveredBySubtests(test, all)).map(resultOf),
      errors: [
        ...[...failedPackages].map((where) => ({ where, message: "It did not build or start." })),
        ...crashes.map((test) => ({ where: test.package, message: `It crashed in ${test.name}.` })),
      ],
      output: readable,
    };
  },
};

function hasCrashed({ status, message = "" }: TestResult): boolean {
  return status === "failed" && CRASH.test(message);
}

function record(tests: Map<string, GoTest>, name: string, event: z.output<typeof goEvent>): void {
  const key = `${event.Package} ${name}`;
  // A test that never reports its end was cut short by a crash.
  const test = tests.get(key) ?? { name, package: event.Package, status: "failed", message: "" };
  test.status = STATUSES.get(event.Action) ?? test.status;
  if (!/^\s*(=== |--- (PASS|FAIL|SKIP))/.test(event.Output)) test.message += event.Output;
  tests.set(key, test);
}

function isCoveredBySubtests(test: GoTest, all: GoTest[]): boolean {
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
