import { isDebater } from "../definitions.ts";
import { addSpend, NO_SPEND } from "../spend.ts";
import { FINISH, HUMAN, type Logged, type LoggedOf, type StepRef } from "./events.ts";
import { applyToDebate } from "./fold-debate.ts";
import { blindfold } from "./fold-independence.ts";
import type { RecordedStep, Run, ThreadState, Turn } from "./state.ts";
import { subtaskOf } from "./subtasks.ts";

export function applyToTurns(state: ThreadState, run: Run, event: Logged): void {
  switch (event.type) {
    case "route":
      applyToDebate(run, event);
      openTurns(state, run, event);
      break;
    case "turn.restarted":
      forgetSteps(run, event.turn, event.branch);
      break;
    case "turn.ended": {
      const turn = run.open.get(event.turn);
      if (!turn) break;
      forgetSteps(run, turn.id);
      run.open.delete(turn.id);
      // An answer at a review is no part of the work, and counts against no limit.
      if (turn.cutsIn === "answer") break;
      const servedBefore = run.progress.get(turn.role)?.served ?? run.id;
      const served = event.answeredOnly ? servedBefore : turn.start;
      run.progress.set(turn.role, { served, heard: event.heard });
      const { id, role, reason, start, changedFiles, debateRound, repliesTo } = turn;
      run.ended.push({
        id,
        role,
        reason,
        start,
        seq: event.seq,
        changedFiles,
        debateRound,
        repliesTo,
      });
      if (event.next) run.handOffs.set(role, event.next);
      else if (!event.answeredOnly) run.handOffs.delete(role);
      break;
    }
  }
}

function forgetSteps(run: Run, turn: number, branch = ""): void {
  const steps = run.open.get(turn)?.steps;
  for (const key of steps?.keys() ?? []) {
    if (key.startsWith(branch)) steps?.delete(key);
  }
  for (const [id, { step }] of run.questions) {
    if (step?.turn === turn && step.key.startsWith(branch)) run.questions.delete(id);
  }
}

function openTurns(state: ThreadState, run: Run, route: LoggedOf<"route">): void {
  // Turns that are taken while others wait for sub-tasks are no part of the team's procedure.
  const { cutsIn } = route;
  const isAside = run.open.size > 0 || cutsIn !== undefined;
  const handOffs = [...run.handOffs];
  if (cutsIn === "turn") dropUnbegunTurns(run);
  if (cutsIn === "answer") run.answeredUpTo = route.seq;
  // A hand-off to a role outlasts a turn that a person put in between.
  for (const [from, next] of isAside ? [] : run.handOffs) {
    const isEnd = next === HUMAN || next === FINISH;
    if (isEnd || route.byModel || route.next.includes(next)) run.handOffs.delete(from);
  }
  if (route.replan) run.lastReplan = route.seq;
  if (route.byModel) {
    run.lastChoice = route.seq;
    run.lap.clear();
  }
  const roles = route.next.filter((name) => name !== HUMAN && name !== FINISH);
  if (roles.length > 0 && !cutsIn)
    run.roundsUsed += run.team.supervisor.mode === "sop" ? 1 : roles.length;
  for (const role of roles) {
    const id = ++state.turnCount;
    const { reason, instruction, byModel, debate, seq: start } = route;
    const handedBy = handOffs.find(([, next]) => next === role)?.[0];
    const turn: Turn = {
      id,
      role,
      reason,
      instruction,
      byModel,
      start,
      cutsIn,
      handedBy,
      steps: new Map(),
    };
    if (debate !== "end" && isDebater(run.team, role)) turn.debateRound = debate;
    if (!isAside || cutsIn === "turn") Object.assign(turn, blindfold(state, run, turn));
    run.open.set(id, turn);
    if (!isAside) run.lap.add(role);
  }
}

/** Nothing of theirs is lost. Whatever woke their roles still does, and they then see what was said since. */
function dropUnbegunTurns(run: Run): void {
  for (const { id, role, steps, cutsIn, handedBy, debateRound } of run.open.values()) {
    // An opening that began afresh would no longer be blind.
    if (steps.size > 0 || cutsIn === "answer" || debateRound === 0 || subtaskOf(run, id)) continue;
    run.open.delete(id);
    run.lap.delete(role);
    if (handedBy) run.handOffs.set(handedBy, role);
  }
}

export function applyToSteps(run: Run, event: Logged): void {
  const record = (step: StepRef | undefined, outcome: Partial<RecordedStep> = {}): void => {
    if (!step) return;
    run.open
      .get(step.turn)
      ?.steps.set(step.key, { match: step.match, seen: event.seq, ...outcome });
  };
  switch (event.type) {
    case "call.started":
      run.calls.set(event.seq, event);
      run.modelCalls += 1;
      break;
    case "call.ended": {
      const call = run.calls.get(event.call);
      if (!call) break;
      run.calls.delete(event.call);
      const before = run.spendByRole.get(call.role) ?? NO_SPEND;
      run.spendByRole.set(call.role, addSpend(before, event.spend));
      record(event.step, { reply: event.reply, seen: call.seen });
      break;
    }
    case "message":
    case "tool.started":
      record(event.step);
      break;
    case "tool.ended":
      record(event.step, { result: event.result });
      break;
    case "step.ended":
      record(event.step, { value: event.value });
      break;
    case "question":
      run.questions.set(event.seq, event.question);
      record(event.question.step);
      break;
    case "answered":
      record(run.questions.get(event.question)?.step, { answer: event.answer });
      run.questions.delete(event.question);
      if (run.status === "waiting") run.status = "running";
      break;
  }
}
