import type { Event } from "../team/log/events.ts";
import type { Run } from "../team/log/state.ts";

/** A finished run that has yet to be handed over or published. */
export function isWrappingUp(run: Run | undefined): boolean {
  return run?.status === "finished" && (!run.deliverables || run.publication === "approved");
}

export function hasWork(run: Run | undefined): run is Run {
  return run?.status === "running" || isWrappingUp(run);
}

/** Ends the handover or the publication without a result. */
export function failWrapUp(run: Run, failure: string): Event {
  return run.deliverables
    ? { type: "publish.ended", failure }
    : { type: "run.closed", files: [], changed: [], publishable: false, failure };
}

/** Whether the team's work is over, although a role may still be answering a reply to it. */
export function isAfterWork({ status, inquiry, questions }: Run): boolean {
  return status === "finished" || (inquiry !== undefined && questions.size === 0);
}
