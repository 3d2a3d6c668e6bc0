import { SUPERVISOR } from "../definitions.ts";
import { InboxNotEmpty } from "../log/environment.ts";
import { type Event, FINISH, HUMAN, type Question } from "../log/events.ts";
import type { Turn } from "../log/state.ts";
import { activeTurns } from "../log/subtasks.ts";
import { HUMAN_REVIEW } from "../message.ts";
import { ModelError } from "../model.ts";
import { InputCounts } from "../requests/input-counts.ts";
import { RequestRecorder } from "../requests/request-recorder.ts";
import {
  BudgetReached,
  DailyBudgetReached,
  type Runtime,
  type RuntimePorts,
  WaitingForPerson,
  WaitingForSubtask,
} from "../runtime/runtime.ts";
import { cutIn } from "../supervisor/cutting-in.ts";
import { type Decision, decide, finalApproval } from "../supervisor/supervisor.ts";
import { plural } from "../text/text.ts";
import { steerInquiry } from "../turn/inquiry.ts";
import { describeError } from "../util/errors.ts";
import { untilAborted } from "../util/timing.ts";
import { requireRoomForTeam } from "./require-room.ts";
import { mustTakeIn, takeIn } from "./take-in.ts";
import { takeTurn } from "./take-turn.ts";

/**
 * The loop. It plays a run until it waits, pauses, finishes or passes to another team. `beforeTurn` brings the
 * workspace up to date.
 */
export async function runTeam(ports: RuntimePorts, beforeTurn: () => Promise<void>): Promise<void> {
  const runtime: Runtime = {
    ...ports,
    limits: new Map(),
    callsInFlight: new Set(),
    recorder: new RequestRecorder(),
    counts: new InputCounts(),
  };
  const { env, run, signal } = runtime;
  const { team } = run;
  if (env.state.runs.some(({ modelCalls }) => modelCalls > 0)) {
    await runtime.counts.recall(await runtime.readLog());
  }
  try {
    if (run.modelCalls === 0) await untilAborted(requireRoomForTeam(runtime), signal);
    while (run.team === team) {
      await env.drain();
      signal.throwIfAborted();
      const route = cutIn(runtime);
      if (route) {
        await appendDecision(runtime, env.state.seq, () => [route]);
      } else if (activeTurns(run).length > 0) {
        // The files stay as they are while a person reviews them.
        if (activeTurns(run).some((turn) => isWork(runtime, turn))) await beforeTurn();
        await untilAborted(playRound(runtime), signal);
      } else if (run.questions.size > 0) {
        await waitForAnswers(runtime);
      } else if (mustTakeIn(runtime)) {
        await takeIn(runtime);
      } else if (run.inquiry) {
        await appendDecision(runtime, env.state.seq, () => steerInquiry(runtime));
      } else {
        const decision = await decide(runtime);
        await appendDecision(runtime, decision.seen, () => eventsFor(runtime, decision));
      }
    }
  } catch (error) {
    if (signal.aborted) return;
    await env.append(() => (signal.aborted ? [] : [pauseFor(error)]));
  }
}

function isWork({ team }: Runtime, { role, cutsIn }: Turn): boolean {
  return cutsIn !== "answer" && !team.roles.some(({ name, human }) => human && name === role);
}

export function pauseFor(error: unknown): Event {
  if (error instanceof DailyBudgetReached) {
    return { type: "run.paused", cause: "daily", reason: error.message };
  }
  if (error instanceof BudgetReached) {
    return { type: "run.paused", cause: "budget", reason: error.message, shortUsd: error.shortUsd };
  }
  const isSetup = error instanceof ModelError && error.fault === "setup";
  const cause = isSetup ? "setup" : "error";
  return { type: "run.paused", cause, reason: describeError(error) };
}

async function playRound(runtime: Runtime): Promise<void> {
  const turns = activeTurns(runtime.run).map((turn) => takeTurn(runtime, turn));
  const errors = (await Promise.allSettled(turns)).flatMap((outcome) =>
    outcome.status === "rejected" ? [outcome.reason] : [],
  );
  for (const error of errors) {
    if (!(error instanceof WaitingForPerson || error instanceof WaitingForSubtask)) throw error;
  }
  if (errors.length > 0) await waitForAnswers(runtime);
}

async function waitForAnswers(runtime: Runtime): Promise<void> {
  const { env, run, signal } = runtime;
  // An answer may have come in while the rest of the round was still at work.
  const isBlocked = (turn: Turn): boolean =>
    [...run.questions.values()].some(({ step }) => step?.turn === turn.id);
  await env.append(() => {
    const isStuck = run.questions.size > 0 && activeTurns(run).every(isBlocked) && !cutIn(runtime);
    return isStuck && !signal.aborted ? [{ type: "run.waiting" }] : [];
  });
}

/** Does nothing when a person has written since the decision, so that it is made again. */
async function appendDecision(
  runtime: Runtime,
  seen: number,
  events: () => Event[],
): Promise<void> {
  const { env, signal } = runtime;
  try {
    await env.append(
      () => {
        signal.throwIfAborted();
        return env.state.peopleSeq > seen ? [] : events();
      },
      { emptyInbox: true },
    );
  } catch (error) {
    if (!(error instanceof InboxNotEmpty)) throw error;
    // The inbox may hold only a command, which need not cost another routing call.
    await env.drain();
    await appendDecision(runtime, seen, events);
  }
}

function eventsFor(runtime: Runtime, decision: Decision): Event[] {
  const { run } = runtime;
  const { next, reason, instruction, byModel, replan, asker, debate } = decision;
  const route = { type: "route" as const, next, reason, byModel, debate };
  const ask = (question: Question): Event[] => [
    route,
    { type: "question", question },
    { type: "run.waiting" },
  ];
  if (next[0] === HUMAN) {
    const text = asker ? "" : (instruction ?? "How would you like us to go on?");
    return ask({ kind: "answer", from: asker ?? SUPERVISOR, text });
  }
  if (next[0] === FINISH) {
    if (!run.reviewers || finalApproval(runtime)) return [route, { type: "run.finished", reason }];
    const people = run.reviewers.map(({ id }) => id);
    const text = "The team is done, and the run ends when you approve.";
    return ask({ kind: "review", from: SUPERVISOR, action: HUMAN_REVIEW, text, people });
  }
  const turnsLeft = run.turnLimit - run.ended.length;
  if (turnsLeft <= 0 || run.roundsUsed >= run.roundLimit) {
    const limit = turnsLeft <= 0 ? plural(run.turnLimit, "turn") : plural(run.roundLimit, "round");
    return [{ type: "run.paused", cause: "limit", reason: `The limit of ${limit} is reached.` }];
  }
  const roundsLeft =
    run.team.supervisor.mode === "sop" ? turnsLeft : run.roundLimit - run.roundsUsed;
  return [{ ...route, next: next.slice(0, Math.min(turnsLeft, roundsLeft)), instruction, replan }];
}
