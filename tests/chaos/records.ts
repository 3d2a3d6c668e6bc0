/** All that the checks may know: what people did, and what the servers saw. Times are in milliseconds. */
import type { Shown } from "../servers/platform.ts";

/** One message of a person, known by the word that it holds. */
export interface Saying {
  id: string;
  kind: "permitted" | "aside" | "stranger";
  /** When it was written, then each time that it was edited. */
  versions: number[];
  deletedAt?: number;
  /** The name of the attachment that it stands in. */
  file?: string;
}

export type Post = Omit<Shown, "files"> & { files: { name: string; text: string }[] };

/** One thread: a task, what people said about it, and a last run that reads it all back. */
export interface Job {
  number: number;
  platform: string;
  /** Where to find it on the platform. */
  place: string;
  team: string;
  owner: string;
  /** The cap that the task set, if it set one. */
  capUsd?: number;
  /** The people whom Troupe itself may notify: those who have mentioned it. */
  callers: string[];
  /** How often the stranger called on the bot, who may refuse each call once. */
  strangerCalls: number;
  /** How many mentions should each have started a run. */
  starts: number;
  sayings: Saying[];
  commands: { at: number; text: string }[];
  /** What Troupe's messages show now. */
  posts: Post[];
  /** Whoever any of them has notified, even one that is gone. */
  pings: { who: string; via: Post["via"] }[];
  /** The first word of each text that stood in the thread twice, and when that was first seen. */
  twins: { word: string; at: number }[];
  /** From the mention that asks for the last run to its card. */
  pickUp?: { from: number; until: number };
  hasEnded: boolean;
}

/** One alert, or one time of a schedule. */
export interface Firing {
  routine: "triage" | "digest";
  platform: string;
  /** When the alert was posted, or the scheduled time. */
  at: number;
  /** The posts in the channel that it may be worked on under. */
  openings: number;
  /** Troupe may not have started by then. */
  isOptional?: boolean;
  posts: Post[];
  /** When its closing message was first seen. */
  endedAt?: number;
}

/** A thread that opens a pull request, and follows it to the merge. */
export interface Pull {
  platform: string;
  /** Each asks for a run that adds the file `tests/WORD`. */
  asks: { word: string; by: "mention" | "comment" | "inline" | "ci" }[];
  /** The files that a colleague has pushed, one to a commit. */
  theirs: string[];
  posts: Post[];
  /** What GitHub held at the merge: the pull requests, each commit's files, and Troupe's comments. */
  opened: number;
  commits: string[][];
  answers: string[];
  hasEnded: boolean;
}

/** One request to the model. */
export interface Call {
  /** Also names its answer. */
  serial: number;
  at: number;
  /** The process that sent it. */
  life: number;
  /** 0 for the work of a routine or on a pull request. */
  job: number;
  role: string;
  /** The same for two requests that ask for one step of the work. */
  step: string;
  /** People's words in it. */
  heard: string[];
  /** The answers and their files in it, in order. */
  shown: string[];
  /** The length of its answer. */
  words: number;
  /** The answer took long enough to become a live reply. */
  isSlow?: boolean;
  fault?: string;
  usd: number;
}

/** Something done to Troupe's processes or connections. */
export interface Outage {
  /** In a `stall` the machine held up the local servers, and in `starved` one of Troupe's processes. */
  kind: "kill" | "freeze" | "database" | "sockets" | "stall" | "starved";
  from: number;
  /** When all was in working order again. */
  until: number;
  life?: number;
  /** The one platform that it touched. */
  platform?: string;
  /** Events could not be stored meanwhile. */
  deafens: boolean;
}

export interface Records {
  jobs: Job[];
  firings: Firing[];
  pulls: Pull[];
  calls: Call[];
  outages: Outage[];
  /** When each life began, where one process does everything and so catches up before it acts. */
  births: Record<number, number>;
  /** The ticket of each run of the tool that is unsafe to repeat. */
  charges: { job: number; ticket: string }[];
  /** The words of every write that was made to land late. */
  lateWords: string[];
  /** Malformed requests, and processes that ended by themselves. */
  violations: string[];
  /** How often each fault struck, and each thing worth counting happened. */
  counts: Record<string, number>;
}

/** A promise that did not hold. */
export interface Breach {
  promise:
    | "heard"
    | "posted"
    | "runs"
    | "repeats"
    | "tool"
    | "caps"
    | "pings"
    | "routines"
    | "pulls"
    | "protocol";
  job?: number;
  detail: string;
}

export function emptyRecords(): Records {
  return {
    jobs: [],
    firings: [],
    pulls: [],
    calls: [],
    outages: [],
    births: {},
    charges: [],
    lateWords: [],
    violations: [],
    counts: {},
  };
}

export function count({ counts }: Records, what: string): void {
  counts[what] = (counts[what] ?? 0) + 1;
}

/** How much of this time Troupe was in working order on the platform. */
export function timeUp({ outages }: Records, platform: string, from: number, to: number): number {
  const here = outages.filter((outage) => (outage.platform ?? platform) === platform);
  let up = 0;
  let reached = from;
  for (const outage of here.sort((a, b) => a.from - b.from)) {
    up += Math.max(0, Math.min(outage.from, to) - reached);
    reached = Math.max(reached, outage.until);
  }
  return up + Math.max(0, to - reached);
}

export function callsOf({ calls }: Records, job: Job): Call[] {
  return calls.filter((call) => call.job === job.number);
}
