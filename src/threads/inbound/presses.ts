import type { Logged } from "../../team/log/events.ts";
import { currentRun, type ThreadState } from "../../team/log/state.ts";

export const TRANSCRIPT = "transcript.md";

interface Press {
  /** A command's name, or `changes` or `refuse`. */
  action: string;
  /** The log's position when the button was made: a run's start, a pause, a question, or any for a choice of run. */
  scope: number;
}

/**
 * Whether a button has been used, or its step is over. `log` may lack the team's latest events, so
 * what the team can change is read from `state`.
 */
export function isSpent({ action, scope }: Press, log: Logged[], state: ThreadState): boolean {
  const run = currentRun(state);
  // An inquiry leaves the closing message's buttons as they were.
  const isBeforeInquiry = scope === run?.about?.id && ["approve", "changes"].includes(action);
  if (!run || (scope < run.id && !isBeforeInquiry)) return true;
  const step = log.find(({ seq }) => seq === scope);
  const later = log.filter(({ seq }) => seq > scope);
  const came = (...types: Logged["type"][]): boolean =>
    later.some(({ type }) => types.includes(type));
  const isOver = run.status === "finished" || isBeforeInquiry;
  const isOnClosing = scope === run.id || isBeforeInquiry;

  switch (action) {
    case "stop":
      return isOver || came("run.paused");
    case "resume":
      return isOver || came("run.resumed");
    case "budget":
      return isOver || came("run.resumed", "budget.set");
    case "finish":
      return isOver || (step?.type === "run.paused" && came("run.resumed"));
    case "mute":
    case "unmute":
      return came("muted");
    case "log":
      return later.some(
        (event) => event.type === "notice" && event.files?.[0]?.name === TRANSCRIPT,
      );
    case "changes": {
      const since = isOnClosing ? later.findIndex(({ type }) => type === "run.closed") : 0;
      const isUsed = later.slice(since).some(({ type }) => type === "changes.invited");
      return isUsed || (isOnClosing ? !isOver : !run.questions.has(scope));
    }
    default:
      if (step?.type === "question") return !run.questions.has(scope);
      // A pull request that failed to open is on offer again.
      if (isOnClosing) return run.publication !== "offered";
      return isOver || came("answered") || [...run.questions.keys()].some((id) => id > scope);
  }
}
