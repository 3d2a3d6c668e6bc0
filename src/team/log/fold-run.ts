import { type Message, USER_REQUIREMENT } from "../message.ts";
import type { PinnedTeam } from "../teams/pinned-team.ts";
import type { Logged, RunStarted } from "./events.ts";
import type { Run } from "./state.ts";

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

export function applyToStatus(run: Run, event: Logged): void {
  switch (event.type) {
    case "team.chosen":
      takeOver(run, event.team);
      break;
    case "message":
      if (isNewTask(run, event.message)) replaceTask(run, event.message.id);
      break;
    case "message.deleted":
      run.isTaskDeleted ||= event.id === run.task && !run.inquiry;
      break;
    case "run.queued":
    case "run.admitted":
      run.isQueued = event.type === "run.queued";
      break;
    case "run.waiting":
      run.status = "waiting";
      break;
    case "run.paused":
      run.status = "paused";
      run.isQueued = false;
      run.pause = { cause: event.cause, seq: event.seq };
      run.reason = event.reason;
      break;
    case "run.resumed":
      if (run.pause?.cause === "limit") {
        run.turnLimit = run.ended.length + run.team.maxTurns;
        run.roundLimit = run.roundsUsed + (run.rounds ?? Number.POSITIVE_INFINITY);
      }
      run.status = "running";
      run.resumedSeq = event.seq;
      run.pause = undefined;
      run.reason = "";
      break;
    case "budget.set":
      run.capUsd = event.capUsd;
      run.beyondCaps = event.beyondCaps;
      break;
    case "run.finished":
      run.status = "finished";
      run.reason = event.reason;
      run.finishedSeq = event.seq;
      run.finishedBy = event.by;
      run.pause = undefined;
      run.open.clear();
      run.questions.clear();
      break;
    case "run.closed":
      run.closedAt = event.at;
      run.deliverables = event.files;
      run.packingFailure = event.failure;
      run.withheld = event.withheld;
      run.leftOut = event.leftOut;
      run.publication = event.publishable ? "offered" : "none";
      break;
    case "run.expired":
      run.isExpired = true;
      run.deliverables = [];
      break;
    case "publish.approved":
      run.publication = "approved";
      break;
    case "publish.ended":
      run.publication = event.url ? "done" : "offered";
      break;
    case "notice":
      if (event.once) run.noticesGiven.add(event.once);
      break;
  }
}

function isNewTask(run: Run, { person, causeBy }: Omit<Message, "seq">): boolean {
  return Boolean(run.isTaskDeleted && person) && causeBy === USER_REQUIREMENT;
}

/** The run keeps its team, cap and reviewers, and drops what it had begun for the deleted task. */
function replaceTask(run: Run, task: string): void {
  run.task = task;
  run.isTaskDeleted = false;
  run.debate = undefined;
  run.subtasks = [];
  run.debate = undefined;
  for (const each of [run.open, run.questions, run.handOffs, run.lap]) each.clear();
}

/** The new roles have read nothing yet, so the task wakes them. Planning uses up none of their limits. */
function takeOver(run: Run, team: PinnedTeam): void {
  run.formerTeams.push(run.team);
  run.team = team;
  run.debate = undefined;
  run.turnLimit = run.ended.length + team.maxTurns;
  run.roundsUsed = 0;
  for (const each of [run.open, run.questions, run.progress, run.handOffs, run.lap]) each.clear();
}
