/** Where the work stands, read from the thread, so that it survives a restart or a change of team. */
import type { ActionContext } from "../../team/action-context.ts";
import { type Message, USER_REQUIREMENT } from "../../team/message.ts";
import { isRecord } from "../../team/text/text.ts";
import type { Issue } from "../../workspace/github/issues.ts";

export const REPRODUCE = "Reproduce";

/** A script that our code saw fail. It is always taken from `checkpoint`, so later edits to it count for nothing. */
export type Reproduction = {
  command: string;
  checkpoint: string;
  /** Existing tests that assert the wrong behaviour, which a patch may therefore rewrite. */
  outdated?: string[];
  isRevised?: boolean;
};

/** The data of the reproducer's message. */
export type Briefing = { repo?: string; reproduction?: Reproduction; issue?: Issue };

/** A message's data. Any of it may be missing, since it is erased with the text that it repeats. */
export function dataOf<T>(message: Message | undefined): Partial<T> {
  return (isRecord(message?.data) ? message.data : {}) as Partial<T>;
}

export function briefingOf({ memory, repo }: ActionContext): Briefing {
  const briefing = dataOf<Briefing>(memory.byCause(REPRODUCE).findLast(({ data }) => data));
  // A follow-up may name another repository.
  return (briefing.repo ?? repo) === repo ? briefing : {};
}

/** All that people have said in the thread, for a model that starts afresh. */
export function requestsOf({ memory }: ActionContext): Message[] {
  return memory.all().filter(({ person, quiet }) => person && !quiet);
}

/** The bug as the people, any alert and any linked issue tell it. */
export function reportOf(context: ActionContext, issue = briefingOf(context).issue): string {
  const alerts = context.memory.all().filter(({ isFromApp }) => isFromApp);
  return [...[...alerts, ...requestsOf(context)].map(({ text }) => text), issue?.report].join("\n");
}

/** The position of the newest request. */
export function requestSeq({ memory }: ActionContext): number {
  return memory.byCause(USER_REQUIREMENT).at(-1)?.seq ?? 0;
}

/** Whether the step's last message for this request put a question to the people. */
export function hasAsked(context: ActionContext, step: string): boolean {
  const last = context.memory.byCause(step).findLast(({ data }) => data);
  const { isWaiting = false } = dataOf<{ isWaiting: boolean }>(last);
  return isWaiting && (last?.seq ?? 0) > requestSeq(context);
}

/** A person has named the role, and not in answer to a question of its own. */
export function isAside(context: ActionContext, step: string): boolean {
  return context.calledBy !== undefined && !hasAsked(context, step);
}

/** What the agents have said since a person last did. */
export function sincePeople({ memory }: ActionContext): Message[] {
  const messages = memory.all().filter(({ quiet }) => !quiet);
  return messages.slice(messages.findLastIndex(({ person }) => person) + 1);
}
