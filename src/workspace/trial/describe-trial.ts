/** What was run, in words for people. None of it is a model's claim. */
import { abridged, listOf, paragraphs, plural } from "../../team/text/text.ts";
import { type Judgement, named } from "./judge.ts";
import type { TestReport } from "./runners/test-report.ts";
import { causeOf } from "./script-faults.ts";
import type { TestComparison, Trial } from "./trial.ts";

const FAILURES_SHOWN = 5;
/** A longer reason is a dump of values, which tells a reader nothing. */
const LONGEST_REASON = 70;
/** The closing message has the count. */
const PASSED = "✅ **Tests passed.**";

interface Description {
  lines: string[];
  result: string;
  output: string;
  hasRegressionTest?: boolean;
  isScriptFailing?: boolean;
}

export function describeTrial(trial: Trial, judgement: Judgement, isRevised = false): Description {
  const { tests, followUp } = trial;
  const added = followUp ?? tests;
  const when = followUp ? "before this follow-up" : "before";
  const lines = [
    scriptLine(trial, isRevised),
    tests && `**Tests:** ${countLine(tests)}`,
    listLine("Newly failing", tests?.failures.map(({ name }) => name) ?? []),
    added &&
      !tests?.failures.length &&
      `**Regression test:** ${regressionLine(added.regressionTests, when)}`,
    // A reader must be able to check each of these.
    listLine("Existing tests that it changes", tests?.changedTests ?? [], Infinity),
    listLine("Failed once, then passed", tests?.flaky ?? []),
  ];
  return {
    lines: lines.filter((line) => typeof line === "string"),
    result: resultOf(trial, judgement),
    output: outputOf(trial, judgement),
    isScriptFailing: Boolean(trial.reproduction && trial.reproduction.after.exitCode !== 0),
    hasRegressionTest: Boolean(added?.regressionTests.length),
  };
}

/** For a project that has no "before". */
export function describeRun(
  { outcome, tests, errors = [] }: TestReport,
  summary: string,
  output: string,
): Description & Judgement {
  const plain = { lines: [`**Tests:** ${summary}`], output: "" };
  if (outcome === "passed") return { ...plain, outcome, reason: "", result: PASSED };
  if (outcome === "no tests") {
    const result = `⚠️ **Not tested:** ${summary}`;
    return { ...plain, outcome: "unproven", reason: "there are no tests", result };
  }
  const failures = tests.filter(({ status }) => status === "failed").map(failureLine);
  const heading = `❌ **Tests ${outcome === "failed" ? "failed" : "did not run"}:** ${summary}`;
  const result = withList(heading, [...errors.map((error) => named([error])), ...failures]);
  return { ...plain, outcome: "failed", reason: "the tests fail", result, output };
}

function scriptLine({ reproduction, followUp }: Trial, isRevised: boolean): string | undefined {
  if (!reproduction) return undefined;
  const { command, before, after } = reproduction;
  const [was, is] = [before, after].map(({ exitCode }) =>
    exitCode === 0 ? "passes" : `fails (${exitCode === null ? "at a limit" : `exit ${exitCode}`})`,
  );
  const earlier = followUp?.before;
  const failed = earlier?.exitCode ? earlier : before;
  const cause = failed.exitCode ? causeOf(failed.output) : "";
  const parts = [
    `${named([command])} ${was} before, ${is} after`,
    earlier && `it ${earlier.exitCode === 0 ? "already passed" : "failed"} before this follow-up`,
    isReadable(cause) && `the failure was ${named([cause])}`,
    isRevised && "it was revised after it was first written",
  ];
  return `**Reproduction:** ${parts.filter(Boolean).join("; ")}`;
}

function countLine(tests: TestComparison): string {
  const { command, perTest, files, before, after, alreadyFailing, oldFailures } = tests;
  if (!command) return "none were found";
  if (!perTest) {
    const [was, is] = [before, after].map(({ failed }) => (failed > 0 ? "fails" : "passes"));
    return `${named([command])} ${was} before and ${is} after, by its exit code alone`;
  }
  const scope =
    files.length > 0
      ? `${plural(files.length, "related file")}, as the whole suite does not fit the time limit`
      : "the whole suite";
  const line = `${after.passed} passed with the patch and ${before.passed} without, in ${scope}`;
  if (alreadyFailing === 0) return line;
  const reason = reasonOf(oldFailures[0]?.message);
  const why = isReadable(reason)
    ? `, ${alreadyFailing > 1 ? "the first " : ""}with ${named([reason])}`
    : "";
  const names = named(withoutCases(oldFailures.map(({ name }) => name)).slice(0, 3));
  return `${line}; ${alreadyFailing} already failed without the patch (${names}${why})`;
}

function regressionLine(regressionTests: string[], when: string): string {
  const tests = withoutCases(regressionTests);
  if (tests.length === 0) return `none that fails ${when}`;
  const [fail, pass] = tests.length === 1 ? ["fails", "passes"] : ["fail", "pass"];
  return `${named(tests)} ${fail} ${when}, ${pass} after`;
}

function listLine(label: string, ids: string[], most = FAILURES_SHOWN): string | undefined {
  const names = withoutCases(ids).map((id) => named([id]));
  return names.length > 0 ? `**${label}:** ${listOf(abridged(names, most))}` : undefined;
}

function resultOf({ reproduction, tests }: Trial, { outcome, reason }: Judgement): string {
  if (outcome === "proven" || outcome === "passed") {
    return tests?.alreadyFailing ? "✅ **No test newly fails.**" : PASSED;
  }
  if (outcome !== "failed") return `⚠️ **Not proved:** ${reason}.`;
  if (!tests) {
    const cause = causeOf(reproduction?.after.output ?? "");
    return `❌ The reproduction still fails${cause ? `: ${named([cause])}` : "."}`;
  }
  const count = tests.failures.length;
  const heading = `❌ **Tests failed:** ${plural(count, "test")} newly ${count === 1 ? "fails" : "fail"} with this patch`;
  return withList(heading, tests.failures.map(failureLine));
}

function outputOf({ reproduction, tests }: Trial, { outcome }: Judgement): string {
  if (outcome !== "failed" && outcome !== "environment") return "";
  if (!tests) return `$ ${reproduction?.command}\n${reproduction?.after.output}`;
  const failures = outcome === "failed" ? tests.failures : tests.oldFailures;
  return paragraphs(...failures.map(({ name, message }) => `${name}\n${message}`));
}

function withList(heading: string, items: string[]): string {
  return [heading, ...abridged(items, FAILURES_SHOWN, "and ")].join("\n- ");
}

function failureLine({ name, message }: { name: string; message?: string }): string {
  const reason = reasonOf(message);
  return reason ? `${named([name])}: ${named([reason])}` : named([name]);
}

/** pytest marks the lines that give the reason with an E. */
function reasonOf(message = ""): string {
  return /^E +(\S.*)/m.exec(message)?.[1] ?? message.split("\n")[0] ?? "";
}

function isReadable(reason: string): boolean {
  return reason !== "" && reason.length <= LONGEST_REASON;
}

/** The cases of one of pytest's parametrised tests count as that test. */
function withoutCases(ids: string[]): string[] {
  return [...new Set(ids.map((id) => id.replace(/(\.py::[\w:.]+)\[.*\]$/s, "$1")))];
}
