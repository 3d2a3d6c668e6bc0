import type Keyv from "keyv";
import type { Conditions } from "../team/log/environment.ts";
import type { Logged, Notice, RunCause, RunStarted } from "../team/log/events.ts";
import type { News } from "../team/log/pull-request.ts";
import type { RunEntry } from "../team/log/run-entries.ts";
import type { Person } from "../team/message.ts";
import type { Reach } from "../team/reach.ts";
import type { BlobStore } from "../team/workbench.ts";
import type {
  IncomingClosure,
  IncomingDeletion,
  IncomingEdit,
  IncomingMessage,
  IncomingReaction,
  Origin,
  ThreadAddress,
} from "./chat.ts";
import type { Ledger, LedgerEntry } from "./ledger.ts";
import type { RunIndex } from "./run-index.ts";
import type { Timers } from "./timers.ts";

export interface Thread {
  id: number;
  /** Unique across databases too. */
  uid: string;
  platform: string;
  address: ThreadAddress;
}

/** A slash command or a click, once its thread is known. */
export interface QueuedCommand {
  kind: "order";
  text: string;
  mentions?: Person[] | undefined;
  /** When it was given. */
  at?: number | undefined;
  author: Person;
  origin?: Origin | undefined;
  direct?: boolean | undefined;
  /** The run, pause or question that a button was made for. */
  scope?: number;
  /** Given on the run's page in the console, whose token stands for every permission. */
  byOperator?: boolean;
}

/** Asks for a run with no chat message, as the terminal, a program and `eval` do. */
export interface RunRequest {
  kind: "run";
  /** Unique on the platform, so a request that is repeated starts one run. The task's message gets it. */
  id: string;
  place: ThreadAddress;
  /** Never a command. Options may lead it, as they may in a mention. */
  task: string;
  /** Who asked. Their access is checked, and the run spends their daily cap. */
  author: Person;
  origin?: Origin | undefined;
  direct?: boolean | undefined;
  /** It comes from the settings, so nobody's access is checked. */
  byOperator?: boolean;
  at?: number | undefined;
  why: RunCause;
  /** The id of the message in the thread that it is about. Once that is deleted, nothing starts. */
  about?: string | undefined;
  /** These win over options in the task, and are trusted: `repo` may be a path, and `budget` any sum. */
  fixed?: {
    team?: string;
    repo?: string;
    budget?: number;
    rounds?: number;
    denied?: Reach[];
    routine?: RunStarted["routine"];
  };
}

/** Carries a terminal's run on. Its terms are trusted. */
export interface ResumeRequest {
  kind: "resume";
  author: Person;
  /** The run's new cap. */
  budget?: number | undefined;
  /** How many more. */
  rounds?: number | undefined;
}

/** Asks the runner to compare the thread with the platform's, because events may have been missed. */
export interface CatchUp {
  kind: "catchUp";
  since: number;
}

/** Retention has come to a run that still waits for someone. */
export interface Expiry {
  kind: "expiry";
  /** The thread's last event. After a later one this means nothing. */
  seq: number;
  /** That event is the warning. */
  isWarned: boolean;
  /** The retention, and the time that people have after the warning. */
  keptMs: number;
  graceMs: number;
}

/** What has happened to a pull request that the thread follows. */
export interface PullReport {
  kind: "pull";
  repo: string;
  number: number;
  /** When GitHub was asked. */
  at: number;
  status?: "merged" | "closed";
  head?: string;
  news?: News[];
  /** For the people only. Each key is said once. */
  notes?: { key: string; text: string }[];
  /** The keys of the remarks that need no answer any more. */
  answered?: string[];
}

/** How retention reaches the threads whose runs are still open. */
export interface ExpirySender {
  /** Those whose threads someone will read. */
  platforms: string[];
  send(thread: number, expiry: Expiry): Promise<void>;
}

/** A reaction, once its message is known to be one of our posts. */
export interface Rating extends IncomingReaction {
  post: PostRecord & { key: string };
}

export type InboxItem =
  | IncomingMessage
  | IncomingEdit
  | IncomingDeletion
  | IncomingClosure
  | Rating
  | QueuedCommand
  | RunRequest
  | ResumeRequest
  | { kind: "notice"; notice: Notice }
  | PullReport
  | CatchUp
  | Expiry;

export interface Append extends Conditions {
  events: Logged[];
  ledger: LedgerEntry[];
  /** The runs whose entries in the index these events change. */
  runs?: RunEntry[];
  /** Messages whose text and files go, with the summaries that reach as far as they do. */
  erase: { id: string; seq: number; files: string[] }[];
}

export interface PostRecord {
  /** `doubted` is sent, but an earlier attempt may yet land. `live` is a reply that is being written. */
  state: "sending" | "sent" | "dropped" | "doubted" | "live";
  messageId?: string | undefined;
  /** For a card, a digest of what it shows. For a doubted or live post, what it takes to find it again. */
  shown?: string | undefined;
}

/** The data folder cannot be used. Its message says why. */
export class StoreError extends Error {}

/** Another runner has taken the thread. */
export class ThreadLost extends Error {}

/** A standing instruction, with the form in which a run's requests hold it. */
export interface SentInstruction extends Pick<Instruction, "source" | "text"> {
  sent: string;
}

/** Every write rejects with ThreadLost once someone else has taken the thread. */
export interface HeldThread {
  readonly thread: Thread;
  readonly blobs: BlobStore;
  /** The log is posted up to here, and this is the id of the last post. */
  readonly delivered: { seq: number; messageId: string | undefined };
  inbox(): Promise<{ id: number; item: InboxItem }[]>;
  /** Records messages read from a thread's history, so that their edits and deletions find it. */
  adopt(messageIds: string[]): Promise<void>;
  /** Once one of these is deleted or reworded, the requests that are appended no longer hold it. */
  followInstructions(told: SentInstruction[]): void;
  append(append: Append): Promise<void>;
  post(key: string): Promise<PostRecord | undefined>;
  savePost(key: string, record: PostRecord): Promise<void>;
  postsIn(states: PostRecord["state"][]): Promise<(PostRecord & { key: string })[]>;
  forgetPost(key: string): Promise<void>;
  /** Takes a place in the platform's queue of runs, unless it has one, and gives the number ahead of it. */
  joinQueue(): Promise<number>;
  /** Gives up its place. Threads that this moves into the first `slots` are marked busy, and given. */
  leaveQueue(slots: number): Promise<number[]>;
  saveDelivered(seq: number, messageId: string | undefined): Promise<void>;
  /** False when the inbox is not empty. */
  release(): Promise<boolean>;
}

export interface ThreadFilter {
  /** Left out, every channel. */
  channel?: string;
  /** Those whose run has not finished, or those that have had one. */
  only?: "open" | "withRun" | undefined;
  limit?: number;
}

/** Enough of a thread to tell whether its log is worth reading. */
export interface Gist {
  thread: Thread;
  /** How many events it has. */
  length: number;
  /** The beginnings of the first things that people wrote there, as far as they are not erased. */
  words: string[];
}

/** Something that a channel's runs are always told. */
export interface Instruction {
  /** The id of the message or the command that made it. */
  source: string;
  channel: string;
  /** Where its message is. Left out for a slash command, unless that was given in a private thread. */
  thread?: string | undefined;
  author: Person;
  text: string;
}

/**
 * Each change is atomic across processes, and safe to repeat. The instructions of the threads in
 * `hidden` are not numbered, counted or compared.
 */
export interface Instructions {
  /** Oldest first. */
  list(platform: string, channel: string): Promise<Instruction[]>;
  /** A forgotten one too, for as long as its text is kept. */
  madeBy(platform: string, source: string): Promise<Instruction | undefined>;
  /** `number` counts from 1. One with the same text is not added again, and none beyond `most`. */
  add(
    platform: string,
    instruction: Instruction,
    most: number,
    hidden?: string[],
  ): Promise<{ number: number; isNew: boolean } | "full" | "gone">;
  /** False when there is none of that number. `by` is the id of the command. */
  forget(
    platform: string,
    channel: string,
    number: number,
    by: string,
    hidden?: string[],
  ): Promise<boolean>;
  /** Follows an edit of its message, unless a later one has been followed. No text erases it. */
  revise(platform: string, source: string, text: string | undefined, at?: number): Promise<void>;
  /** Erases those that were made in a thread, or in the whole channel. */
  eraseIn(platform: string, channel: string, thread: string | undefined): Promise<void>;
}

export interface Store {
  /** Small values outside the log, such as a channel's defaults. */
  readonly values: Keyv;
  readonly instructions: Instructions;
  readonly timers: Timers;
  readonly ledger: Ledger;
  readonly runs: RunIndex;
  thread(id: number): Promise<Thread | undefined>;
  threadAt(platform: string, address: ThreadAddress): Promise<Thread | undefined>;
  threadOfMessage(platform: string, messageId: string): Promise<Thread | undefined>;
  /** Those that have logged a message or a tool's result with this id among its `copies`. */
  threadsWithCopy(platform: string, id: string): Promise<Thread[]>;
  /** The post of ours that has this id on the platform. */
  postOfMessage(
    platform: string,
    messageId: string,
  ): Promise<{ thread: Thread; post: Rating["post"] } | undefined>;
  /** Creates the thread if need be. Undefined when the platform has delivered this key before. */
  enqueue(
    platform: string,
    address: ThreadAddress,
    key: string,
    item: InboxItem,
  ): Promise<number | undefined>;
  /** Newest first. */
  threads(platform: string, filter: ThreadFilter): Promise<Thread[]>;
  /** Those of the channel's newest threads that have had a run, newest first. */
  gists(platform: string, channel: string, limit: number): Promise<Gist[]>;
  /** The channels that have had a thread, the latest first. */
  channels(platform: string, limit: number): Promise<string[]>;
  /** Changes one of `values`, atomically across processes, and gives it as it was. `change` may run again. */
  changeValue<T>(key: string, change: (value: T | undefined) => T): Promise<T | undefined>;
  /** Changes a number that all processes share, which starts at 0 and may be forgotten at a restart. */
  adjust(key: string, change: (value: number) => number): Promise<number>;
  /** Threads with inbox items or a place in the queue, or whose runner never let go. */
  busyThreads(platforms: string[]): Promise<number[]>;
  /** Threads that have had a run, on every platform, newest first and below the id `before`. */
  recentThreads(limit: number, before?: number): Promise<Thread[]>;
  /** Erases the thread's log, texts, files and instructions. Its runner, if it has one, loses it. */
  deleteThread(id: number): Promise<void>;
  /** Whether it has inbox items, a place in the queue, or a runner that never let go. */
  isBusy(id: number): Promise<boolean>;
  /** Whether anything waits in its inbox. */
  hasUnread(id: number): Promise<boolean>;
  events(id: number): Promise<Logged[]>;
  /** In the order of their keys. */
  posts(id: number): Promise<PostRecord[]>;
  blobs(id: number): BlobStore;
  /** Takes the thread from whoever held it. */
  take(id: number): Promise<HeldThread>;
  close(): Promise<void>;
}
