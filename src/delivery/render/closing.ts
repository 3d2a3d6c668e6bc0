import type { Event, Logged } from "../../team/log/events.ts";
import { messagesAfter, type Run, type ThreadState } from "../../team/log/state.ts";
import type { Message, StoredFile } from "../../team/message.ts";
import { givesEvidence } from "../../team/teams/pinned-team.ts";
import { onlyAnswers } from "../../team/teams/planning.ts";
import { abridged, isRecord, listOf } from "../../team/text/text.ts";
import { leftOutLine, whyWithheld } from "../../team/text/undelivered.ts";
import { undoneAfter, undoneLines } from "../../team/turn/undone.ts";
import { leftOpen } from "./checklist.ts";
import { escapeMarkdown } from "./escape.ts";
import { spendByRole, spendLine } from "./status.ts";

type Closed = Extract<Event, { type: "run.closed" }>;

const LISTED_PATHS = 12;
/** Posted for its buttons, since the follow-up removed those of the last closing message. */
const NO_NEWS = "✅ **Finished.** No file changed, so the result above still stands.";

/** Whether a follow-up delivers the very same files as the run before it. */
function isUnchanged({ runs }: ThreadState, run: Run): boolean {
  const keysOf = (each?: Run): string => each?.deliverables?.map(({ key }) => key).join() ?? "";
  return keysOf(run) !== "" && keysOf(run) === keysOf(runs[runs.indexOf(run) - 1]);
}

const UNVERIFIED = "⚠️ **Unverified:** the team has not finished its checks on these files.";
const UNTRIED =
  "⚠️ **Unverified:** these files have not passed a before-and-after trial and a review.";

/** It takes the place of the line on tests, which would tell only of whatever was run last. */
export function evidenceOf(run: Run, hasFiles: boolean): string | undefined {
  if (run.evidence || !hasFiles) return run.evidence || undefined;
  if (givesEvidence(run.team)) return UNVERIFIED;
  const { roles, origin } = run.team;
  const couldTry = roles
    .flatMap(({ actions }) => actions)
    .some(({ code, tools }) => (code || origin === "single") && tools?.includes("test"));
  return run.repo && couldTry ? `${UNTRIED}\n- ${testLine(run)}` : undefined;
}

/** For any ending over a person's rejection. */
export function notApproved({ rejections }: Run): string | undefined {
  const names = new Set([...rejections.values()].map(({ by }) => escapeMarkdown(by.name)));
  if (names.size === 0) return undefined;
  return `The work is **not approved**: ${listOf([...names])} asked for changes.`;
}

/** What the reviewer who approved the work says that it does. */
export function reviewersSummary(work: Message[]): string | undefined {
  const { verdict, data } = work.findLast((each) => each.verdict && !each.person) ?? {};
  const summary = isRecord(data) && isRecord(data.summary) && data.summary.text;
  return verdict === "approved" && summary ? String(summary) : undefined;
}

function changeLine(run: Run, work: Message[]): string | undefined {
  const summary = reviewersSummary(work);
  return summary && !run.finishedBy ? `**Change:** ${summary}` : undefined;
}

/** How to start what was built, as the last check of it found. */
function startLine({ files, changed, page }: Closed, work: Message[]): string | undefined {
  const findings = work.map(({ data }) => isRecord(data) && data.findings).findLast(isRecord);
  const usage = isRecord(findings) && isRecord(findings.usage) && findings.usage.text;
  if (!page) return usage && files.length > 0 ? `**To start:** ${usage}.` : undefined;
  const other = usage && changed.length > 1 ? ` Or, in the project, ${usage}.` : "";
  return `**To start:** open \`${page}\` in a browser. It needs no server.${other}`;
}

/** An answer is complete in itself, so it gets no closing message. */
export function isAnswer(state: ThreadState, run: Run, closed: Logged<Closed>): boolean {
  const hasNews = closed.files.length > 0 || closed.failure || closed.withheld;
  return (
    onlyAnswers(run.team) && !notApproved(run) && workOf(state, run, closed).length > 0 && !hasNews
  );
}

/** Whether one role has answered a follow-up, and the closing message before it still holds. */
export function isNoNews(state: ThreadState, run: Run, closed: Logged<Closed>): boolean {
  if (!isUnchanged(state, run) || run.finishedBy || run.reviewers || notApproved(run)) return false;
  const checks = checkLine(run, true);
  const isSound = !checks || /^(?:\*\*Tests:\*\* )?✅/.test(checks);
  const isSameList =
    undoneAt(state, run, run.id).join() === undoneAt(state, run, closed.seq).join();
  return (
    isSound && isSameList && workOf(state, run, closed).length <= 1 && leftOpen(run).length === 0
  );
}

/** The deliverables that the thread has not just seen. */
export function filesToPost(state: ThreadState, run: Run, closed: Logged<Closed>): StoredFile[] {
  if (isUnchanged(state, run)) return [];
  const posts = messagesAfter(state, run.id).filter(
    ({ seq, person }) => seq < closed.seq && !person,
  );
  const attached = posts.flatMap(({ files = [] }) => files);
  const lastKeyOf = (path: string): string | undefined =>
    attached.findLast(({ name }) => name === path)?.key;
  return closed.files.filter(({ name, key }) => lastKeyOf(name) !== key);
}

/** What the roles have published as their work. */
function workOf(state: ThreadState, run: Run, closed: Logged<Closed>): Message[] {
  return messagesAfter(state, run.id)
    .filter(({ seq, person }) => seq < closed.seq && !person)
    .filter(({ quiet, resultOf }) => !quiet || resultOf !== undefined);
}

function undoneAt(state: ThreadState, run: Run, at: number): string[] {
  const said = state.messages.filter(({ seq }) => seq < at);
  return undoneAfter(state, run, said);
}

/** `showsCost` is for a chat whose card cannot be edited. */
export function closingText(
  state: ThreadState,
  run: Run,
  closed: Logged<Closed>,
  showsCost = false,
): string {
  const cost =
    showsCost && `**Cost:** ${spendLine(run)}${spendByRole(run) && ` (${spendByRole(run)})`}`;
  if (isNoNews(state, run, closed)) return cost ? `${NO_NEWS}\n${cost}` : NO_NEWS;
  const work = workOf(state, run, closed);
  const hasFiles = closed.files.length > 0;
  const evidence = evidenceOf(run, hasFiles);
  const checks = checkLine(run, hasFiles);
  const isShown = closed.wasShown || isUnchanged(state, run);
  const unfinished = leftOpen(run);
  // A tick would read as success, above lines that say otherwise.
  const isShort =
    notApproved(run) ||
    unfinished.length > 0 ||
    closed.withheld ||
    (evidence && !evidence.startsWith("✅"));
  const files = deliverables(state, run, closed);
  const opening = [
    `${isShort ? "🏁" : "✅"} **Finished.**`,
    // Only a person's reason is shown. The supervisor's are about routing, and `log` has them.
    (run.finishedBy || run.reviewers) && `${run.reason}.`,
    notApproved(run),
    !files && pointToResult(run, work),
  ];
  return [
    opening.filter(Boolean).join(" "),
    changeLine(run, work),
    files && `**Deliverables:** ${files}`,
    startLine(closed, work),
    leftOutLine(closed.leftOut),
    evidence && (isShown ? evidence.split("\n")[0] : `\n${evidence}\n`),
    !evidence && checks,
    undoneLines("**Not done or not checked:**", undoneAt(state, run, closed.seq)),
    ...unfinished,
    cost,
  ]
    .filter(Boolean)
    .join("\n")
    .trimEnd();
}

function pointToResult(run: Run, work: Message[]): string {
  const last = work.findLast(({ verdict }) => !verdict) ?? work.at(-1);
  if (!last) return "";
  if (run.finishedBy) return "What the team has so far is above.";
  const { start } = run.ended.find(({ id }) => id === last.turn) ?? {};
  const round = run.ended.filter((turn) => turn.start === start).map(({ id }) => id);
  const authors = work.filter(({ turn = 0, verdict }) => !verdict && round.includes(turn));
  const names = [...new Set([...authors, last].map(({ from }) => escapeMarkdown(from)))];
  return `The result is above, in the last ${names.length > 1 ? "messages" : "message"} from ${listOf(names)}.`;
}

function deliverables(state: ThreadState, run: Run, closed: Closed): string | undefined {
  const { changed, failure, withheld, page } = closed;
  // The page has a line of its own, and does not hold the paths.
  const files = closed.files.filter(({ name }, index) => index === 0 || name !== page);
  if (failure) return `the files could not be packed: ${failure}`;
  if (withheld) return `withheld, because ${whyWithheld(withheld)}. Ask the team to take it out.`;
  if (isUnchanged(state, run)) return "no file changed";
  if (files.length === 0) return undefined;
  const names = listOf(files.map(({ name }) => `\`${name}\``));
  if (changed.length === 1 && changed[0]?.endsWith(files[0]?.name ?? "")) return names;
  const paths = changed.map((path) => `\`${path}\``);
  return `${names}, with ${listOf(abridged(paths, LISTED_PATHS))}`;
}

/** From an exit code that our code saw, whatever the roles have claimed. */
export function checkLine(run: Run, hasFiles: boolean): string | undefined {
  const evidence = evidenceOf(run, hasFiles);
  if (evidence) return evidence;
  const canTest = run.team.roles.some(({ actions }) =>
    actions.some(({ tools }) => tools?.includes("test")),
  );
  return run.check || (hasFiles && canTest) ? testLine(run) : undefined;
}

function testLine({ check }: Run): string {
  if (!check) return "**Tests:** not run";
  if (!check.isCurrent) return "**Tests:** not run since the files last changed";
  return `**Tests:** ${check.passed ? "✅" : "❌"} ${check.summary}`;
}
