/** What a terminal run tells a person to do next. */
import { topUpFor } from "../delivery/render/render.ts";
import type { Run } from "../team/log/state.ts";
import { quote } from "../workspace/sandbox/shell-words.ts";

const ANSWERS = {
  answer: "your answer",
  review: "approve, what should change,",
  approval: "approve, why you refuse,",
};

function topUpOf({ pause }: Run): number | undefined {
  return pause?.cause === "budget" ? Math.max(2, topUpFor(pause)) : undefined;
}

/** While the process waits for a line. */
export function promptFor(run: Run): string {
  if (run.status === "finished") return "Type approve to open the pull request. Ctrl-D leaves.";
  const [question] = run.questions.values();
  const topUp = topUpOf(run);
  const paused = topUp ? `budget +${topUp}` : "resume";
  const next = run.status === "waiting" ? ANSWERS[question?.kind ?? "answer"] : paused;
  return `Type ${next} or finish. Ctrl-D leaves.`;
}

/** Once the process ends. `config` is the `--config` that it was given. */
export function resumeHint(id: number, run: Run, config: string | undefined): string {
  const topUp = topUpOf(run);
  const command = [
    // npx puts the command on the PATH only for as long as it runs.
    process.env.npm_command === "exec" && "npx",
    `troupe runs resume ${id}`,
    topUp && `--budget ${Math.ceil(run.capUsd) + topUp}`,
    config && `--config ${quote(config)}`,
  ];
  return `${purposeOf(run)}: ${command.filter(Boolean).join(" ")}`;
}

function purposeOf({ status, pause }: Run): string {
  if (status === "waiting") return "To answer, run this in a terminal";
  if (pause?.cause === "setup") return "To carry on once that is mended";
  return pause?.cause === "limit" ? "To allow as many again" : "To carry on";
}
