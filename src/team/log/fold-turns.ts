import { isDebater } from "../definitions.ts";
import { addSpend, NO_SPEND } from "../spend.ts";
import { FINISH, HUMAN, type LoggedOf, type StepRef } from "./events.ts";
import { hiddenTurns } from "./fold-independence.ts";
import type { RecordedStep, Run, ThreadState, Turn } from "./state.ts";
import { subtaskOf } from "./subtasks.ts";

export function endTurn(run: Run, event: LoggedOf<"turn.ended">): void {
  const turn = run.open.get(event.turn);
  if (!turn) return;
  forgetSteps(run, turn.id);
  run.open.delete(turn.id);
  // An answer at a review is no part of the work, and counts against no limit.
  if (turn.cutsIn === "answer") return;
  const { id, role, reason, start, changedFiles, debateRound, repliesTo } = turn;
  const { seq, heard, next, answeredOnly } = event;
  const servedBefore = run.progress.get(role)?.served ?? run.id;
  run.progress.set(role, { served: answeredOnly ? servedBefore : start, heard });
  run.ended.push({ id, role, reason, start, seq, changedFiles, debateRound, repliesTo });
  if (next) run.handOffs.set(role, next);
  else if (!answeredOnly) run.handOffs.delete(role);
}

export function forgetSteps(run: Run, turn: number, branch = ""): void {
  const steps = run.open.get(turn)?.steps;
  for (const key of steps?.keys() ?? []) {
    if (key.startsWith(branch)) steps?.delete(key);
  }
  for (const [id, { step }] of run.questions) {
    if (step?.turn === turn && step.key.startsWith(branch)) run.questions.delete(id);
  }
}

export function openTurns(state: ThreadState, run: Run, route: LoggedOf<"route">): void {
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
    if (!isAside || cutsIn === "turn") Object.assign(turn, hiddenTurns(state, run, turn));
    run.open.set(id, turn);
    if (!isAside) run.lap.add(role);
  }
}

/** Closes the turns that have taken no step. Their roles stay woken, and later see what was said since. */
function dropUnbegunTurns(run: Run): void {
  for (const { id, role, steps, cutsIn, handedBy, debateRound } of run.open.values()) {
    // An opening that began afresh would no longer be blind.
    if (steps.size > 0 || cutsIn === "answer" || debateRound === 0 || subtaskOf(run, id)) continue;
    run.open.delete(id);
    run.lap.delete(role);
    if (handedBy) run.handOffs.set(handedBy, role);
  }
}

export function recordStep(
  run: Run,
  step: StepRef | undefined,
  seen: number,
  outcome: Partial<RecordedStep> = {},
): void {
  if (step) run.open.get(step.turn)?.steps.set(step.key, { match: step.match, seen, ...outcome });
}

export function endCall(run: Run, event: LoggedOf<"call.ended">): void {
  const call = run.calls.get(event.call);
  if (!call) return;
  run.calls.delete(event.call);
  const before = run.spendByRole.get(call.role) ?? NO_SPEND;
  run.spendByRole.set(call.role, addSpend(before, event.spend));
  recordStep(run, event.step, call.seen, { reply: event.reply });
}
