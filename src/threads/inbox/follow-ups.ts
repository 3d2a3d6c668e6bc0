import { howTo } from "../../delivery/render/how-to.ts";
import type { IncomingMessage } from "../../ports/chat.ts";
import type { Event } from "../../team/log/events.ts";
import { dismissalOf } from "../../team/log/fold-reviews.ts";
import { messagesAfter, type Run, type ThreadState } from "../../team/log/state.ts";
import { HUMAN_MESSAGE, USER_REQUIREMENT } from "../../team/message.ts";
import { type Intent, intentOf } from "../parsing/intent.ts";
import { praiseIn } from "../parsing/praise.ts";
import { accepted } from "../runs/answers.ts";
import { notice, observe, quietly, type Reply, type ThreadContext } from "../runs/context.ts";
import { startRun } from "../runs/start-run.ts";
import type { Terms } from "../runs/terms.ts";
import { isWrappingUp } from "../wrap-up.ts";

const HINT =
  "The team has finished, so it keeps that only as context. Mention me to ask it a question or for a change.";
const TOO_LATE =
  "That came just as the run ended, so the result above does not take it into account.";

/** What a reply means once the work is finished, which it also is during an inquiry. */
export function afterWork(context: ThreadContext, run: Run, terms: Terms, reply: Reply): Event[] {
  const { state } = context;
  const { message, isAddressed } = reply;
  const { author } = reply.incoming;
  const kept = quietly(message);
  if (!isAddressed && state.muted) return [kept];
  const intent = readIntent(state, run, terms, reply);
  const approves = praiseIn(reply.words) === "approval";
  const isNearApproval = run.publication === "offered" && approves;
  const isForUs = isAddressed || (!isDismissed(run) && isNextWord(state, run, author.id));
  if (intent === "thanks" && isNearApproval && isForUs) {
    const toOpen = howTo(context.host.chat, "`approve`", "Open pull request");
    return [kept, notice(`I have not opened the pull request. To open it, ${toOpen}.`)];
  }
  const isLate = !isAddressed && intent !== "thanks" && wasWrittenInRun(run, reply.incoming);
  if (!isForUs && isLate)
    return [kept, notice(`${TOO_LATE} Mention me with it, and the team takes it up.`)];
  if (!isForUs) return isDismissed(run) ? [kept] : [kept, ...hintFor(run)];
  if (intent === "thanks") return approves && isAddressed ? [kept, accepted(author)] : [kept];
  const isRequest = intent === "request";
  const inquiry = isRequest ? undefined : { isPlain: !isAddressed };
  const start = (): Event[] =>
    startRun(context, { task: message, askedBy: author, why: "message", terms, inquiry });
  if (run.status === "finished") {
    return isLate ? [notice(`${TOO_LATE} The team is reading it now.`), ...start()] : start();
  }
  if (Object.keys(terms.options).length > 0) return start();
  const heard = observe({ ...message, causeBy: isRequest ? USER_REQUIREMENT : HUMAN_MESSAGE });
  return run.status === "paused" && isAddressed
    ? [heard, { type: "run.resumed", by: author }]
    : [heard];
}

function readIntent(state: ThreadState, run: Run, { options }: Terms, reply: Reply): Intent {
  const { incoming } = reply;
  const setsTerms = incoming.isLiteral || Object.keys(options).some((key) => key !== "budget");
  if (setsTerms) return "request";
  const intent = intentOf(reply.words, state.messages.findLast(({ person }) => !person)?.text);
  const isBare = !reply.message.files && !incoming.quoted;
  if (intent === "thanks" && isBare) return intent;
  if (state.changesFrom?.id === incoming.author.id) return "request";
  const mayAskNothing = intent === "question" || (intent === "acceptance" && isBare);
  if (intent === "request" || (!mayAskNothing && reply.isAddressed)) return "request";
  // A handover that waits out an outage has no result yet to ask about.
  if (isWrappingUp(run)) return reply.isAddressed || intent === "question" ? "request" : "thanks";
  return "question";
}

/** Its author had not seen the closing message, and so wrote to a team that was at work. */
function wasWrittenInRun({ closedAt }: Run, { at }: IncomingMessage): boolean {
  return at !== undefined && closedAt !== undefined && at <= closedAt;
}

function isDismissed(run: Run): boolean {
  return Boolean(run.finishedBy || run.isExpired) || run.noticesGiven.has(dismissalOf(run));
}

/** Whether it is the starter's, with nothing said since the team's last post. */
function isNextWord(state: ThreadState, run: Run, author: string): boolean {
  if (author !== run.starter.id && author !== run.about?.starter.id) return false;
  if (run.finishedSeq === undefined) return true;
  if (run.inquiry) return !state.messages.findLast(({ isFromApp }) => !isFromApp)?.person;
  return messagesAfter(state, run.finishedSeq).every(({ isFromApp }) => isFromApp);
}

function hintFor(run: Run): Event[] {
  const once = `hint-${(run.about ?? run).id}`;
  return run.noticesGiven.has(once) ? [] : [notice(HINT, { once })];
}
