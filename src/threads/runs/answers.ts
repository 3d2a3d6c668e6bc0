import { escapeMarkdown } from "../../delivery/render/escape.ts";
import { SUPERVISOR } from "../../team/definitions.ts";
import type { Event, Question } from "../../team/log/events.ts";
import { mayAnswer } from "../../team/log/fold-reviews.ts";
import type { Run } from "../../team/log/state.ts";
import { HUMAN_REVIEW, type Person, rolesCalled, type Verdict } from "../../team/message.ts";
import { type NewMessage, notice } from "./context.ts";

export interface Pending {
  id: number;
  question: Question;
}

/** The oldest open question, preferring one that this person may answer. */
export function pendingFor(run: Run, person: Person): Pending | undefined {
  const pending = [...run.questions].map(([id, question]) => ({ id, question }));
  return pending.find(({ question }) => mayAnswer(question, person)) ?? pending[0];
}

/** Answers a question in words. */
export function answer({ id, question }: Pending, person: Person, message: NewMessage): Event[] {
  const asker = question.from === SUPERVISOR ? undefined : question.from;
  // In the middle of a turn the role that asked reads the answer, so it need wake no one.
  const delivery = question.step ? { quiet: !message.calls } : { calls: message.calls ?? asker };
  return [
    { type: "message", message: { ...message, ...delivery } },
    { type: "answered", question: id, answer: { person, message: message.id } },
  ];
}

/** The reply to an approval of work that is already finished. */
export function accepted({ name }: Person): Event {
  return notice(`👍 ${escapeMarkdown(name)} accepted the result.`);
}

/** Gives the verdict on a review or on a tool call. */
export function judge(
  { id, question }: Pending,
  person: Person,
  verdict: Verdict,
  said?: NewMessage,
): Event[] {
  const answered: Event = {
    type: "answered",
    question: id,
    answer: { person, verdict, message: said?.id },
  };
  if (question.kind === "approval") {
    return said
      ? [{ type: "message", message: { ...said, quiet: !said.calls } }, answered]
      : [answered];
  }
  const [calls, ...others] = rolesCalled(said ?? {}).filter((name) => name !== question.from);
  const message: NewMessage = {
    ...(said ?? { id: `review-${id}`, text: "Approved." }),
    from: question.from === SUPERVISOR ? person.name : question.from,
    causeBy: question.action ?? HUMAN_REVIEW,
    calls,
    alsoCalls: others.length > 0 ? others : undefined,
    person,
    verdict,
  };
  return [{ type: "message", message }, answered];
}
