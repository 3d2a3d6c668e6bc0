import type { Person } from "../message.ts";
import { HUMAN, type LoggedOf, type Question } from "./events.ts";
import type { Run, ThreadState } from "./state.ts";

/** The key of the notice by which `finish` ends the plain replies to a run that had finished by itself. */
export function dismissalOf({ id }: Run): string {
  return `dismissed-${id}`;
}

/** Pressing Request changes at a review rejects the work, before the person has said what to change. */
export function inviteChanges(state: ThreadState, run: Run, person: Person): void {
  state.changesFrom = person;
  const review = [...run.questions.values()].find(
    (question) => question.kind === "review" && mayAnswer(question, person),
  );
  if (review) reject(run, review, person);
}

export function mayAnswer({ people }: Question, person: Person): boolean {
  return !people || people.includes(person.id);
}

/** A seat can have several actions, and each is a review of its own. */
function keyOf({ from, action }: Question): string {
  return JSON.stringify([from, action]);
}

function reject(run: Run, review: Question, by: Person): void {
  run.rejections.set(keyOf(review), { seat: review.from, by });
}

/** Call it while the run still holds the question. */
export function applyVerdict(run: Run, { question: id, answer, seq }: LoggedOf<"answered">): void {
  const review = run.questions.get(id);
  if (review?.kind !== "review") return;
  if (answer.verdict !== "approved") {
    reject(run, review, answer.person);
    return;
  }
  run.rejections.delete(keyOf(review));
  const from = run.open.get(review.step?.turn ?? 0)?.start ?? id;
  run.approvals.push({ seat: review.from, from, to: seq });
  for (const { role, seq: endedAt } of run.ended) {
    if (endedAt > from && run.handOffs.get(role) !== HUMAN) run.handOffs.delete(role);
  }
  // An answer that a pause has cut short must not hold the approval up.
  for (const turn of run.open.values()) if (turn.cutsIn === "answer") run.open.delete(turn.id);
}
