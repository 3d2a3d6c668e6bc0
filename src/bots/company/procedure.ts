/** Whose turn it is. It is read from the thread, so it survives restarts and renamed roles. */

import { type Browsing, BUILT_IN_CAUSES, dataOf, hasMergedSince } from "../library/helpers.ts";
import { type ActionContext, type ActionResult, HUMAN, type Message } from "../library/index.ts";

export const PRD = "WritePRD";
export const DESIGN = "WriteDesign";
export const TASKS = "WriteTasks";
export const BUILD = "BuildProject";
export const TEST = "TestProject";

const STEPS: string[] = [PRD, DESIGN, TASKS, BUILD, TEST];

/** The `data` of the team's messages. */
export type Notes = Browsing["notes"] & {
  repo?: string | null;
  /** The last message that the role had seen when its turn began. */
  heard?: number;
  /** The step that comes next, or null when the work is done. */
  due?: string | null;
  /** Where the documents are. */
  folder?: string;
  /** Digests of the documents that the role has been shown. */
  shown?: string[];
  /** The files as the engineer's turn found them. */
  checkpoint?: string;
  /** QA saw the program start. */
  hasStarted?: boolean;
};

export function notesOf(message: Message | undefined): Notes {
  return dataOf<Notes>(message);
}

/** What these steps have posted about this run's repository, oldest first. */
export function postsOf({ memory, repo }: ActionContext, ...steps: string[]): Message[] {
  return memory.byCause(...steps).filter((message) => notesOf(message).repo === (repo ?? null));
}

/** A step's own work, without its remarks. */
export function lastWorkOf(context: ActionContext, step: string): Message | undefined {
  return postsOf(context, step).findLast(({ quiet }) => !quiet);
}

function stepAfter(step: string, verdict?: string): string | null {
  return verdict === "rejected" ? BUILD : (STEPS[STEPS.indexOf(step) + 1] ?? null);
}

export function dueStep(context: ActionContext): string | null {
  const last = postsOf(context, ...STEPS).at(-1);
  if (!last) return PRD;
  const { due = stepAfter(last.causeBy, last.verdict) } = notesOf(last);
  return due ?? (hasMergedSince(context, lastWorkOf(context, TEST)) ? BUILD : null);
}

export function isFromPeople({ causeBy, quiet, verdict }: Message): boolean {
  return BUILT_IN_CAUSES.includes(causeBy) && !quiet && verdict !== "approved";
}

/** Whether people have said something that no turn began with. A role in mid-turn hears it, but the documents do not. */
function hasNews({ memory }: ActionContext): boolean {
  const said = memory.all().findLast(isFromPeople)?.seq ?? 0;
  return !memory
    .all()
    .some(
      (each) =>
        each.turn !== undefined &&
        !each.person &&
        each.seq > said &&
        (notesOf(each).heard ?? said) >= said,
    );
}

/**
 * Does `work` if the step has any. What people have said goes to the product manager first, and a
 * role that was woken by work which has since been handed elsewhere lets its turn pass.
 */
export async function whenDue(
  context: ActionContext,
  step: string,
  work: () => Promise<ActionResult>,
): Promise<ActionResult | undefined> {
  const isReady = STEPS.slice(0, STEPS.indexOf(step)).every((each) => lastWorkOf(context, each));
  if (context.subtask || (context.calledBy && isReady)) return work();
  if (hasNews(context)) {
    const next = context.whoDoes(PRD);
    if (step === PRD) return work();
    if (next) return { text: "", next };
  }
  const due = dueStep(context);
  // A role that a team file has added may send finished work back.
  const last = context.memory.all().findLast(({ quiet, data }) => !quiet || data);
  const isReopened = due === null && !last?.person && notesOf(last).repo === undefined;
  return due === step || isReopened ? work() : undefined;
}

/** Notes on a turn's result which step comes next. A remark leaves the work where it was. */
export function endTurn(
  context: ActionContext,
  step: string,
  result: ActionResult,
  notes: Notes,
): ActionResult {
  const { next, quiet, verdict } = result;
  const handedTo =
    next === HUMAN ? step : STEPS.find((each) => next && context.whoDoes(each) === next);
  const due = handedTo ?? (quiet ? dueStep(context) : stepAfter(step, verdict));
  const heard = context.memory.last()[0]?.seq ?? 0;
  return {
    ...result,
    data: { ...(result.data as object), ...notes, repo: context.repo ?? null, heard, due },
  };
}

/** Whether a person has called on the role out of turn, and it has only answered them. */
export async function isOnlyAnswer(
  context: ActionContext,
  step: string,
  { next, verdict, undone }: ActionResult,
): Promise<boolean> {
  const isOutOfTurn = context.calledBy !== undefined && dueStep(context) !== step;
  const hasEffect = next !== undefined || verdict !== undefined || Boolean(undone?.length);
  return isOutOfTurn && !hasEffect && !(await context.hasChangedFiles());
}
