import type { Event } from "../../team/events.ts";
import { onlyAnswers } from "../../team/planning.ts";
import { messagesAfter, type Run, type ThreadState, tasksOf } from "../../team/state.ts";
import { abridged, listOf, plural } from "../../team/text.ts";
import { givesEvidence } from "../../team/tool-calls.ts";
import { leftOutLine, whyWithheld } from "../../team/undelivered.ts";
import { leftOpen } from "./checklist.ts";
import { escapeMarkdown } from "./escape.ts";
import { spendByRole, spendLine } from "./status.ts";

type Closed = Extract<Event, { type: "run.closed" }>;

const LISTED_PATHS = 12;

function sentence(text: string): string {
  return /[.!?]$/.test(text) ? text : `${text}.`;
}

/** Whether a follow-up delivers the very same files as the run before it. */
export function isUnchanged({ runs }: ThreadState, run: Run): boolean {
  const keysOf = (each?: Run): string => each?.deliverables?.map(({ key }) => key).join() ?? "";
  return keysOf(run) !== "" && keysOf(run) === keysOf(runs[runs.indexOf(run) - 1]);
}

const UNVERIFIED = "⚠️ **Unverified:** the team has not finished its checks on these files.";

/** It takes the place of the line on tests, which would tell only of whatever was run last. */
function evidenceOf(run: Run, hasFiles: boolean): string | undefined {
  return run.evidence ?? (hasFiles && givesEvidence(run.team) ? UNVERIFIED : undefined);
}

const ANSWERED = "✅ **Finished.** The answer is above.";

/** An answer needs no list of deliverables. */
function isAnswered(state: ThreadState, run: Run): boolean {
  const hasSpoken = messagesAfter(state, run.id).some(({ person, quiet }) => !person && !quiet);
  return onlyAnswers(run.team) && hasSpoken;
}

export function closingText(state: ThreadState, run: Run, closed: Closed, seq: number): string {
  const byRole = spendByRole(run);
  const effort = `${plural(run.ended.length, "turn")} and ${plural(run.modelCalls, "model call")}`;
  const cost = `**Cost:** ${spendLine(run)}, in ${effort}${byRole && ` (${byRole})`}`;
  const hasFiles = closed.files.length > 0;
  const leftOut = leftOutLine(closed.leftOut);
  if (isAnswered(state, run) && !hasFiles && !closed.failure && !closed.withheld)
    return [ANSWERED, leftOut, cost].filter(Boolean).join("\n");
  const checks = checkLine(run, hasFiles);
  const evidence = evidenceOf(run, hasFiles);
  const undone = leftOpen(run);
  // A tick would read as success, above lines that say otherwise.
  const isShort = undone.length > 0 || closed.withheld || (evidence && !evidence.startsWith("✅"));
  const mark = isShort ? "🏁" : "✅";
  return [
    `${mark} **Finished.** ${sentence(run.reason)}`,
    `**Deliverables:** ${deliverables(state, run, closed, seq)}`,
    leftOut,
    evidence ? `\n${checks}\n` : checks,
    ...undone,
    cost,
    closed.publishable && "Nothing is pushed until someone presses **Open pull request**.",
  ]
    .filter(Boolean)
    .join("\n");
}

function deliverables(state: ThreadState, run: Run, closed: Closed, seq: number): string {
  const { files, changed, failure, withheld } = closed;
  if (failure) return `the files could not be packed: ${failure}`;
  if (withheld) return `withheld, because ${whyWithheld(withheld)}. Ask the team to take it out.`;
  if (isUnchanged(state, run)) return "no file changed";
  if (files.length > 0) {
    const names = listOf(files.map(({ name }) => `\`${name}\``));
    if (changed.length === 1 && changed[0]?.endsWith(files[0]?.name ?? "")) return names;
    const paths = changed.map((path) => `\`${path}\``);
    return `${names}, with ${listOf(abridged(paths, LISTED_PATHS))}`;
  }
  const work = messagesAfter(state, run.id)
    .filter((message) => message.seq < seq && !message.person)
    .filter(({ quiet, resultOf }) => !quiet || resultOf !== undefined)
    .map(({ from, causeBy }) => escapeMarkdown(`${causeBy} by ${from}`));
  return work.length > 0 ? `${listOf([...new Set(work)])}, in the thread above` : "none";
}

/** From an exit code that our code saw, whatever the roles have claimed. */
export function checkLine(run: Run, hasFiles: boolean): string | undefined {
  const evidence = evidenceOf(run, hasFiles);
  if (evidence) return evidence;
  const { check } = run;
  const canTest = run.team.roles.some(({ actions }) =>
    actions.some(({ tools }) => tools?.includes("test")),
  );
  if (!check) return hasFiles && canTest ? "**Tests:** not run" : undefined;
  if (!check.isCurrent) return "**Tests:** not run since the files last changed";
  return `**Tests:** ${check.passed ? "✅" : "❌"} ${check.summary}`;
}

/** The body of the pull request. */
export function pullRequestBody(state: ThreadState, run: Run): string {
  const task = tasksOf(state, run)
    .map(({ text }) => text)
    .join("\n\n");
  const { check } = run;
  const quoted = task.replace(/@(?=\w)/g, "@\u200b").replace(/^/gm, "> ");
  const tests = check?.isCurrent ? check.summary : "not run on these files";
  const proof = evidenceOf(run, true) ?? `Tests: ${tests}`;
  return `Written by Troupe's ${run.team.name} team, for this task:\n\n${quoted}\n\n${proof}`;
}
