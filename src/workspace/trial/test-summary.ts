import type { ToolResult } from "../../team/tool.ts";
import { clip, endingOf, plainText, saveLog, shownOutput } from "../commands/output.ts";
import type { Workspace } from "../commands/port.ts";
import { LOOPBACK_ADVICE } from "../sandbox/loopback.ts";
import type { TestRun } from "./execute.ts";
import type { Runner } from "./runners/runner.ts";
import type { TestReport, TestResult } from "./runners/test-report.ts";

const MESSAGE_LENGTH = 1500;
const FAILURES_EXPLAINED = 6;
const FAILURES_NAMED = 30;
const OUTPUT_LENGTH = 5000;
const CANNOT_START = [126, 127];

export const MISSING_DEPENDENCY =
  /No module named|Cannot find (module|package)|Failed to (resolve|load url)|: (command )?not found$|GOPROXY=off|no required module|missing go\.sum|offline mode|--offline/m;

const SIGN_OF_FAILURE =
  /\b(FAIL(ED|URE)?|not ok|ERROR|\w*Error|panic(ked)?|Traceback)\b|^error\b|[✖✗✘]/;
const LINES_AROUND = 4;

export function reportOf(run: TestRun): TestReport {
  const { plan, ran, results } = run;
  const tests = (results?.tests ?? []).map(tidy);
  const errors = (results?.errors ?? [])
    .slice(0, FAILURES_EXPLAINED)
    .map(({ where, message }) => clip(`${where}: ${message.trim()}`, 300));
  const count = (status: TestResult["status"]): number =>
    tests.filter((test) => test.status === status).length;
  return {
    framework: (results?.runner ?? expectedRunner(run))?.name ?? "custom",
    command: plan.command,
    exitCode: ran.exitCode,
    outcome: outcomeOf(run, count("passed"), count("failed")),
    passed: count("passed"),
    failed: count("failed"),
    skipped: count("skipped"),
    tests,
    ...(errors.length > 0 && { errors }),
  };
}

function outcomeOf(run: TestRun, passed: number, failed: number): TestReport["outcome"] {
  const { ran, results } = run;
  const { exitCode } = ran;
  if (exitCode === null || CANNOT_START.includes(exitCode) || results?.errors.length)
    return "error";
  if (failed > 0) return "failed";
  if (passed > 0 || (!results && !expectedRunner(run))) return exitCode === 0 ? "passed" : "failed";
  const foundNothing = (results?.runner ?? run.plan.runner)?.foundNothing?.test(ran.output);
  if (foundNothing && exitCode !== 0) return "no tests";
  // With no results, exit code 0 proves nothing: the code under test may have ended the runner.
  return results && exitCode === 0 ? "no tests" : "error";
}

/** A runner whose TAP goes into a pipe leaves us nothing to read. */
function expectedRunner({ plan }: TestRun): Runner | undefined {
  return plan.runner?.name === "tap" && plan.expanded.includes("|") ? undefined : plan.runner;
}

/** The lines around each sign of a failure, which the two ends of a long output would miss. */
export function failuresIn(output: string, length: number): string {
  if (output.length <= length) return output;
  const lines = output.split("\n");
  const shown = new Set<number>();
  for (const [index, line] of lines.entries()) {
    if (/^\s*(ok|PASS|✓|✔)/.test(line) || !SIGN_OF_FAILURE.test(line)) continue;
    for (let near = index - 1; near <= index + LINES_AROUND; near++) shown.add(near);
  }
  const excerpt = lines.filter((_line, index) => shown.has(index)).join("\n");
  return clip(excerpt || output, length);
}

function tidy({ name, file, status, message }: TestResult): TestResult {
  const text = clip(plainText(message ?? "").trim(), MESSAGE_LENGTH);
  return {
    name: plainText(name),
    ...(file ? { file: plainText(file) } : {}),
    status,
    ...(text ? { message: text } : {}),
  };
}

/** What a model needs in order to repair the code or its tests. */
export async function summaryOf(
  workspace: Workspace,
  report: TestReport,
  { plan, ran, results, installedCopy }: TestRun,
): Promise<string> {
  const parts = [`${headline(report)}\n$ ${clip(report.command, 300)}`];
  if (plan.files.length > 0 && !results && !plan.runner) {
    parts.push("The project's test command takes no path, so all of it ran.");
  }
  if (installedCopy) parts.push(`The tests loaded ${installedCopy}, not the project's own code.`);
  if (report.outcome === "passed") return parts.join("\n\n");

  const output = results?.output ?? ran.output;
  if (report.outcome === "failed" && report.failed > 0) {
    parts.push(...failuresOf(report));
    const log = await saveLog(workspace, plainText(output));
    if (log) parts.push(`The full output is in ${log}.`);
  } else {
    parts.push(...(report.errors ?? []));
    if (output.length > OUTPUT_LENGTH && SIGN_OF_FAILURE.test(output)) {
      parts.push(`Where it fails:\n${failuresIn(output, MESSAGE_LENGTH)}`);
    }
    parts.push(await shownOutput(workspace, output, OUTPUT_LENGTH), endingOf(ran));
  }
  if (report.outcome === "no tests") parts.push(plan.runner?.convention ?? "");
  if (report.outcome === "error" && ran.exitCode === 0 && !results) {
    parts.push("The runner ended without reporting. Does the code exit when it is imported?");
  }
  const hasAdvice = (text: string): boolean => text.includes(LOOPBACK_ADVICE);
  if (hasAdvice(ran.output) && !parts.some(hasAdvice)) parts.push(LOOPBACK_ADVICE);
  if (MISSING_DEPENDENCY.test(output)) {
    parts.push("If what is missing is a dependency, get it with install_packages.");
  }
  return parts.filter(Boolean).join("\n\n");
}

/** For people. A run of one path says so, because it proves less than a run of all. */
export function checkOf(report: TestReport, path: string): NonNullable<ToolResult["check"]> {
  const { outcome, framework, exitCode } = report;
  const counts = (["passed", "failed", "skipped"] as const)
    .filter((status) => report[status] > 0)
    .map((status) => `${report[status]} ${status}`);
  if (outcome === "no tests") counts.unshift("no tests ran");
  if (outcome === "error") counts.unshift("the run broke off");
  const how = [
    framework !== "none" && (framework === "custom" ? clip(report.command, 80) : framework),
    path && `only ${path}`,
    exitCode !== null && `exit code ${exitCode}`,
  ].filter(Boolean);
  const what = counts.join(", ") || `the test command ${outcome}`;
  const summary = how.length > 0 ? `${what} (${how.join(", ")})` : what;
  return { passed: outcome === "passed", summary };
}

function headline({ outcome, passed, failed, skipped, tests, exitCode }: TestReport): string {
  const counts = `${passed} passed, ${failed} failed, ${skipped} skipped`;
  if (outcome === "no tests") return `No tests ran${skipped > 0 ? `: ${skipped} skipped` : ""}.`;
  if (outcome === "error")
    return `The tests could not run${tests.length ? ` in full: ${counts}` : ""}.`;
  if (tests.length > 0) return `Tests ${outcome}: ${counts}.`;
  return `The test command ${outcome} with exit code ${exitCode}. It gave no results for single tests.`;
}

function failuresOf({ tests }: TestReport): string[] {
  const failures = tests.filter(({ status }) => status === "failed");
  const title = ({ name, file }: TestResult): string => (file ? `${name} (${file})` : name);
  const explained = failures
    .slice(0, FAILURES_EXPLAINED)
    .map((test) => `FAILED ${title(test)}\n${test.message ?? ""}`.trimEnd());
  const named = failures.slice(FAILURES_EXPLAINED, FAILURES_NAMED).map(title);
  if (failures.length > FAILURES_NAMED) named.push(`and ${failures.length - FAILURES_NAMED} more`);
  return named.length > 0 ? [...explained, `Also failed: ${named.join(", ")}.`] : explained;
}
