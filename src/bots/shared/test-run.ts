import type { ActionContext, Attachment } from "../../team/action-context.ts";
import { abridged, oneLine } from "../../team/text/text.ts";
import type { TestReport, TestResult } from "../../workspace/trial/test-report.ts";

const FAILURES_SHOWN = 5;
const LINE_LENGTH = 120;

const HEADINGS: Record<TestReport["outcome"], string> = {
  passed: "✅ **Tests passed:**",
  failed: "❌ **Tests failed:**",
  error: "❌ **Tests did not run:**",
  "no tests": "⚠️ **Not tested:**",
};

export interface TestRun {
  outcome: TestReport["outcome"] | "not run";
  /** For the post: our own words, from the exit code, and a line for each failure. */
  text: string;
  /** For the post: the output of a run that did not pass. */
  files: Attachment[];
  /** For a model, which does not see what a colleague attached. */
  output: string;
}

/** Runs all the tests. The action needs the `test` tools. */
export async function runTests(context: ActionContext): Promise<TestRun> {
  const { text: output, data, check } = await context.tool("run_tests");
  if (!check) {
    const text = `⚠️ **Not run:** ${whyNot(output)}`;
    return { outcome: "not run", text, files: [], output: text };
  }
  const { outcome, tests, errors = [] } = data as TestReport;
  const heading = `${HEADINGS[outcome]} ${check.summary}`;
  const failures = tests.filter(({ status }) => status === "failed").map(failureLine);
  const faults = [...errors.map((error) => codeSpan(error)), ...failures];
  const lines = abridged(faults, FAILURES_SHOWN, "and ").map((line) => `- ${line}`);
  const files = hasFailed(outcome) ? [outputFile(output)] : [];
  return { outcome, text: [heading, ...lines].join("\n"), files, output };
}

export function hasFailed(outcome: TestRun["outcome"] | undefined): boolean {
  return outcome === "failed" || outcome === "error";
}

/** pytest marks the lines that give the reason with an E. */
export function reasonOf(message = ""): string {
  return /^E +(\S.*)/m.exec(message)?.[1] ?? message.split("\n")[0] ?? "";
}

/** A failed test in one line. */
export function failureLine({ name, message }: TestResult): string {
  const reason = reasonOf(message);
  return reason ? `${codeSpan(name)}: ${codeSpan(reason)}` : codeSpan(name);
}

/** A command's output as an attachment, without the pointer to a log that only roles can open. */
export function outputFile(output: string, name = "test-output.txt"): Attachment {
  return { name, text: `${output.replace(/^The full output is in .*/m, "").trimEnd()}\n` };
}

function codeSpan(text: string): string {
  return `\`${oneLine(text, LINE_LENGTH).replaceAll("`", "'")}\``;
}

/** A tool that is off answers with the list of the others, and the thread has been told the reason. */
function whyNot(failure: string): string {
  return failure.startsWith("There is no tool")
    ? "there is no sandbox to run the tests in."
    : failure;
}
