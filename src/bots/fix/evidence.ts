import type { ActionContext } from "../../team/action-context.ts";
import { fenced } from "../../team/text/code-blocks.ts";
import { abridged, clip, listOf, oneLine, paragraphs, plural } from "../../team/text/text.ts";
import type { Comparison, Patch } from "../../workspace/trial/findings.ts";
import { failureLine, reasonOf } from "../shared/test-run.ts";
import { causeOf } from "./own-faults.ts";
import { flagsOf, judge, type Trial } from "./trial.ts";

const MAX_NAMED = 3;
/** A longer reason is a dump of values, which tells a reader nothing. */
const LONGEST_REASON = 70;
const FAILURE_TOKENS = 3000;

function named(names: string[]): string {
  const shown = names.map((name) => `\`${oneLine(name.replaceAll("`", "'"), 160)}\``);
  return listOf(abridged(shown, MAX_NAMED));
}

export function sizeOf({ code, tests, added, removed }: Patch): string {
  return `${named([...new Set([...code, ...tests])])} (+${added} −${removed})`;
}

/** The verdict, and a line for each thing that was run. `success` heads a trial that found no fault. */
export function findingsOf(trial: Trial, success = "✅ **Verified.**"): string {
  const { standing, reason } = judge(trial);
  if (standing === "empty") return `❌ **No patch:** ${reason}.`;
  const mark = standing === "failed" ? "❌" : "⚠️";
  const verdict = standing === "verified" ? success : `${mark} **Unverified:** ${reason}.`;
  const flags = standing === "flagged" ? [] : flagsOf(trial);
  const lines = [
    scriptLine(trial),
    ...testLines(trial),
    flags.length > 0 && `**Flagged:** it ${listOf(flags)}`,
  ];
  return [verdict, ...lines.flatMap((line) => (line ? `- ${line}` : []))].join("\n");
}

function scriptLine({ script }: Trial): string | undefined {
  if (!script) return undefined;
  const [before, after] = [script.before, script.after].map(({ exitCode }) =>
    exitCode === 0 ? "passes" : `fails (${exitCode === null ? "at a limit" : `exit ${exitCode}`})`,
  );
  const cause = script.before.exitCode ? causeOf(script.before.output) : "";
  const failure = isReadable(cause) ? `; the failure was ${named([cause])}` : "";
  return `**Reproduction:** \`${script.command}\` ${before} before, ${after} after${failure}`;
}

function isReadable(reason: string): boolean {
  return reason !== "" && reason.length <= LONGEST_REASON;
}

function testLines({ tests }: Trial): string[] {
  if (!tests) return [];
  const { failures, regressionTests } = tests;
  const last =
    failures.length > 0
      ? `**Newly failing:** ${named(withoutCases(failures.map(({ name }) => name)))}`
      : `**Regression test:** ${regressionLine(withoutCases(regressionTests))}`;
  return [`**Existing tests:** ${existingLine(tests)}`, last];
}

function existingLine({ files, before, after, alreadyFailing, oldFailure }: Comparison): string {
  if (before.passed + before.failed === 0) return "none were found";
  const scope = files.length > 0 ? plural(files.length, "related file") : "the whole suite";
  const counts =
    before.passed === after.passed
      ? `${before.passed} passed before and after`
      : `${before.passed} passed before, ${after.passed} after`;
  const line = `${counts}, in ${scope}`;
  if (alreadyFailing === 0) return line;
  const reason = reasonOf(oldFailure?.message);
  const why = [
    oldFailure?.file && `in ${named([oldFailure.file])}`,
    isReadable(reason) && `with ${named([reason])}`,
  ].filter(Boolean);
  const example =
    why.length > 0 ? `, ${alreadyFailing > 1 ? "the first " : ""}${why.join(" ")}` : "";
  return `${line}; ${alreadyFailing} already failed without the patch${example}`;
}

/** The cases of one of pytest's parametrised tests count as that test. */
function withoutCases(ids: string[]): string[] {
  return [...new Set(ids.map((id) => id.replace(/(\.py::[\w:.]+)\[.*\]$/s, "$1")))];
}

function regressionLine(tests: string[]): string {
  if (tests.length === 0) return "none that fails without the patch";
  const verbs = tests.length === 1 ? "fails before, passes" : "fail before, pass";
  return `${named(tests)} ${verbs} after`;
}

/** The whole output of what failed, for a model and for an attachment. */
export function failuresOf({ script, tests }: Trial): string {
  if (script && script.after.exitCode !== 0) return `$ ${script.command}\n${script.after.output}`;
  return paragraphs(...(tests?.failures ?? []).map(({ name, message }) => `${name}\n${message}`));
}

/** The same for a post, in a line for each failure. */
export function failureLines({ script, tests }: Trial): string {
  if (script && script.after.exitCode !== 0) {
    const cause = causeOf(script.after.output);
    return `❌ The reproduction still fails${cause ? `: ${named([cause])}` : "."}`;
  }
  const lines = (tests?.failures ?? []).map((test) => failureLine({ ...test, status: "failed" }));
  const list = abridged(lines, MAX_NAMED, "and ").map((line) => `\n- ${line}`);
  return `❌ With this patch, ${plural(lines.length, "test")} newly ${lines.length === 1 ? "fails" : "fail"}:${list.join("")}`;
}

/** Sets what the closing message and the pull request say, until the files next change. */
export async function recordEvidence(
  context: ActionContext,
  trial: Trial,
  selection?: string,
): Promise<void> {
  const text = findingsOf(trial) + (selection ? `\n- **Selection:** ${selection}` : "");
  await context.tool("record_evidence", { text });
}

export function quoteFailures(trial: Trial | undefined): string {
  const output = trial && failuresOf(trial);
  return output ? `What failed:\n${fenced(clip(output, FAILURE_TOKENS))}` : "";
}
