import type { ResumeRequest } from "../../ports/store.ts";
import type { Event } from "../../team/log/events.ts";
import { currentRun, type ThreadState } from "../../team/log/state.ts";

/** A run that waits for a person is resumed too, so that it gets its rounds. It then waits again. */
export function resumeRun(state: ThreadState, request: ResumeRequest): Event[] {
  const { author: by, budget: capUsd, rounds } = request;
  if (currentRun(state)?.status === "finished") return [];
  const resumed: Event = { type: "run.resumed", by, rounds };
  return capUsd === undefined ? [resumed] : [resumed, { type: "budget.set", capUsd, by }];
}
