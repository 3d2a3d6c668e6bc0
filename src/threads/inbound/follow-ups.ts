import { lostCalls } from "../../team/budget/meter.ts";
import type { Event } from "../../team/log/events.ts";
import { messagesAfter, type Run, type ThreadState } from "../../team/log/state.ts";
import { HUMAN_MESSAGE, USER_REQUIREMENT } from "../../team/message.ts";
import { isWrappingUp } from "../wrap-up.ts";
import { type Desk, type NewMessage, notice, observe } from "./desk.ts";
import { type Intent, intentOf } from "./intent.ts";
import { startRun, type Terms } from "./start-run.ts";

const HINT =
  "The team has finished, so it keeps that only as context. Mention me to ask it a question or for a change.";

export interface Reply {
  message: NewMessage;
  /** Its text, after any roles that it names. */
  words: string;
  isAddressed: boolean;
}

/** The key of the notice by which `finish` ends the plain replies to a run that had finished by itself. */
export function dismissalOf({ id }: Run): string {
  return `dismissed-${id}`;
}

/** Whether the team's work is over, although a role may still be answering a reply to it. */
export function isAfterWork({ status, inquiry, questions }: Run): boolean {
  return status === "finished" || (inquiry !== undefined && questions.size === 0);
}

/** What a reply means once the work is finished, which it also is during an inquiry. */
export function afterWork(desk: Desk, run: Run, terms: Terms, reply: Reply): Event[] {
  const { state } = desk;
  const { message, isAddressed } = reply;
  const { author } = terms.mail;
  const kept = observe({ ...message, quiet: true, calls: undefined, alsoCalls: undefined });
  if (!isAddressed) {
    if (state.muted || isDismissed(run)) return [kept];
    if (!isNextWord(state, run, author.id)) return [kept, ...hintFor(run)];
  }
  const intent = readIntent(state, run, terms, reply);
  if (intent === "thanks") return [kept];
  const isRequest = intent === "request";
  const start = (): Event[] =>
    startRun(desk, terms, message, isRequest ? undefined : { isPlain: !isAddressed });
  if (run.status === "finished") return start();
  // An inquiry has no card, so the thread looks finished, and options must work as they do then.
  if (Object.keys(terms.options).length > 0) {
    return [...lostCalls(run), { type: "run.finished", reason: "A new run began" }, ...start()];
  }
  const heard = observe({ ...message, causeBy: isRequest ? USER_REQUIREMENT : HUMAN_MESSAGE });
  return run.status === "paused" && isAddressed
    ? [heard, { type: "run.resumed", by: author }]
    : [heard];
}

function readIntent(state: ThreadState, run: Run, { mail, options }: Terms, reply: Reply): Intent {
  const setsTerms = mail.start || Object.keys(options).some((key) => key !== "budget");
  if (setsTerms || state.changesFrom?.id === mail.author.id) return "request";
  const intent = intentOf(reply.words, state.messages.findLast(({ person }) => !person)?.text);
  if (intent === "thanks" && !reply.message.files) return intent;
  if (intent === "request" || (intent !== "question" && reply.isAddressed)) return "request";
  // A handover that waits out an outage has no result yet to ask about.
  if (isWrappingUp(run)) return reply.isAddressed || intent === "question" ? "request" : "thanks";
  return "question";
}

function isDismissed(run: Run): boolean {
  return Boolean(run.finishedBy || run.isExpired) || run.noticesGiven.has(dismissalOf(run));
}

/** Whether it is the starter's, with nothing said since the team's last post. */
function isNextWord(state: ThreadState, run: Run, author: string): boolean {
  if (author !== run.starter.id && author !== run.about?.starter.id) return false;
  if (run.finishedSeq === undefined) return true;
  if (run.inquiry) return !state.messages.at(-1)?.person;
  return messagesAfter(state, run.finishedSeq).length === 0;
}

function hintFor(run: Run): Event[] {
  const once = `hint-${(run.about ?? run).id}`;
  return run.noticesGiven.has(once) ? [] : [notice(HINT, { once })];
}
