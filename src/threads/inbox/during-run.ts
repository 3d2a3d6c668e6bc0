import { howTo } from "../../delivery/render/how-to.ts";
import { BOT_MENTION } from "../../ports/chat.ts";
import type { Event } from "../../team/log/events.ts";
import { mayAnswer } from "../../team/log/fold-reviews.ts";
import { currentRun, type Run, type ThreadState } from "../../team/log/state.ts";
import { rolesCalled, USER_REQUIREMENT } from "../../team/message.ts";
import { expertOf } from "../../team/turn/inquiry.ts";
import { praiseIn } from "../parsing/praise.ts";
import { answer, judge, type Pending, pendingFor } from "../runs/answers.ts";
import { notice, observe, quietly, type Reply, type ThreadContext } from "../runs/context.ts";

const HINTS = {
  other: "That changes nothing yet: the run is waiting for the reviewer named above.",
  review:
    "That did not count as your review, so nothing has been changed or approved. Press **Approve** or **Request changes**, or mention me with `approve` or with what should change.",
  approval:
    "That did not count as an answer: the call above still needs **Approve** or **Refuse**.",
};
const NO_REVIEW_OPEN = "No review is open, so that approves nothing yet.";

/** Closing quotes, emphasis and emoji may follow the mark. */
const QUESTION_END =
  /[?？؟](?:[\s!*_~"'”’»)]|\uFE0F|\p{Extended_Pictographic}|\p{Emoji_Modifier}|:[\w+-]+:)*$/u;

const ASK_FOR_TASK =
  "The task was deleted, so the team has nothing to work on. What is the task? Reply here with it, or `finish` this run.";
const TASK_ASKED = "task-asked";

/** What a reply means while the team works, waits or is paused. */
export function duringRun({ host, state }: ThreadContext, run: Run, reply: Reply): Event[] {
  const { message, incoming, isAddressed } = reply;
  const { author } = incoming;
  const isPaused = run.status === "paused";
  // A run at its cap pauses again before any call, and says so.
  const resumed: Event[] = isPaused ? [{ type: "run.resumed", by: author }] : [];
  if (isNewTask(run, reply))
    return [observe({ ...message, causeBy: USER_REQUIREMENT }), ...resumed];
  const pending = pendingFor(run, author);
  const praise = message.files || incoming.quoted ? undefined : praiseIn(reply.words);
  if (!pending || (pending.question.kind === "answer" && isPaused && !isAddressed)) {
    // Praise asks for nothing, so it needs no routing call and no role's turn.
    const asksNothing = praise !== undefined && praise !== "assent" && !message.calls;
    const isEarly = asksNothing && isAddressed && praise === "approval";
    return [
      asksNothing ? quietly(message) : observe(message),
      ...(isEarly ? [notice(NO_REVIEW_OPEN)] : []),
      ...(isAddressed ? resumed : []),
    ];
  }
  const { kind } = pending.question;
  const isTheirs = mayAnswer(pending.question, author);
  if (kind === "answer" && isTheirs) return [...resumed, ...answer(pending, author, message)];

  const answeredBy = kind === "review" ? answerersAtReview(state, run, reply, isTheirs) : [];
  if (answeredBy.length > 0) return [...resumed, quietly({ ...message, answeredBy })];
  if (kind === "answer" || !isTheirs) return noted(run, pending, reply, HINTS.other);

  if (praise === "approval" && kind === "review" && isForReview(pending, reply)) {
    return [...resumed, ...judge(pending, author, "approved")];
  }
  if (praise === "approval" || (praise && isAddressed)) {
    const toGive = howTo(host.chat, "`approve`", "Approve");
    return [
      quietly(message),
      notice(`I have not taken that as an approval. To give one, ${toGive}.`),
    ];
  }
  if (isAddressed) return [...resumed, ...judge(pending, author, "rejected", message)];
  return noted(run, pending, reply, HINTS[kind]);
}

/** Praise that is plain, or for another role, may be about something else than the work. */
function isForReview({ question }: Pending, { message, isMention }: Reply): boolean {
  return message.calls === undefined ? isMention : message.calls === question.from;
}

/** Whoever is named, or else the author of the work. Nobody, when the reply asks for no answer. */
function answerersAtReview(
  state: ThreadState,
  run: Run,
  reply: Reply,
  isTheirs: boolean,
): string[] {
  const { message, incoming } = reply;
  // After Request changes, "Could you add the date?" is the request.
  if (!reply.isAddressed || state.changesFrom?.id === incoming.author.id) return [];
  const named = rolesCalled(message).filter((name) =>
    run.team.roles.some((role) => role.name === name && !role.human),
  );
  // Someone who cannot give this review cannot ask for changes either, so their roles only answer.
  if (!endsInQuestionMark(incoming.text)) return isTheirs || praiseIn(reply.words) ? [] : named;
  const expert = expertOf(state, run);
  return named.length > 0 || !expert ? named : [expert];
}

function endsInQuestionMark(text: string): boolean {
  return QUESTION_END.test(text.trimEnd().slice(-100).replaceAll(BOT_MENTION, ""));
}

function noted(run: Run, { id }: Pending, reply: Reply, hint: string): Event[] {
  const once = `hint-${id}${reply.isAddressed ? `-${reply.incoming.author.id}` : ""}`;
  return [quietly(reply.message), ...(run.noticesGiven.has(once) ? [] : [notice(hint, { once })])];
}

function isNewTask(run: Run, { incoming, words, isAddressed }: Reply): boolean {
  if (!run.isTaskDeleted || run.status !== "paused" || praiseIn(words)) return false;
  return isAddressed || (run.noticesGiven.has(TASK_ASKED) && incoming.author.id === run.starter.id);
}

/** Whatever would resume a run whose task was deleted asks for a task instead. */
export function askingForTask(state: ThreadState, events: Event[]): Event[] {
  const bringsTask = events.some(
    (event) => event.type === "message" && event.message.causeBy === USER_REQUIREMENT,
  );
  if (!currentRun(state)?.isTaskDeleted || bringsTask) return events;
  return events.map((event) =>
    event.type === "run.resumed" ? notice(ASK_FOR_TASK, { once: TASK_ASKED }) : event,
  );
}
