import type { Description } from "../branch.ts";
import type { Json, Message, Person, StoredFile } from "../message.ts";
import type { Reach } from "../reach.ts";
import { addSpend, NO_SPEND, type Spend } from "../spend.ts";
import type { PinnedTeam } from "../teams/pinned-team.ts";
import type { ToolResult } from "../tool.ts";
import type {
  Answer,
  CallStarted,
  CutIn,
  Logged,
  Outage,
  PauseCause,
  Question,
  Reply,
  RunStarted,
} from "./events.ts";
import type { LoggedAsk } from "./kept-asks.ts";
import type { FollowedPull } from "./pull-request.ts";

/** A step that has begun. Once it has ended, one of `reply`, `result`, `answer` and `value` is set. */
export interface RecordedStep {
  match: string;
  /** The log position that it saw, or for a post the one that it took. */
  seen: number;
  reply?: Reply;
  result?: ToolResult;
  answer?: Answer;
  value?: Json;
}

export interface Turn {
  id: number;
  role: string;
  reason: string;
  instruction: string | undefined;
  /** The position of its route. Other roles' later messages are not visible to it. */
  start: number;
  steps: Map<string, RecordedStep>;
  cutsIn?: CutIn | undefined;
  /** The role whose hand-off opened it. */
  handedBy?: string | undefined;
  /** The supervisor's model chose it. */
  byModel?: boolean | undefined;
  /** Set for a debater's turn in a debate, where 0 is its opening. */
  debateRound?: number | undefined;
  /** For an independent role, the positions of the messages that it replies to. */
  repliesTo?: number[] | undefined;
  /** Colleagues' earlier turns whose messages are kept from it. */
  unseen?: number[] | undefined;
  changedFiles?: boolean;
  /** The last checkpoint of each worktree that it has forked. */
  forks?: Map<string, string>;
}

/** `start` and `end` are the positions of routes. */
export interface DebateState {
  start: number;
  round: number;
  end?: number;
}

export interface Subtask {
  /** The position of the message that declared it. */
  id: number;
  from: string;
  /** The turn that declared it, and waits for it. */
  askedIn: number | undefined;
  role: string;
  text: string;
  /** The turn that does it, once that has begun. */
  turn?: number;
  /** The id of the last answer that a person gave in that turn. */
  answer?: string | undefined;
  isDone: boolean;
}

export interface Summary {
  seq: number;
  model: string;
  upTo: number;
  text: string;
}

/** An edit or a deletion of a message. */
export interface Revision {
  seq: number;
  id: string;
  isDeletion: boolean;
  /** The texts that it replaced or deleted. Empty once the store has erased that. */
  texts: string[];
}

export interface Run extends Omit<RunStarted, "type"> {
  /** The position of its first event. */
  id: number;
  startedAt: number;
  /** Those that have handed it on, oldest first. */
  formerTeams: PinnedTeam[];
  /** In an inquiry, the finished run that it is about. */
  about?: Run | undefined;
  /** The position of the event whose post is its card. */
  cardSeq: number;
  status: "running" | "waiting" | "paused" | "finished";
  /** It is running, but has yet to get a slot. */
  isQueued?: boolean;
  /** It has work, but waits for a service, and holds no slot meanwhile. */
  outage?: Outage | undefined;
  /** What its workspace is doing, such as an install. */
  activity?: string | undefined;
  isTaskDeleted?: boolean;
  /** An admin has lifted the daily caps for it. */
  beyondCaps?: boolean | undefined;
  /** Why it paused or finished. */
  reason: string;
  /** `seq` ties the buttons of a pause to that pause. */
  pause: { cause: PauseCause; seq: number; shortUsd?: number | undefined } | undefined;
  /** Ties the card's Stop to the stretch of work since the last pause. */
  resumedSeq?: number;
  finishedSeq?: number;
  /** When its closing message was written. */
  closedAt?: number;
  /** Who ended it with `finish`. */
  finishedBy?: Person | undefined;
  /** Retention has finished it. */
  isExpired?: boolean;
  /** Set with the closing message. */
  deliverables: StoredFile[] | undefined;
  packingFailure?: string | undefined;
  withheld?: string[] | undefined;
  leftOut?: string[] | undefined;
  /** How its writer has worded the work. */
  description?: Description;
  /** It has looked for newer commits. */
  hasTakenIn?: boolean;
  /** It found the thread's pull request merged, so its work belongs to the next one. */
  startsAfresh?: boolean | undefined;
  publication: "none" | "offered" | "approved" | "done";
  /** As in `run.closed`. */
  follows?: boolean | undefined;
  push?: { unlessApproved?: string | undefined } | undefined;
  /** Who approved its publication. With nobody, it may only add to a pull request that is open. */
  approvedBy?: Person;
  /** The pull request that its work went to, and the commit that it added there. */
  pullRequest?: FollowedPull;
  commit?: string;
  open: Map<number, Turn>;
  ended: {
    id: number;
    role: string;
    reason: string;
    /** The turns of one round share it. */
    start: number;
    seq: number;
    changedFiles?: boolean | undefined;
    debateRound?: number | undefined;
    repliesTo?: number[] | undefined;
  }[];
  /** The latest debate. */
  debate?: DebateState | undefined;
  subtasks: Subtask[];
  roundsUsed: number;
  /** How often its work has been retried since it last made progress. */
  retries: number;
  /** Resuming at a limit raises these. */
  turnLimit: number;
  roundLimit: number;
  /** For each role, how far its wake-ups have been served, and how far it has read. */
  progress: Map<string, { served: number; heard: number }>;
  /** What each role has asked to happen next, until it has happened or been overruled. */
  handOffs: Map<string, string>;
  /** The position of the last choice that the model made, and who has spoken since. */
  lastChoice: number;
  lap: Set<string>;
  lastReplan: number;
  /** Unanswered, by their position. */
  questions: Map<number, Question>;
  /** The questions at reviews up to this position have been given to roles. */
  answeredUpTo: number;
  /** People's requests for changes that no approval has followed. `seat` is a role, or the supervisor for `review=`. */
  rejections: Map<string, { seat: string; by: Person }>;
  /** The reviews that people approved, each from its start to its verdict. */
  approvals: { seat: string; from: number; to: number }[];
  calls: Map<number, Logged<CallStarted>>;
  modelCalls: number;
  spendByRole: Map<string, Spend>;
  noticesGiven: Set<string>;
  /** The last test run, and whether the files are still as it saw them. */
  check: { passed: boolean; summary: string; isCurrent: boolean } | undefined;
  /** The proof of the files, which is dropped as soon as they change. */
  evidence?: string | undefined;
}

/** A thread's environment: the fold of its log. */
export interface ThreadState {
  /** The position of the last event. */
  seq: number;
  /** The position of the last message, edit or deletion by a person. */
  peopleSeq: number;
  messages: Message[];
  summaries: Summary[];
  revisions: Revision[];
  /** Each role's finished asks. */
  conversations: Map<string, LoggedAsk[]>;
  runs: Run[];
  turnCount: number;
  muted: boolean;
  /** What its tool calls have reached, in any run. */
  reached: Set<Reach>;
  /** What repeats messages from elsewhere, by its own id: where it is, and the ids that it is erased with. */
  copies: Map<string, { seq: number; of: string[] }>;
  /** When each invited person was invited, by their id. */
  guests: Map<string, number>;
  /** Who pressed Request changes and has yet to say what. */
  changesFrom: Person | undefined;
  checkpoint: string | undefined;
  /** Attachments up to this position are in the workspace. */
  attachedUpTo: number;
  /** The newest that it has opened. */
  pullRequest?: FollowedPull;
}

export function emptyState(): ThreadState {
  return {
    seq: 0,
    peopleSeq: 0,
    messages: [],
    summaries: [],
    revisions: [],
    conversations: new Map(),
    runs: [],
    turnCount: 0,
    muted: false,
    reached: new Set(),
    copies: new Map(),
    guests: new Map(),
    changesFrom: undefined,
    checkpoint: undefined,
    attachedUpTo: 0,
  };
}

export function currentRun(state: ThreadState): Run | undefined {
  return state.runs.at(-1);
}

/** The newest run that is no inquiry. */
export function lastWork(state: ThreadState): Run | undefined {
  const run = currentRun(state);
  return run?.about ?? run;
}

/** The most that a call with no result can have cost. */
export function spendIfLost({ reserved, estimate = NO_SPEND }: CallStarted): Spend {
  // An older reservation's input can cost 3.75 times as much: a token a byte, written to a cache.
  return { ...[estimate, estimate, estimate].reduce(addSpend, reserved), estimated: true };
}

/** With the calls that have not ended at their worst case. */
export function spendAtMost(run: Run): Spend {
  const open = [...run.calls.values()].map(spendIfLost);
  return [...run.spendByRole.values(), ...open].reduce(addSpend, NO_SPEND);
}

/** A call that is open when the run halts is lost, so it counts even before it is settled. */
export function totalSpend(run: Run): Spend {
  if (run.status !== "running") return spendAtMost(run);
  return [...run.spendByRole.values()].reduce(addSpend, NO_SPEND);
}

/** Whether it paused at a fault, and not at a limit or a person's word. */
export function hasFailed({ pause }: Run): boolean {
  return pause?.cause === "error" || pause?.cause === "setup";
}

export function findMessage(state: ThreadState, id: string | undefined): Message | undefined {
  return state.messages.findLast((message) => message.id === id);
}

/** By bisection, since a request looks one up for each of its role's earlier asks. */
export function messageAt({ messages }: ThreadState, seq: number): Message | undefined {
  let [low, high] = [0, messages.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((messages[middle]?.seq ?? seq) < seq) low = middle + 1;
    else high = middle;
  }
  return messages[low]?.seq === seq ? messages[low] : undefined;
}

/** Scans from the end, so its cost follows what is new and not the thread's length. */
export function messagesAfter(state: ThreadState, seq: number): Message[] {
  return state.messages.slice(state.messages.findLastIndex((message) => message.seq <= seq) + 1);
}

/** The thread's first task and, in a follow-up, this run's. */
export function tasksOf(state: ThreadState, run: Run): Message[] {
  const first = state.runs.find(({ repo }) => repo === run.repo);
  const ids = new Set([first?.task, run.task]);
  return [...ids].flatMap((id) => findMessage(state, id) ?? []);
}
