import type { Answer, LoggedOf } from "./events.ts";
import type { Run, Subtask, Turn } from "./state.ts";

export function addSubtask(run: Run, { message, seq }: LoggedOf<"message">): void {
  const { from, subtask, turn: askedIn } = message;
  if (subtask) run.subtasks.push({ id: seq, from, askedIn, ...subtask, isDone: false });
}

/** Gives each turn that the route has opened its role's oldest sub-task. */
export function assignSubtasks(run: Run, route: LoggedOf<"route">): void {
  if (route.cutsIn) return;
  for (const turn of run.open.values()) {
    const oldest = unfinishedSubtasks(run).find(({ role }) => role === turn.role);
    if (oldest && turn.start === route.seq) oldest.turn = turn.id;
  }
}

export function noteSubtaskAnswer(run: Run, answer: Answer): void {
  for (const subtask of unfinishedSubtasks(run)) {
    const steps = run.open.get(subtask.turn ?? 0)?.steps.values() ?? [];
    if ([...steps].some((step) => step.answer === answer)) subtask.answer = answer.message;
  }
}

export function endSubtask(run: Run, turn: number): void {
  const subtask = subtaskOf(run, turn);
  if (subtask) subtask.isDone = true;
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
