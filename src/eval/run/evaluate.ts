import { join } from "node:path";
import PQueue from "p-queue";
import { createRedactor } from "../../redaction/redact.ts";
import type { TeamDefinition } from "../../team/definitions.ts";
import { describeError } from "../../team/util/errors.ts";
import { remove } from "../../workspace/files/disk.ts";
import type { Sandbox } from "../../workspace/sandbox/port.ts";
import { type Attempt, type Exercise, Outage, SIDES, type Side } from "../attempt.ts";
import { functionExercise } from "../functions/exercise.ts";
import type { OutputFolder } from "../output-folder.ts";
import { instanceExercise } from "../swe/exercise.ts";
import type { Task } from "../task-file.ts";
import { type AttemptJob, runAttempt } from "./run-attempt.ts";

export interface Evaluation extends Omit<AttemptJob, "exercise" | "team" | "keepTranscript"> {
  tasks: Task[];
  sides: Record<Side, TeamDefinition>;
  folder: OutputFolder;
  /** For scoring. */
  sandbox: Sandbox;
  parallel: number;
  onResult(task: Task, side: Side, result: Attempt | Outage): void;
}

/** With outages on this many new tasks in a row something is down, and going on would only lose time. */
const MOST_OUTAGES = 3;

/** Whether a resume has nothing left to run or to score. */
export function isSettled(attempt: Attempt | undefined): boolean {
  return typeof attempt?.score?.solved === "boolean";
}

/** Makes and scores the attempts that the folder lacks. Gives what stopped it early, if anything. */
export async function evaluate(evaluation: Evaluation): Promise<Outage | undefined> {
  const { folder, tasks, parallel, signal } = evaluation;
  const begun = new Set(tasks.filter((task) => folder.isBegun(task)));
  // A task counts only once both sides have run, so those that were begun come first.
  const ordered = [...new Set([...begun, ...tasks])];
  const failing = new Set<Task>();
  let stop: Outage | undefined;
  const onResult: Evaluation["onResult"] = (task, side, result) => {
    if (result instanceof Outage) {
      // A few tasks on which a server, a fetch or a `setup` always fails must not stop every resume.
      folder.markBegun(task);
      if (!begun.has(task)) failing.add(task);
      if (result.needs || failing.size >= MOST_OUTAGES) stop ??= result;
    } else {
      failing.clear();
    }
    evaluation.onResult(task, side, result);
  };
  const work = (task: Task) => async (): Promise<void> => {
    if (!stop && !signal.aborted) await workOn(task, { ...evaluation, onResult });
  };
  await remove(folder.scratch);
  try {
    await new PQueue({ concurrency: parallel }).addAll(ordered.map(work));
  } finally {
    await remove(folder.scratch);
  }
  return stop;
}

/** Both sides of a task follow each other, so that a stop leaves whole pairs. */
async function workOn(task: Task, evaluation: Evaluation): Promise<void> {
  const { folder, sides, sandbox, signal, onResult } = evaluation;
  const settings = { ...evaluation.settings, dataDir: join(folder.scratch, `${task.position}`) };
  // They take turns to go first, so that neither always finds the caches warm.
  const order = task.position % 2 === 1 ? SIDES : SIDES.toReversed();
  const redact = createRedactor(settings.secrets);
  const context = { settings, sandbox, signal };
  const exercise: Exercise =
    task.kind === "function" ? functionExercise(task, context) : instanceExercise(task, context);
  for (const side of order) {
    try {
      let attempt = folder.attempt(task, side);
      if (signal.aborted || isSettled(attempt)) continue;
      if (!attempt) {
        await exercise.prepare?.();
        const keepTranscript = (text: string): void => folder.saveTranscript(task, side, text);
        const team = sides[side];
        attempt = await runAttempt({ ...evaluation, settings, exercise, team, keepTranscript });
        folder.saveAttempt(task, side, attempt);
      }
      const { solved, detail } = await exercise.score(attempt.answer);
      attempt = { ...attempt, score: { solved, detail: redact(detail) } };
      // The signal may have reached the tests before it reached us.
      if (signal.aborted) break;
      folder.saveAttempt(task, side, attempt);
      onResult(task, side, attempt);
    } catch (error) {
      if (signal.aborted) break;
      const needs = error instanceof Outage ? error.needs : undefined;
      onResult(task, side, new Outage(redact(describeError(error)), needs));
      if (needs) break;
    }
  }
  await remove(settings.dataDir);
}
