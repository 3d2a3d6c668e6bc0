import { reachOfTool } from "../reach.ts";
import type { Event, Logged, LoggedOf, RunStarted } from "./events.ts";
import { applyToDebate } from "./fold-debate.ts";
import { applyVerdict, dismissalOf, inviteChanges } from "./fold-reviews.ts";
import {
  closeRun,
  confirmRequest,
  finishRun,
  isNewTask,
  newRun,
  pauseRun,
  replaceTask,
  resumeRun,
  startInquiry,
  takeOver,
} from "./fold-run.ts";
import { endCall, endTurn, forgetSteps, openTurns, recordStep } from "./fold-turns.ts";
import { forgetAsks, keepAsk, noteOwnChanges } from "./kept-asks.ts";
import { applyToPull } from "./pull-request.ts";
import { currentRun, emptyState, findMessage, type Run, type ThreadState } from "./state.ts";
import { addSubtask, assignSubtasks, endSubtask, noteSubtaskAnswer } from "./subtasks.ts";

/** After one of these, earlier crashes no longer count towards the limit on retries. */
const PROGRESS = new Set<Event["type"]>([
  "tool.ended",
  "step.ended",
  "turn.ended",
  "run.resumed",
  "run.finished",
  "run.closed",
  "publish.ended",
  "work.left",
  "outage.began",
  "outage.extended",
]);

/** After one of these, the card no longer shows an outage or what the workspace is doing. */
const ENDS_A_WAIT = new Set<Event["type"]>([
  "outage.ended",
  "run.paused",
  "run.waiting",
  "run.finished",
  "run.closed",
  "publish.ended",
]);

export function fold(events: Iterable<Logged>): ThreadState {
  const state = emptyState();
  for (const event of events) apply(state, event);
  return state;
}

/** The events that change the thread itself. All others change only its current run. */
type ThreadEvent = LoggedOf<
  | "run.started"
  | "message"
  | "message.edited"
  | "message.deleted"
  | "summary"
  | "person.invited"
  | "muted"
  | "tool.ended"
  | "files.attached"
>;

export function apply(state: ThreadState, event: Logged): void {
  state.seq = event.seq;
  applyEvent(state, event);
  const run = currentRun(state);
  if (!run) return;
  applyToPull(state, run, event);
  if (ENDS_A_WAIT.has(event.type)) {
    run.outage = undefined;
    run.activity = undefined;
  }
  if (isProgress(event)) run.retries = 0;
}

function applyEvent(state: ThreadState, event: Logged): void {
  const run = currentRun(state);
  switch (event.type) {
    case "run.started":
      startRun(state, event);
      break;
    case "message":
      addMessage(state, event);
      break;
    case "message.edited":
      reviseMessage(state, event);
      break;
    case "message.deleted":
      reviseMessage(state, event);
      if (run) run.isTaskDeleted ||= event.id === run.task && !run.inquiry;
      break;
    case "summary": {
      const { seq, model, upTo, text } = event;
      state.summaries.push({ seq, model, upTo, text });
      break;
    }
    case "person.invited":
      state.guests.set(event.person.id, event.since);
      break;
    case "muted":
      state.muted = event.muted;
      break;
    case "tool.ended":
      noteToolResult(state, event);
      break;
    case "files.attached":
      moveCheckpoint(state, event.checkpoint);
      state.attachedUpTo = event.upTo;
      break;
    default:
      if (run) applyToRun(state, run, event);
  }
}

function applyToRun(state: ThreadState, run: Run, event: Exclude<Logged, ThreadEvent>): void {
  switch (event.type) {
    case "team.chosen":
      takeOver(run, event.team);
      break;
    case "repo.chosen":
      chooseRepo(state, run, event.repo);
      break;
    case "run.confirmed":
      if (run.inquiry) confirmRequest(state, run, event);
      break;
    case "route":
      applyToDebate(run, event);
      openTurns(state, run, event);
      assignSubtasks(run, event);
      break;
    case "turn.restarted":
      forgetSteps(run, event.turn, event.branch);
      forgetAsks(state, run, event);
      break;
    case "turn.ended":
      endTurn(run, event);
      endSubtask(run, event.turn);
      noteOwnChanges(state, run, event.turn);
      break;
    case "call.started":
      run.calls.set(event.seq, event);
      run.modelCalls += 1;
      break;
    case "call.ended":
      endCall(run, event);
      break;
    case "tool.started": {
      const reach = !event.isRefused && reachOfTool(event.tool);
      if (reach) state.reached.add(reach);
      recordStep(run, event.step, event.seq);
      break;
    }
    case "step.ended":
      recordStep(run, event.step, event.seq, { value: event.value });
      break;
    case "ask.kept":
      keepAsk(state, run, event);
      break;
    case "question":
      run.questions.set(event.seq, event.question);
      recordStep(run, event.question.step, event.seq);
      break;
    case "answered":
      answerQuestion(state, run, event);
      break;
    case "changes.invited":
      inviteChanges(state, run, event.person);
      break;
    case "notice":
      if (event.once) run.noticesGiven.add(event.once);
      if (event.once === dismissalOf(run)) state.changesFrom = undefined;
      break;
    case "run.queued":
    case "run.admitted":
      run.isQueued = event.type === "run.queued";
      break;
    case "run.waiting":
      run.status = "waiting";
      break;
    case "run.paused":
      pauseRun(run, event);
      break;
    case "run.resumed":
      resumeRun(run, event);
      break;
    case "budget.set":
      run.capUsd = event.capUsd;
      run.isCapChosen = true;
      run.beyondCaps = event.beyondCaps;
      break;
    case "run.finished":
      finishRun(state, run, event);
      break;
    case "run.closed":
      closeRun(run, event);
      break;
    case "run.expired":
      run.isExpired = true;
      run.deliverables = [];
      break;
    case "files.merged":
      if (event.checkpoint) moveCheckpoint(state, event.checkpoint);
      run.hasTakenIn = true;
      run.startsAfresh ||= event.endsPullRequest;
      break;
    case "publish.approved":
      run.publication = "approved";
      break;
    case "publish.ended":
      run.publication = event.url ? "done" : "offered";
      break;
    case "outage.began": {
      const { service, reason, since, until } = event;
      run.outage = { service, reason, since, until };
      break;
    }
    case "outage.extended":
      if (run.outage) run.outage.until = event.until ?? run.outage.until;
      break;
    case "workspace.busy":
      run.activity = event.activity;
      break;
    case "work.retried":
      run.activity = undefined;
      run.retries += 1;
      break;
    case "work.left":
      run.activity = undefined;
      break;
    case "outage.ended":
    case "pull.changed":
    case "pull.news":
    case "run.expiring":
    case "feedback":
      break;
    default:
      event satisfies never;
  }
}

function isProgress(event: Logged): boolean {
  return event.type === "call.ended" ? event.error === undefined : PROGRESS.has(event.type);
}

function startRun(state: ThreadState, event: Logged<RunStarted>): void {
  const previous = currentRun(state);
  const run = newRun(event);
  if (event.repo === previous?.repo) {
    // The files are the same, so what their tests showed still stands.
    run.check = previous?.check && { ...previous.check };
    run.evidence = previous?.evidence;
  } else {
    leaveWorkspace(state);
  }
  state.runs.push(run);
  if (event.inquiry) startInquiry(run, previous);
  else state.changesFrom = undefined;
}

function addMessage(state: ThreadState, event: LoggedOf<"message">): void {
  const { message, seq, step } = event;
  if (message.replaces) state.messages = state.messages.filter(({ id }) => id !== message.id);
  // A spread would give each message a shape of its own in V8, which makes every scan of them slow.
  state.messages.push(Object.assign({}, message, { seq }));
  // An app that answers every post must not look like a person who keeps the team going.
  if (message.person && !message.isFromApp) state.peopleSeq = seq;
  if (message.copies) state.copies.set(message.id, { seq, of: message.copies });
  const run = currentRun(state);
  if (!run) return;
  if (isNewTask(run, message)) replaceTask(run, message.id);
  if (message.answeredBy && run.status === "waiting") run.status = "running";
  recordStep(run, step, seq);
  addSubtask(run, event);
}

function answerQuestion(state: ThreadState, run: Run, event: LoggedOf<"answered">): void {
  const { question, answer, seq } = event;
  state.changesFrom = undefined;
  applyVerdict(run, event);
  recordStep(run, run.questions.get(question)?.step, seq, { answer });
  run.questions.delete(question);
  if (run.status === "waiting") run.status = "running";
  noteSubtaskAnswer(run, answer);
}

function chooseRepo(state: ThreadState, run: Run, repo: string | undefined): void {
  if (repo !== run.repo) {
    leaveWorkspace(state);
    run.check = undefined;
    run.evidence = undefined;
  }
  run.repo = repo;
  run.isRepoOpen = false;
}

/** Another repository starts with none of the files of the last. */
function leaveWorkspace(state: ThreadState): void {
  state.checkpoint = undefined;
  state.attachedUpTo = 0;
  state.conversations.clear();
}

function moveCheckpoint(state: ThreadState, checkpoint: string): void {
  const run = currentRun(state);
  if (run && checkpoint !== state.checkpoint) {
    if (run.check) run.check.isCurrent = false;
    run.evidence = undefined;
  }
  state.checkpoint = checkpoint;
}

function noteToolResult(state: ThreadState, { step, result, seq }: LoggedOf<"tool.ended">): void {
  const { checkpoint, check, evidence, fork, quotes, copies } = result;
  if (quotes && copies) state.copies.set(quotes, { seq, of: copies });
  const run = currentRun(state);
  const turn = run?.open.get(step.turn);
  if (turn && checkpoint && checkpoint !== state.checkpoint) turn.changedFiles = true;
  if (checkpoint) moveCheckpoint(state, checkpoint);
  if (run && check) run.check = { ...check, isCurrent: true };
  if (run && result.description) run.description = { ...run.description, ...result.description };
  if (run && evidence) run.evidence = evidence.text;
  if (turn && fork) turn.forks = (turn.forks ?? new Map()).set(fork.name, fork.checkpoint);
  if (run) recordStep(run, step, seq, { result });
}

function reviseMessage(
  state: ThreadState,
  event: LoggedOf<"message.edited" | "message.deleted">,
): void {
  const message = findMessage(state, event.id);
  if (event.type === "message.edited" && event.text === message?.text) {
    // Nothing that a role or the supervisor has read is out of date.
    message.editedAt = event.editedAt;
    return;
  }
  if (!message?.isFromApp || event.type === "message.deleted") state.peopleSeq = event.seq;
  const { seq, id } = event;
  const copy = state.copies.get(id);
  state.copies.delete(id);
  if (copy && !message) {
    state.revisions.push({ seq, id, isDeletion: true, texts: [] });
    state.summaries = state.summaries.filter((summary) => summary.upTo < copy.seq);
  }
  if (!message) return;
  const isDeletion = event.type === "message.deleted";
  const versions = state.revisions.flatMap((each) => (each.id === id ? each.texts : []));
  const attached = message.files?.map(({ text = "" }) => text) ?? [];
  const texts = isDeletion ? [...versions, message.text, ...attached] : [message.text];
  state.revisions.push({ seq, id, isDeletion, texts });
  const revised =
    event.type === "message.edited"
      ? [{ ...message, text: event.text, editedAt: event.editedAt }]
      : [];
  state.messages.splice(state.messages.indexOf(message), 1, ...revised);
  state.summaries = state.summaries.filter((summary) => summary.upTo < message.seq);
}
