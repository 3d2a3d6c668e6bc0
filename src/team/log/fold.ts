import type { Event, Logged, LoggedOf, RunStarted } from "./events.ts";
import { applyToInquiry } from "./fold-inquiry.ts";
import { applyToReviews } from "./fold-reviews.ts";
import { applyToStatus, newRun } from "./fold-run.ts";
import { applyToSteps, applyToTurns } from "./fold-turns.ts";
import { applyToConversations } from "./kept-asks.ts";
import { currentRun, emptyState, findMessage, type Run, type ThreadState } from "./state.ts";
import { applyToSubtasks } from "./subtasks.ts";

/** After one of these, earlier crashes are no longer held against the run. */
const HEADWAY = new Set<Event["type"]>([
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

export function apply(state: ThreadState, event: Logged): void {
  state.seq = event.seq;
  applyToThread(state, event);
  const run = currentRun(state);
  if (!run) return;
  applyToStatus(run, event);
  applyToInquiry(state, run, event);
  applyToOutage(run, event);
  applyToReviews(state, run, event);
  if (event.type === "workspace.busy") run.activity = event.activity;
  else if (ENDS_A_WAIT.has(event.type) || event.type.startsWith("work.")) run.activity = undefined;
  applyToTurns(state, run, event);
  applyToSteps(run, event);
  applyToSubtasks(run, event);
  applyToConversations(state, run, event);
  if (event.type === "work.retried") run.retries += 1;
  else if (isHeadway(event)) run.retries = 0;
}

function applyToOutage(run: Run, event: Logged): void {
  if (event.type === "outage.began") {
    const { service, reason, since, until } = event;
    run.outage = { service, reason, since, until };
  } else if (event.type === "outage.extended" && run.outage) {
    run.outage.until = event.until ?? run.outage.until;
  } else if (ENDS_A_WAIT.has(event.type)) {
    run.outage = undefined;
  }
}

function isHeadway(event: Logged): boolean {
  return event.type === "call.ended" ? event.error === undefined : HEADWAY.has(event.type);
}

function applyToThread(state: ThreadState, event: Logged): void {
  switch (event.type) {
    case "run.started":
      startRun(state, event);
      break;
    case "repo.chosen":
      chooseRepo(state, event.repo);
      break;
    case "message":
      // A spread would give each message a shape of its own in V8, and every scan of them would crawl.
      state.messages.push(Object.assign({}, event.message, { seq: event.seq }));
      if (event.message.person) state.peopleSeq = event.seq;
      break;
    case "message.edited":
    case "message.deleted":
      reviseMessage(state, event);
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
  }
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
  if (!event.inquiry) state.changesFrom = undefined;
}

function chooseRepo(state: ThreadState, repo: string | undefined): void {
  const run = currentRun(state);
  if (!run) return;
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

function noteToolResult(state: ThreadState, { step, result }: LoggedOf<"tool.ended">): void {
  const { checkpoint, check, evidence, fork } = result;
  const run = currentRun(state);
  const turn = run?.open.get(step.turn);
  if (turn && checkpoint && checkpoint !== state.checkpoint) turn.changedFiles = true;
  if (checkpoint) moveCheckpoint(state, checkpoint);
  if (run && check) run.check = { ...check, isCurrent: true };
  if (run && evidence) run.evidence = evidence.text;
  if (turn && fork) turn.forks = (turn.forks ?? new Map()).set(fork.name, fork.checkpoint);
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
  state.peopleSeq = event.seq;
  if (!message) return;
  const { seq, id } = event;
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
