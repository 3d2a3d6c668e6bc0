/** Turns that people ask for while other turns are open or a review waits. They go first. */
import type { Event } from "../log/events.ts";
import { messagesAfter } from "../log/state.ts";
import { activeTurns } from "../log/subtasks.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { listOf } from "../text/text.ts";
import { callOn } from "./waking.ts";

export function cutIn(runtime: Runtime): Event | undefined {
  return runtime.run.inquiry ? undefined : (forQuestions(runtime) ?? forCallInPause(runtime));
}

function forQuestions({ env, run }: Runtime): Event | undefined {
  if ([...run.open.values()].some(({ cutsIn }) => cutsIn === "answer")) return undefined;
  const questions = messagesAfter(env.state, run.answeredUpTo).filter((each) => each.answeredBy);
  const next = [...new Set(questions.flatMap(({ answeredBy = [] }) => answeredBy))];
  if (next.length === 0) return undefined;
  const askers = listOf([...new Set(questions.map(({ from }) => from))]);
  return { type: "route", next, reason: `${askers} asked at the review`, cutsIn: "answer" };
}

/** A role that is named after a pause does not wait for the turn that the pause cut short. */
function forCallInPause(runtime: Runtime): Event | undefined {
  const { run, team } = runtime;
  const open = [...run.open.values()];
  const start = activeTurns(run).at(-1)?.start;
  if (start === undefined || start > (run.resumedSeq ?? 0)) return undefined;
  for (const role of team.roles) {
    const call = callOn(runtime, role);
    const isFree = !role.human && !open.some((turn) => turn.role === role.name);
    if (!call || call.seq < start || !isFree) continue;
    const reason = `${call.from} addressed ${role.name}`;
    return { type: "route", next: [role.name], reason, cutsIn: "turn" };
  }
  return undefined;
}
