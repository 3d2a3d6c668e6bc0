/** Where the work stands, read from the thread, and who takes it next. */

import { type Browsing, dataOf, findingsIn, quoteFailures } from "../library/helpers.ts";
import { type ActionContext, FINISH, type Findings, type Message } from "../library/index.ts";

export const WRITE_CODE = "WriteCode";
export const WRITE_TEST = "WriteTest";
export const REVIEW_CODE = "ReviewCode";

/** The `data` of the team's messages. */
export type Facts = Browsing["notes"] & {
  /** The role itself chose who goes next. */
  sentTo?: string;
  /** The coder changed nothing that a test could cover. */
  unchanged?: boolean;
  isWaiting?: boolean;
  findings?: Findings;
};

export const factsOf = dataOf<Facts>;

/** The last message with a trial's findings, whichever team ran it. */
export function lastTrial({ memory }: ActionContext): Message | undefined {
  return memory.all().findLast(findingsIn);
}

/** Whether the coder has changed code since the tester's last report. */
export function isUntested({ memory, whoDoes }: ActionContext): boolean {
  const isReport = (message: Message): boolean =>
    message.causeBy === WRITE_TEST
      ? Boolean(findingsIn(message)) || factsOf(message).sentTo !== whoDoes(WRITE_CODE)
      : !factsOf(message).unchanged;
  const work = memory.byCause(WRITE_CODE, WRITE_TEST).filter(({ quiet }) => !quiet);
  return work.findLast(isReport)?.causeBy === WRITE_CODE;
}

/** The output of the last trial, for a prompt, if it failed. */
export function failures(context: ActionContext): string {
  const output = quoteFailures(findingsIn(lastTrial(context)));
  return output && `\n\n${output}`;
}

/** For a prompt, since a hand-off goes by name and a team file may rename the roles. */
export function namesOf({ whoDoes }: ActionContext): { coder: string; tester: string } {
  return { coder: whoDoes(WRITE_CODE) ?? "the coder", tester: whoDoes(WRITE_TEST) ?? "the tester" };
}

/** Roles that a team file has added take their turns by their watches, which a hand-off would skip. */
function hasAddedRoles({ colleagues, whoDoes }: ActionContext): boolean {
  const own = [WRITE_CODE, WRITE_TEST, REVIEW_CODE].map(whoDoes);
  return colleagues.some((name) => !own.includes(name));
}

/** Handing over keeps a repair from going untested or unreviewed, and saves a routing call. */
export function onTo(context: ActionContext, step: string): string | undefined {
  const isFirstTime = context.memory.byCause(step).length === 0;
  return isFirstTime && hasAddedRoles(context) ? undefined : context.whoDoes(step);
}

export function finish(context: ActionContext): string | undefined {
  return hasAddedRoles(context) ? undefined : FINISH;
}
