import type { Json, Message, Person, StoredFile, Verdict } from "../message.ts";
import type { ModelReply, Usage } from "../model.ts";
import type { Reach } from "../reach.ts";
import type { Spend } from "../spend.ts";
import type { PinnedTeam } from "../teams/pinned-team.ts";
import type { ToolResult } from "../tool.ts";
import type { KeptAsk } from "./kept-asks.ts";
import type { News, PullStatus } from "./pull-request.ts";
import type { RequestRecord } from "./request-parts.ts";

export const HUMAN = "HUMAN";
export const FINISH = "FINISH";

/** Names one effect of a turn. */
export interface StepRef {
  turn: number;
  /** Its branch and ordinal, such as `0.2`. */
  key: string;
  /** What was asked for. A replay that asks for something else restarts the turn. */
  match: string;
}

export type Reply = Omit<ModelReply, "usage">;

export type PauseCause =
  "stopped" | "budget" | "daily" | "limit" | "error" | "setup" | "closed" | "interrupted";

/** A turn that a person asked for, which goes ahead of those that are open: only an answer, or a whole turn. */
export type CutIn = "answer" | "turn";

/** The round that a route's debaters speak in, where 0 is the openings; or that the debate is over. */
export type DebateStep = number | "end";

/** A run's wait for a service that is down or limiting calls. */
export interface Outage {
  service: string;
  /** What the first failure said. */
  reason: string;
  since: number;
  /** The end of the wait that the service asked for. */
  until?: number | undefined;
}

export interface Question {
  kind: "answer" | "review" | "approval";
  /** The role that asks or whose seat it is, or the supervisor. */
  from: string;
  text: string;
  /** The cause under which a review is published. */
  action?: string;
  /** Who may answer. Left out, anyone. */
  people?: string[];
  step?: StepRef;
}

export interface Answer {
  person: Person;
  verdict?: Verdict;
  /** The message that holds the answer's text. */
  message?: string;
}

/** What asked for a run. */
export type RunCause =
  "message" | "terminal" | "library" | "eval" | "github" | "schedule" | "alert";

export interface RunStarted {
  type: "run.started";
  team: PinnedTeam;
  starter: Person;
  /** Version 0.1.0 did not record it. */
  why?: RunCause;
  /** The id of the task's message. */
  task: string;
  capUsd: number;
  /** A person chose the cap, for this run or an earlier one. */
  isCapChosen?: boolean | undefined;
  rounds?: number;
  repo?: string;
  /** Nobody has named a repository, or none, so a hand-off may. */
  isRepoOpen?: boolean | undefined;
  reviewers?: Person[];
  candidates?: number;
  /** No team that has the run gets tools that reach these. */
  denied?: Reach[] | undefined;
  /** Each call that reaches one of these needs a person's approval. */
  guarded?: Reach[] | undefined;
  /** With no creator it is from the settings, and `starter` is no person. */
  routine?: { id: string; name: string; hasCreator: boolean } | undefined;
  inquiry?: Inquiry | undefined;
  /** Set when GitHub started it: the keys of the news that it takes up. */
  round?: string[] | undefined;
}

/**
 * Marks a run whose task may be only a question about the finished work. It has no card and no
 * closing message, unless `run.confirmed` makes it a run like any other.
 */
export interface Inquiry {
  /** The task was not addressed to the team, so it may get silence. */
  isPlain: boolean;
  /** The team for a request, where that is not the one that answers. */
  team?: PinnedTeam | undefined;
}

export interface CallStarted {
  type: "call.started";
  role: string;
  model: string;
  /** The worst case, which it is charged if its result is lost. */
  reserved: Spend;
  /** Only in older logs, whose reservations took a token for three bytes: that input and a short reply. */
  estimate?: Spend;
  /** The request holds what people had said up to this position. */
  seen: number;
  /** `rebuildRequest` reads it. A call for embeddings has none. */
  request?: RequestRecord;
}

/** Begins the `once` of a notice whose files are the work of a run that has not finished. */
export const WORK_SO_FAR = "files-";

/** Something that our own code says. No role sees it. */
export interface Notice {
  type: "notice";
  text: string;
  notify?: string[];
  files?: StoredFile[];
  /** Says this at most once in a run. */
  once?: string;
  inChannel?: boolean;
  /** The thread may not exist yet, and is then opened under this title. */
  title?: string | undefined;
  /** The ids of the people's messages, of any thread, that its text or files repeat. It is erased with them. */
  quotes?: string[];
  /** The message that it refuses, as JSON and without its words, so that an edit can be read in its place. */
  refused?: { text: string };
  /** Runs to choose from, and the command that the choice carries out. */
  choices?: { label: string; value: string }[];
}

/** An action's hand-off. Its team takes over the run, and the task wakes that team's roles. */
export interface TeamChosen {
  type: "team.chosen";
  team: PinnedTeam;
  /** The role that handed the run on. Older logs leave the planner out. */
  from?: string;
  /** The plan, for people. No role sees it. Empty when there is nothing to announce. */
  text: string;
  /** The team file of a design. */
  files?: StoredFile[];
}

/** The store keeps every field called `text` once, apart from its event, where it can be erased. */
export type Event =
  | RunStarted
  | TeamChosen
  /** Settles the repository of a run that is being planned, or that it has none. */
  | { type: "repo.chosen"; repo?: string | undefined }
  /** In an inquiry, this message has turned out to be a request. */
  | { type: "run.confirmed"; task: string; team: PinnedTeam }
  | { type: "message"; message: Omit<Message, "seq">; step?: StepRef }
  | {
      type: "message.edited";
      id: string;
      text: string;
      /** By the platform's clock. */
      editedAt?: number | undefined;
    }
  | { type: "message.deleted"; id: string }
  | {
      type: "route";
      /** Roles, each of which gets a turn; or HUMAN or FINISH alone. */
      next: string[];
      reason: string;
      instruction?: string;
      byModel?: boolean;
      replan?: boolean;
      debate?: DebateStep | undefined;
      cutsIn?: CutIn;
    }
  | {
      type: "turn.ended";
      turn: number;
      /** How far the role had read when it last spoke. */
      heard: number;
      next?: string;
      /** It only answered a person, so whatever woke it still does. */
      answeredOnly?: boolean;
    }
  | {
      type: "turn.restarted";
      turn: number;
      /** Only the steps whose keys start with this are done afresh. */
      branch?: string | undefined;
    }
  | CallStarted
  | {
      type: "call.ended";
      call: number;
      spend: Spend;
      usage?: Usage;
      /** How much more it would have cost with no cache. */
      savedUsd?: number | undefined;
      reply?: Reply;
      error?: string;
      step?: StepRef;
    }
  | {
      type: "tool.started";
      step: StepRef;
      role: string;
      tool: string;
      args: Json;
      /** The call was not made, so it has reached nothing. */
      isRefused?: boolean;
    }
  | { type: "tool.ended"; step: StepRef; result: ToolResult }
  | { type: "step.ended"; step: StepRef; value: Json }
  /** A finished ask joins its role's conversation. */
  | { type: "ask.kept"; role: string; ask: KeptAsk }
  | { type: "summary"; model: string; upTo: number; text: string }
  | { type: "question"; question: Question }
  | { type: "answered"; question: number; answer: Answer }
  | { type: "changes.invited"; person: Person }
  | { type: "run.waiting" }
  /** `shortUsd` is what the run's cap lacks for the next call. */
  | {
      type: "run.paused";
      cause: PauseCause;
      reason: string;
      by?: Person;
      shortUsd?: number | undefined;
    }
  /** `rounds` is how many more it may take. */
  | { type: "run.resumed"; by: Person; rounds?: number | undefined }
  /** It waits for a slot, behind this many runs. With `quiet`, only the card says so. */
  | { type: "run.queued"; ahead: number; quiet?: boolean }
  | { type: "run.admitted"; quiet?: boolean }
  | ({ type: "outage.began" } & Outage)
  /** The service has asked for a further wait, or a new runner has taken the wait over. */
  | { type: "outage.extended"; until?: number | undefined }
  | { type: "outage.ended" }
  /** What the workspace is doing, for the card. With no `activity`, it has finished. */
  | { type: "workspace.busy"; activity?: string | undefined }
  /** A runner continues work that another left unfinished. */
  | { type: "work.retried" }
  /** The process is shutting down in good order. */
  | { type: "work.left" }
  | {
      type: "budget.set";
      capUsd: number;
      by: Person;
      /** An admin set it, so the daily caps no longer hold the run back. */
      beyondCaps?: boolean | undefined;
    }
  /** Retention will erase the thread, unless something happens in this time. A retry shows nothing. */
  | { type: "run.expiring"; keptMs: number; graceMs: number; isRetry?: boolean }
  /** Follows `run.finished` in place of a handover. The next sweep erases the thread. */
  | { type: "run.expired" }
  | { type: "run.finished"; reason: string; by?: Person }
  | {
      type: "run.closed";
      files: StoredFile[];
      changed: string[];
      publishable: boolean;
      /** Why there are no files. */
      failure?: string | undefined;
      /** As in `Handover`. */
      withheld?: string[] | undefined;
      leftOut?: string[] | undefined;
      page?: string | undefined;
      /** A review has shown these files already, with their evidence. */
      wasShown?: boolean | undefined;
      /** The pull request that it offers to open will be followed. */
      follows?: boolean | undefined;
      /** The thread's pull request is followed, so the work goes there unasked, or this says why not. */
      push?: { unlessApproved?: string | undefined } | undefined;
    }
  | { type: "files.attached"; checkpoint: string; upTo: number }
  /** A follow-up has looked for newer commits. With any, `checkpoint` holds them. */
  | { type: "files.merged"; checkpoint?: string; endsPullRequest?: boolean | undefined }
  | { type: "publish.approved"; by: Person }
  /** `ours` is all the commits that the team has pushed to the branch, oldest first. */
  | { type: "publish.ended"; url?: string; created?: boolean; failure?: string; ours?: string[] }
  /** Of the thread's pull request. Following it also clears the news that is held for a person. */
  | { type: "pull.changed"; status?: PullStatus; head?: string; isFollowed?: boolean; by?: Person }
  /** But for `added`, each is a list of keys. */
  | { type: "pull.news"; seen?: string[]; added?: News[]; held?: string[]; answered?: string[] }
  | { type: "muted"; muted: boolean }
  /** Roles hear what they write from the time `since` on. */
  | { type: "person.invited"; person: Person; by: Person; since: number }
  | {
      type: "feedback";
      /** A message's id, `closing:RUN_ID`, or `turn:ID:SEQ` for a reply that was still being written. */
      on: string;
      role?: string | undefined;
      by: Person;
      value: "up" | "down";
      /** Which of the person's reactions it is, as a split message has several. */
      reaction?: string | undefined;
      /** By the platform's clock, which orders those that arrive out of turn. */
      reactedAt?: number | undefined;
      /** The person has taken it back. */
      removed?: boolean;
    }
  | Notice;

export type Logged<E = Event> = E & { seq: number; at: number };

export type LoggedOf<Type extends Event["type"]> = Logged<Extract<Event, { type: Type }>>;

/** Whether a team starts on a task here. Such an event's post is the run's card. */
export function beginsWork(event: Event): boolean {
  return event.type === "run.confirmed" || (event.type === "run.started" && !event.inquiry);
}
