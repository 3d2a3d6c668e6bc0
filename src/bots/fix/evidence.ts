import type { ActionContext } from "../../team/action-context.ts";
import { fenced } from "../../team/code-blocks.ts";
import { abridged, clip, listOf, oneLine, paragraphs, plural } from "../../team/text.ts";
import type { Counts, Patch } from "../../tools/evidence/findings.ts";
import { failureLine } from "../shared/test-run.ts";
import { causeOf } from "./own-faults.ts";
import { flagsOf, judge, type Trial } from "./trial.ts";

const MAX_NAMED = 3;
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
  const failure = cause && `; the failure was ${named([cause])}`;
  return `**Reproduction:** \`${script.command}\` ${before} before, ${after} after${failure}`;
}

function testLines({ tests, reach }: Trial): string[] {
  if (!tests) return [];
  const { files, before, after, alreadyFailing, failures, regressionTests } = tests;
  const count = ({ passed, failed }: Counts): string =>
    `${passed} passed${failed > 0 ? ` and ${failed} failed` : ""}`;
  const subject = reach.symbols.length > 0 ? ` for ${named(reach.symbols)}` : "";
  const scope = files.length > 0 ? `${plural(files.length, "file")}${subject}` : "the whole suite";
  const excuse = alreadyFailing > 0 ? `; ${alreadyFailing} already failed without the patch` : "";
  const existing =
    before.passed + before.failed === 0
      ? "none were found"
      : `${count(before)} before, ${count(after)} after (${scope})${excuse}`;
  const last =
    failures.length > 0
      ? `**Newly failing:** ${named(failures.map(({ name }) => name))}`
      : `**Regression test:** ${regressionLine(regressionTests)}`;
  return [`**Existing tests:** ${existing}`, last];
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
