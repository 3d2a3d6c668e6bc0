import type { Person } from "../message.ts";
import { HUMAN, type Logged, type LoggedOf, type Question } from "./events.ts";
import type { Run, ThreadState } from "./state.ts";

/** The key of the notice by which `finish` ends the plain replies to a run that had finished by itself. */
export function dismissalOf({ id }: Run): string {
  return `dismissed-${id}`;
}

/** Follows people's verdicts. It runs before the fold forgets an answered question. */
export function applyToReviews(state: ThreadState, run: Run, event: Logged): void {
  switch (event.type) {
    case "message":
      if (event.message.answeredBy && run.status === "waiting") run.status = "running";
      break;
    case "changes.invited": {
      state.changesFrom = event.person;
      const review = [...run.questions.values()].find(
        (question) => question.kind === "review" && mayAnswer(question, event.person),
      );
      if (review) reject(run, review, event.person);
      break;
    }
    case "answered":
      state.changesFrom = undefined;
      applyVerdict(run, event);
      break;
    case "run.finished":
      // An inquiry that ends by itself leaves the closing message's invitation open.
      if (!run.inquiry || event.by) state.changesFrom = undefined;
      break;
    case "notice":
      if (event.once === dismissalOf(run)) state.changesFrom = undefined;
      break;
  }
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

function applyVerdict(run: Run, { question: id, answer, seq }: LoggedOf<"answered">): void {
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
