import { HUMAN_MESSAGE, type Message, USER_REQUIREMENT } from "../message.ts";
import type { PinnedTeam } from "../teams/pinned-team.ts";
import type { Logged, LoggedOf, RunStarted } from "./events.ts";
import type { Run, ThreadState } from "./state.ts";

export function newRun({ type: _type, seq, at, ...started }: Logged<RunStarted>): Run {
  return {
    ...started,
    id: seq,
    cardSeq: seq,
    startedAt: at,
    formerTeams: [],
    status: "running",
    reason: "",
    pause: undefined,
    deliverables: undefined,
    publication: "none",
    open: new Map(),
    ended: [],
    subtasks: [],
    roundsUsed: 0,
    retries: 0,
    turnLimit: started.team.maxTurns,
    roundLimit: started.rounds ?? Number.POSITIVE_INFINITY,
    progress: new Map(),
    handOffs: new Map(),
    lastChoice: seq,
    lap: new Set(),
    lastReplan: 0,
    questions: new Map(),
    answeredUpTo: seq,
    rejections: new Map(),
    approvals: [],
    calls: new Map(),
    modelCalls: 0,
    spendByRole: new Map(),
    noticesGiven: new Set(),
    check: undefined,
  };
}

export function pauseRun(run: Run, { cause, reason, seq, shortUsd }: LoggedOf<"run.paused">): void {
  run.status = "paused";
  run.isQueued = false;
  run.pause = { cause, seq, shortUsd };
  run.reason = reason;
}

export function resumeRun(run: Run, { seq, rounds }: LoggedOf<"run.resumed">): void {
  if (rounds) run.rounds = rounds;
  if (rounds || run.pause?.cause === "limit") {
    run.turnLimit = run.ended.length + run.team.maxTurns;
    run.roundLimit = run.roundsUsed + (run.rounds ?? Number.POSITIVE_INFINITY);
  }
  run.status = "running";
  run.resumedSeq = seq;
  run.pause = undefined;
  run.reason = "";
}

export function finishRun(state: ThreadState, run: Run, event: LoggedOf<"run.finished">): void {
  run.status = "finished";
  run.reason = event.reason;
  run.finishedSeq = event.seq;
  run.finishedBy = event.by;
  run.pause = undefined;
  run.open.clear();
  run.questions.clear();
  // An inquiry that ends by itself leaves the closing message's invitation open.
  if (!run.inquiry || event.by) state.changesFrom = undefined;
  if (!run.inquiry) return;
  const previous = state.runs.at(-2);
  run.deliverables = previous?.deliverables ?? [];
  run.packingFailure = previous?.packingFailure;
  run.withheld = previous?.withheld;
  run.leftOut = previous?.leftOut;
}

export function closeRun(run: Run, event: LoggedOf<"run.closed">): void {
  run.closedAt = event.at;
  run.deliverables = event.files;
  run.packingFailure = event.failure;
  run.withheld = event.withheld;
  run.leftOut = event.leftOut;
  run.follows = event.follows;
  run.push = event.push;
  const isCovered = event.push && !event.push.unlessApproved;
  run.publication = !event.publishable ? "none" : isCovered ? "approved" : "offered";
}

export function isNewTask(run: Run, { person, causeBy }: Omit<Message, "seq">): boolean {
  return Boolean(run.isTaskDeleted && person) && causeBy === USER_REQUIREMENT;
}

/** The run keeps its team, cap and reviewers, and drops what it had begun for the deleted task. */
export function replaceTask(run: Run, task: string): void {
  run.task = task;
  run.isTaskDeleted = false;
  run.debate = undefined;
  run.subtasks = [];
  for (const each of [run.open, run.questions, run.handOffs, run.lap]) each.clear();
}

/** The new roles have read nothing yet, so the task wakes them. Planning uses up none of their limits. */
export function takeOver(run: Run, team: PinnedTeam): void {
  run.formerTeams.push(run.team);
  run.team = team;
  run.debate = undefined;
  run.turnLimit = run.ended.length + team.maxTurns;
  run.roundsUsed = 0;
  for (const each of [run.open, run.questions, run.progress, run.handOffs, run.lap]) each.clear();
}

/** An inquiry changes nothing, so it keeps the finished run's result unless it turns out to be a request. */
export function startInquiry(run: Run, previous: Run | undefined): void {
  run.about = previous?.about ?? previous;
  run.publication = previous?.publication ?? "none";
  run.noticesGiven = new Set(previous?.noticesGiven);
}

/** From here on, it is as if the request had started the run. */
export function confirmRequest(
  state: ThreadState,
  run: Run,
  { task, team, seq }: LoggedOf<"run.confirmed">,
): void {
  if (team.name !== run.team.name) run.formerTeams.push(run.team);
  run.team = team;
  const index = state.messages.findLastIndex(({ id }) => id === task);
  const message = state.messages[index];
  if (message) state.messages[index] = { ...message, causeBy: causeOf(run, message.calls) };
  const before = (message?.seq ?? seq) - 1;
  run.progress = new Map(
    run.team.roles.map(({ name }) => [name, { served: before, heard: before }]),
  );
  run.lastChoice = before;
  run.task = task;
  run.cardSeq = seq;
  run.publication = "none";
  run.turnLimit = run.team.maxTurns;
  run.roundsUsed = 0;
  run.ended = [];
  run.inquiry = undefined;
  run.hasTakenIn = false;
  run.about = undefined;
  for (const each of [run.open, run.questions, run.handOffs, run.lap]) each.clear();
  state.changesFrom = undefined;
}

/** A follow-up for one role is that role's to handle, and does not start the whole procedure again. */
function causeOf({ team }: Run, calls: string | undefined): string {
  return team.roles.some(({ name }) => name === calls) ? HUMAN_MESSAGE : USER_REQUIREMENT;
}
