import type { Settings } from "../config/settings.ts";
import type { Logged } from "../team/log/events.ts";
import type { FileContent } from "../team/message.ts";
import type { Spend } from "../team/spend.ts";
import type { Sandbox } from "../workspace/sandbox/port.ts";

export const SIDES = ["team", "single"] as const;

export type Side = (typeof SIDES)[number];

export interface Score {
  /** Null when there is nothing here to score it with. */
  solved: boolean | null;
  detail: string;
}

/** One side's run on one task, once it has ended. */
export interface Attempt<Answer = unknown> {
  /** A run that pauses, awaits a review or keeps asking ends there. */
  ending: "finished" | "waiting" | "paused" | "failed";
  reason: string;
  spend: Spend;
  tokens: number;
  modelCalls: number;
  seconds: number;
  answer: Answer;
  /** The attempt is stored first, so that a fault in scoring does not cost another run. */
  score?: Score;
}

/** What an exercise needs to run and to be scored. */
export interface ExerciseContext {
  /** Its `dataDir` is this task's alone, since caches there hold the task's files. */
  settings: Settings;
  sandbox: Sandbox;
  signal: AbortSignal;
}

/** What a run leaves behind. */
export interface Work {
  files: FileContent[];
  events: Logged[];
}

/** A task, ready to be run and scored. */
export interface Exercise<Answer = unknown> {
  /** All that the agents are told. */
  text: string;
  /** The one repository that the run starts from, if any. */
  repos: Settings["repos"];
  /** Gets ready what a run needs. */
  prepare?(): Promise<void>;
  answerIn(work: Work): Answer;
  score(answer: Answer): Promise<Score>;
}

/** The machine or the model failed, which says nothing of the agents. A resume tries again. */
export class Outage extends Error {
  /** Set when every attempt will fail the same way until a setting or the budget is changed. */
  readonly needs: "settings" | "budget" | undefined;

  constructor(message: string, needs?: Outage["needs"]) {
    super(message);
    this.needs = needs;
  }
}
