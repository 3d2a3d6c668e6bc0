import type { ActionResult } from "../action-context.ts";
import { SUPERVISOR } from "../definitions.ts";
import { InboxNotEmpty } from "../log/environment.ts";
import { type Event, FINISH, HUMAN, type Question } from "../log/events.ts";
import type { Turn } from "../log/state.ts";
import { activeTurns, subtaskOf } from "../log/subtasks.ts";
import { HUMAN_REVIEW } from "../message.ts";
import { ModelError } from "../model.ts";
import { InputCounts } from "../requests/input-counts.ts";
import { RequestRecorder } from "../requests/request-recorder.ts";
import { Journal } from "../runtime/journal.ts";
import {
  BudgetReached,
  DailyBudgetReached,
  Halt,
  JournalMismatch,
  type Runtime,
  type RuntimePorts,
  record,
  WaitingForPerson,
  WaitingForSubtask,
} from "../runtime/runtime.ts";
import { cutIn } from "../supervisor/cutting-in.ts";
import { type Decision, decide, finalApproval } from "../supervisor/supervisor.ts";
import { callOn } from "../supervisor/waking.ts";
import { plural } from "../text/text.ts";
import { answer, answerAtReview, steerInquiry } from "../turn/inquiry.ts";
import { thinkAndAct } from "../turn/think.ts";
import { describeError } from "../util/errors.ts";
import { untilAborted } from "../util/timing.ts";
import { requireRoomForTeam } from "./require-room.ts";

/** An action that differs on every replay would otherwise restart for ever. */
const MAX_RESTARTS = 3;

/**
 * Plays a run until it waits, pauses, finishes or passes to another team. `beforeTurn` brings the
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
        await carryOut(runtime, env.state.seq, () => [route]);
      } else if (activeTurns(run).length > 0) {
        // The files stay as they are while a person reviews them.
        if (activeTurns(run).some((turn) => isWork(runtime, turn))) await beforeTurn();
        await untilAborted(playRound(runtime), signal);
      } else if (run.questions.size > 0) {
        await waitForAnswers(runtime);
      } else if (run.inquiry) {
        await carryOut(runtime, env.state.seq, () => steerInquiry(runtime));
      } else {
        const decision = await decide(runtime);
        await carryOut(runtime, decision.seen, () => eventsFor(runtime, decision));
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

async function takeTurn(runtime: Runtime, turn: Turn, restarts = 0): Promise<void> {
  const role = runtime.team.roles.find(({ name }) => name === turn.role);
  if (!role) throw new Error(`The team has no role called ${turn.role}.`);
  const call = callOn(runtime, role);
  const calledBy = call && call.seq < turn.start ? call : undefined;
  const journal = new Journal(runtime, turn);
  try {
    const play = runtime.run.inquiry
      ? answer
      : turn.cutsIn === "answer"
        ? answerAtReview
        : thinkAndAct;
    const results = await play(journal, { role, calledBy, position: turn.start });
    // A sub-task's result goes to the role that asked, and leaves the procedure where it was.
    const isSubtask = subtaskOf(runtime.run, turn.id) !== undefined;
    const answeredOnly = isSubtask || (calledBy && results.every((result) => result?.quiet));
    const next = isSubtask ? undefined : results.at(-1)?.next;
    await record(runtime, [
      { type: "turn.ended", turn: turn.id, heard: journal.heard, next, answeredOnly },
      ...(await handOffEvents(runtime, turn, results.at(-1))),
    ]);
  } catch (error) {
    const isMismatch = error instanceof JournalMismatch;
    if (!isMismatch && (error instanceof Halt || error instanceof ModelError)) throw error;
    if (!isMismatch) journal.throwIfHalted();
    // Replaying the same steps would end in the same fault, so the next attempt does them afresh.
    const branch = isMismatch ? undefined : journal.branchAtFault(error);
    await record(runtime, [{ type: "turn.restarted", turn: turn.id, branch }]);
    if (isMismatch && restarts < MAX_RESTARTS) return takeTurn(runtime, turn, restarts + 1);
    const why = isMismatch ? "its steps differ each time that it runs." : describeError(error);
    throw new Error(`${role.name}'s turn failed: ${why}`, { cause: error });
  }
}

async function handOffEvents(
  runtime: Runtime,
  turn: Turn,
  result?: ActionResult,
): Promise<Event[]> {
  if (!result?.handTo) return [];
  if (runtime.run.open.size > 1) {
    throw new Error("A run cannot go to another team while a colleague's turn is under way.");
  }
  if (result.files?.length) throw new Error("`handTo` takes no `files`. Post them before it.");
  return runtime.channel.accept(result.handTo, { from: turn.role, text: result.text });
}

/** Does nothing when a person has written since the decision, so that it is made again. */
async function carryOut(runtime: Runtime, seen: number, events: () => Event[]): Promise<void> {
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
    await carryOut(runtime, seen, events);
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
