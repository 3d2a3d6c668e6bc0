/** One run of a suite, in the form in which two are compared. */
import { clip } from "../commands/output.ts";
import type { TestRun } from "./execute.ts";
import { idOf, type TestResult } from "./runners/test-report.ts";
import { failuresIn, MISSING_DEPENDENCY, reportOf } from "./test-summary.ts";

const MESSAGE_LENGTH = 1500;
const COVERAGE_LIMIT = /coverage.*(threshold|not met|not reached)|incomplete coverage/i;

export interface SuiteRun {
  /** Empty when no tests were found. */
  command: string;
  steps: string[];
  /** By each test's file and name. With an unknown runner, the command is the only test. */
  tests: Map<string, TestResult>;
  perTest: boolean;
  /** Why each file or package did not load or finish. */
  errors: Map<string, string>;
  /** The limit that cut the run short. */
  limit?: string;
  exitedWell: boolean;
  /** The output of a command that failed though no test did, as when it also runs a linter. */
  otherFailure?: string;
  /** The line that says that a package or a program is not installed. */
  missing?: string;
  installedCopy?: string;
  /** The output of the build before the tests, if it failed. */
  buildFailure?: string;
}

export const NO_RUN: SuiteRun = {
  command: "",
  steps: [],
  tests: new Map(),
  perTest: true,
  errors: new Map(),
  exitedWell: true,
};

export function suiteRunOf(run: TestRun): SuiteRun {
  const { plan, ran, results, installedCopy } = run;
  const { command, steps } = plan;
  const report = reportOf(run);
  const base = { ...NO_RUN, command, steps, installedCopy, exitedWell: ran.exitCode === 0 };
  if (ran.limit) return { ...base, limit: ran.limit };
  const output = results?.output ?? ran.output;
  const excerpt = failuresIn(output, MESSAGE_LENGTH);
  if (!results) {
    const missing = ran.exitCode ? missingIn(output) : undefined;
    if (report.outcome === "no tests") return base;
    if (report.outcome === "error") {
      return { ...base, missing, errors: new Map([[command, excerpt]]) };
    }
    const tests = byId([{ name: command, status: report.outcome, message: excerpt }]);
    return { ...base, missing, tests, perTest: false };
  }
  const explain = (message: string): string => `${clip(message, MESSAGE_LENGTH)}\n${excerpt}`;
  const errors = new Map(results.errors.map(({ where, message }) => [where, explain(message)]));
  const failures = report.tests.filter(({ status }) => status === "failed");
  const isExplained = base.exitedWell || errors.size + failures.length > 0;
  const messages = [...failures.map(({ message }) => message), ...errors.values()];
  return {
    ...base,
    tests: byId(report.tests),
    errors,
    otherFailure: isExplained || COVERAGE_LIMIT.test(output) ? undefined : excerpt,
    missing: missingIn([...messages, errors.size > 0 ? output : ""].join("\n")),
  };
}

export function missingIn(output: string): string | undefined {
  return output
    .split("\n")
    .find((line) => MISSING_DEPENDENCY.test(line))
    ?.trim();
}

/** Tests may share a name, and one that failed before must not hide another that fails now. */
function byId(tests: TestResult[]): Map<string, TestResult> {
  const seen = new Map<string, number>();
  return new Map(
    tests.map((test) => {
      const id = idOf(test);
      const count = (seen.get(id) ?? 0) + 1;
      seen.set(id, count);
      return [count > 1 ? `${id} (${count})` : id, test];
    }),
  );
}

export function passes(run: SuiteRun, id: string): boolean {
  return run.tests.get(id)?.status === "passed";
}

export function fails(run: SuiteRun, id: string): boolean {
  return run.tests.get(id)?.status === "failed";
}

export function isSkipped(run: SuiteRun, id: string): boolean {
  return run.tests.get(id)?.status === "skipped";
}

export function idsWith(run: SuiteRun, status: TestResult["status"]): string[] {
  return [...run.tests].flatMap(([id, test]) => (test.status === status ? id : []));
}
