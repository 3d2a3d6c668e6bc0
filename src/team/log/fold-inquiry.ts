import { HUMAN_MESSAGE, USER_REQUIREMENT } from "../message.ts";
import type { Logged, LoggedOf } from "./events.ts";
import type { Run, ThreadState } from "./state.ts";

/** An inquiry changes nothing, so it stands in for the finished run's result until it proves a request. */
export function applyToInquiry(state: ThreadState, run: Run, event: Logged): void {
  if (!run.inquiry) return;
  const previous = state.runs.at(-2);
  switch (event.type) {
    case "run.started":
      run.about = previous?.about ?? previous;
      run.publication = previous?.publication ?? "none";
      run.noticesGiven = new Set(previous?.noticesGiven);
      break;
    case "run.finished":
      run.deliverables = previous?.deliverables ?? [];
      run.packingFailure = previous?.packingFailure;
      run.withheld = previous?.withheld;
      run.leftOut = previous?.leftOut;
      break;
    case "run.confirmed":
      confirm(state, run, event);
      break;
  }
}

/** From here on, it is as if the request had started the run. */
function confirm(
  state: ThreadState,
  run: Run,
  { task, team, seq }: LoggedOf<"run.confirmed">,
): void {
  if (team.name !== run.team.name) run.formerTeams.push(run.team);
  run.team = team;
  const index = state.messages.findLastIndex(({ id }) => id === task);
  const message = state.messages[index];
  if (message) state.messages[index] = { ...message, causeBy: causeOf(run, message.calls) };
  const before = (message?.seq ?? seq) - 1;
  run.progress = new Map(
    run.team.roles.map(({ name }) => [name, { served: before, heard: before }]),
  );
  run.lastChoice = before;
  run.task = task;
  run.cardSeq = seq;
  run.publication = "none";
  run.turnLimit = run.team.maxTurns;
  run.roundsUsed = 0;
  run.ended = [];
  run.inquiry = undefined;
  run.about = undefined;
  for (const each of [run.open, run.questions, run.handOffs, run.lap]) each.clear();
  state.changesFrom = undefined;
}

/** A follow-up for one role is that role's to handle, and does not start the whole procedure again. */
function causeOf({ team }: Run, calls: string | undefined): string {
  return team.roles.some(({ name }) => name === calls) ? HUMAN_MESSAGE : USER_REQUIREMENT;
}
