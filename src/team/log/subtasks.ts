import type { Logged } from "./events.ts";
import type { Run, Subtask, Turn } from "./state.ts";

/** Keeps a run's checklist. It follows the fold of the same event's turns. */
export function applyToSubtasks(run: Run, event: Logged): void {
  if (event.type === "message" && event.message.subtask) {
    const { from, subtask, turn: askedIn } = event.message;
    run.subtasks.push({ id: event.seq, from, askedIn, ...subtask, isDone: false });
  } else if (event.type === "route" && !event.cutsIn) {
    for (const turn of run.open.values()) {
      const oldest = unfinishedSubtasks(run).find(({ role }) => role === turn.role);
      if (oldest && turn.start === event.seq) oldest.turn = turn.id;
    }
  } else if (event.type === "answered") {
    for (const subtask of unfinishedSubtasks(run)) {
      const steps = run.open.get(subtask.turn ?? 0)?.steps.values() ?? [];
      const isIts = [...steps].some(({ answer }) => answer === event.answer);
      if (isIts) subtask.answer = event.answer.message;
    }
  } else if (event.type === "turn.ended") {
    const subtask = subtaskOf(run, event.turn);
    if (subtask) subtask.isDone = true;
  }
}

export function unfinishedSubtasks(run: Run): Subtask[] {
  return run.subtasks.filter(({ isDone }) => !isDone);
}

/** The sub-task that a turn was opened for. */
export function subtaskOf(run: Run, turn: number): Subtask | undefined {
  return run.subtasks.findLast((subtask) => subtask.turn === turn);
}

/** The open turns, but for those that wait for the result of a sub-task or for a turn that has cut in. */
export function activeTurns(run: Run): Turn[] {
  const awaited = unfinishedSubtasks(run);
  const turns = [...run.open.values()].filter(
    ({ id }) => !awaited.some(({ askedIn }) => askedIn === id),
  );
  const newest = turns.at(-1);
  return newest?.cutsIn ? turns.filter(({ start }) => start === newest.start) : turns;
}

/** Whether `role` cannot go on until `other` has, directly or through colleagues. */
export function waitsFor(run: Run, role: string, other: string): boolean {
  return unfinishedSubtasks(run).some(
    (subtask) =>
      subtask.from === role && (subtask.role === other || waitsFor(run, subtask.role, other)),
  );
}
