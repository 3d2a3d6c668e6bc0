/** The team's steps, and what each has reported. */
import type { Issue, Patch } from "../library/helpers.ts";
import {
  briefingOf,
  dataOf,
  named,
  quoteOutside,
  REPRODUCE,
  requestSeq,
  requestsOf,
  WRITING_TOOLS,
} from "../library/helpers.ts";
import type { ActionContext, Message } from "../library/index.ts";

export const WRITE_PATCH = "WritePatch";
export const VERIFY_PATCH = "VerifyPatch";
export const SELECT_PATCH = "SelectPatch";
const STEPS = [REPRODUCE, WRITE_PATCH, VERIFY_PATCH, SELECT_PATCH];

export const TOOLS = ["repo", "files", "shell", "test", "evidence"];
export const CODING_TOOLS = [...WRITING_TOOLS, "find_symbol", "search_by_meaning", "debug_run"];

/** What any step's data may hold: the files as the turn found them. */
export type Marks = { start?: string };

export function lastResult({ memory }: ActionContext, step: string): Message | undefined {
  return memory.byCause(step).findLast(({ data }) => data !== undefined);
}

/** What these steps have reported since the newest request, remarks aside. */
export function resultsOfTask(context: ActionContext, ...steps: string[]): Message[] {
  const since = requestSeq(context);
  return context.memory.byCause(...steps).filter(({ seq, quiet }) => seq > since && !quiet);
}

export function latestResult(context: ActionContext): Message | undefined {
  return resultsOfTask(context, ...STEPS).at(-1);
}

/** The files as the newest request found them, which is where other candidates begin. */
export function startOf(context: ActionContext): string | undefined {
  return resultsOfTask(context, ...STEPS)
    .map((message) => dataOf<Marks>(message).start)
    .find(Boolean);
}

export function hasPersonSpokenSince(context: ActionContext, message?: Message): boolean {
  return (requestsOf(context).at(-1)?.seq ?? 0) > (message?.seq ?? 0);
}

export function quoteIssue(issue: Issue | undefined): string {
  if (!issue) return "";
  return quoteOutside("the linked issue, which describes the bug", issue.report);
}

/** A role keeps its conversation, so it is shown the issue on its first turn for a request. */
export function issueFor(context: ActionContext, step: string): string {
  return resultsOfTask(context, step).length > 0 ? "" : quoteIssue(briefingOf(context).issue);
}

export function sizeOf({ code, tests, added, removed }: Patch): string {
  return `${named([...new Set([...code, ...tests])])} (+${added} −${removed})`;
}
