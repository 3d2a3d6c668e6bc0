/** Where the work stands, read from the thread, and who takes it next. */
import type { ActionContext, ActionResult } from "../../team/action-context.ts";
import { FINISH, HUMAN } from "../../team/log/events.ts";
import type { Message } from "../../team/message.ts";
import { fenced } from "../../team/text/code-blocks.ts";
import { isRecord } from "../../team/text/text.ts";
import { hasFailed, type TestRun } from "../shared/test-run.ts";

export const WRITE_CODE = "WriteCode";
export const WRITE_TEST = "WriteTest";
export const REVIEW_CODE = "ReviewCode";

/** The `data` of the team's messages. */
type Facts = {
  /** The role itself chose who goes next. */
  sentTo?: string;
  /** The coder changed no file. */
  unchanged?: true;
  outcome?: TestRun["outcome"];
  /** The files that the reviewer saw. */
  checkpoint?: string;
  /** Of a test run that failed. */
  output?: string;
};

export function factsOf(message: Message | undefined): Facts {
  return isRecord(message?.data) ? message.data : {};
}

export function withFacts(result: ActionResult, facts: Facts): ActionResult {
  return { ...result, data: facts };
}

export function lastTestRun({ memory }: ActionContext): Message | undefined {
  return memory.byCause(WRITE_TEST).findLast((message) => factsOf(message).outcome);
}

/** Whether the coder has changed files since the tests last ran. */
export function isUntested(context: ActionContext): boolean {
  const tested = lastTestRun(context)?.seq ?? 0;
  const changes = context.memory.byCause(WRITE_CODE).filter(({ quiet }) => !quiet);
  return changes.some((change) => change.seq > tested && !factsOf(change).unchanged);
}

/** The output of the last test run, for a prompt, if that run failed. */
export function failures(context: ActionContext): string {
  const { outcome, output } = factsOf(lastTestRun(context));
  return hasFailed(outcome) && output ? `\n\nThe tests' output:\n${fenced(output)}` : "";
}

/** For a prompt, since a hand-off goes by name and a team file may rename the roles. */
export function namesOf({ whoDoes }: ActionContext): { coder: string; tester: string } {
  return { coder: whoDoes(WRITE_CODE) ?? "the coder", tester: whoDoes(WRITE_TEST) ?? "the tester" };
}

/** What the agents have said since a person last did. */
export function sincePeople({ memory }: ActionContext): Message[] {
  const messages = memory.all().filter(({ quiet }) => !quiet);
  return messages.slice(messages.findLastIndex(({ person }) => person) + 1);
}

/** Whether a person has called on the role in passing, and not to answer its own question. */
export function isAside({ calledBy, memory }: ActionContext, step: string): boolean {
  return calledBy !== undefined && factsOf(memory.byCause(step).at(-1)).sentTo !== HUMAN;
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
