import type { LoggedOf } from "./events.ts";
import type { DebateState, Run } from "./state.ts";

export function openDebate({ debate }: Run): DebateState | undefined {
  return debate?.end === undefined ? debate : undefined;
}

/** The turns that have ended in the debate's present round. */
export function turnsInRound({ ended }: Run, { start, round }: DebateState): Run["ended"] {
  return ended.filter((turn) => turn.start >= start && turn.debateRound === round);
}

export function yetToSpeak(run: Run, debate: DebateState): string[] {
  const spoken = turnsInRound(run, debate).map(({ role }) => role);
  return run.team.debate?.roles.filter((name) => !spoken.includes(name)) ?? [];
}

/** Call it before the route's turns are opened. */
export function applyToDebate(run: Run, { debate: step, seq }: LoggedOf<"route">): void {
  if (step === undefined) return;
  const debate = openDebate(run) ?? { start: seq, round: 0 };
  run.debate = step === "end" ? { ...debate, end: seq } : { ...debate, round: step };
  if (step !== "end") return;
  // What woke a debater meanwhile was part of this debate, and must not open another.
  for (const name of run.team.debate?.roles ?? []) {
    run.progress.set(name, { served: seq, heard: run.progress.get(name)?.heard ?? run.id });
  }
}
