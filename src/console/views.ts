/** What the API answers. The page imports these types and nothing else of the server. */
import type { Button, CommandInfo } from "../ports/chat.ts";
import type { Tally } from "../team/log/costs.ts";
import type { Json, Person } from "../team/message.ts";
import type { ModelRequest, ToolCall, Usage } from "../team/model.ts";

export interface ModelStatus {
  kind: "configured" | "embedded" | "preparing" | "scripted";
  name: string;
  /** What is being done; or, once that is over, what to set for a better model. */
  message?: string | undefined;
  /** Of the step that `message` names, from 0 to 1. */
  progress?: number | undefined;
}

export interface RoleView {
  name: string;
  profile: string;
  goal: string;
  /** Left out when the avatar is an image, which the page does not fetch. */
  emoji?: string | undefined;
  human: boolean;
  watch: string[];
  actions: string[];
}

export interface TeamView {
  name: string;
  description: string;
  mode: string;
  roles: RoleView[];
  /** `to` watches `causes`. With no `from`, they come from a person. */
  edges: { from?: string | undefined; to: string; causes: string[] }[];
}

export interface Overview {
  me: Person;
  people: Person[];
  channels: string[];
  direct: string;
  teams: TeamView[];
  defaultTeam: string;
  repos: string[];
  commands: CommandInfo[];
  model: ModelStatus;
  /** The task that the scripted model knows. */
  tour: string;
}

export interface FileView {
  name: string;
  size: number;
  /** Where the API serves it. */
  path: string;
}

export interface MessageView {
  id: string;
  at: number;
  author: { kind: "person" | "persona" | "app"; name: string; id?: string; emoji?: string };
  text: string;
  notify: Person[];
  buttons: Button[];
  files: FileView[];
  edits: number;
  deleted: boolean;
  /** Left out for a message that cannot be rated. */
  thumbs?: ThumbsView | undefined;
}

/** Who has given each. */
export type ThumbsView = Record<"up" | "down", Person[]>;

export interface DraftView {
  id: number;
  name: string;
  emoji?: string | undefined;
  text: string;
}

export interface ChannelView {
  messages: (MessageView & { replies: number; run?: RunSummary | undefined })[];
  hasMore: boolean;
}

export interface ThreadView {
  root: MessageView;
  replies: MessageView[];
  drafts: DraftView[];
  run?: RunSummary | undefined;
}

export interface RunSummary {
  thread: number;
  id: number;
  platform: string;
  /** Whether its thread is in the console's own chat. */
  inConsole: boolean;
  address: { channel: string; thread: string };
  title: string;
  team: string;
  cast: Pick<RoleView, "name" | "profile" | "emoji">[];
  repo?: string | undefined;
  starter: string;
  status: "running" | "waiting" | "paused" | "finished";
  /** Markdown: why it paused or was ended, or what it waits for. Empty when there is nothing to tell. */
  reason: string;
  /** It paused at a fault, and not at a limit or a person's word. */
  hasFailed: boolean;
  /** It paused because the process of its terminal died. */
  isInterrupted: boolean;
  /** Its state is known only while it is followed. */
  pullRequest?: { url: string; state?: "open" | "merged" | "closed" | undefined } | undefined;
  /** The roles that are working, or whose question is open. */
  active: string[];
  /** The service whose outage it waits out. */
  waitsFor?: string | undefined;
  startedAt: number;
  updatedAt: number;
  spend: string;
  cap: string;
  turns: number;
  calls: number;
}

export interface RunList {
  runs: RunSummary[];
  hasMore: boolean;
  /** Every team that has had a run, whatever the filter. */
  teams: string[];
}

export type RunAction = "stop" | "resume" | "finish" | "budget";

export interface Step {
  seq: number;
  at: number;
  /** Set once a call has ended. */
  end?: { seq: number; at: number };
  /** A role or the supervisor. Left out for people. */
  lane?: string | undefined;
  kind: "route" | "call" | "tool" | "message" | "question" | "note";
  title: string;
  summary: string;
  state?: "running" | "failed" | "lost" | undefined;
  spend?: string;
  /** For a route: the model chose, and not a rule. */
  byModel?: boolean | undefined;
}

export interface RunView extends RunSummary {
  /** Markdown: a finished run's answer and closing message, or the question that an open one waits on. */
  lead: { from?: string; text: string }[];
  deliverables: FileView[];
  actions: RunAction[];
  whyNoActions?: string;
  /** Set when a cap has paused it. `usd` is a top-up that lets it carry on. */
  topUp?: { usd: number; liftsDailyCaps: boolean } | undefined;
  /** The team's roles, and those of earlier teams who took part, such as the planner. */
  lanes: RunSummary["cast"];
  graph: TeamView;
  steps: Step[];
  costs: { role: string; spend: string; share: number; calls: number; tokens: number }[];
  files: FileView[];
  changed: string[];
  check?: { passed: boolean; summary: string; isCurrent: boolean } | undefined;
  outcome: {
    rating: "good" | "bad" | "unknown";
    thumbsUp: number;
    thumbsDown: number;
    corrections: number;
    tests?: "passed" | "failed" | undefined;
  };
  /** The ids of all the thread's runs. */
  siblings: number[];
}

export interface Amount extends Tally {
  text: string;
  /** As the caps count it, with unpriced tokens. For a period, with its reservations too. */
  chargedUsd: number;
}

export interface SpendShare extends Amount {
  name: string;
  /** Of a person or a channel. */
  platform?: string | undefined;
  /** Of a person. */
  id?: string;
  /** How much of a person's cap for today this is, from 0 to 1. */
  ofCap?: number;
}

export interface SpendPeriod extends Amount {
  since: string;
  /** Held for calls that have not ended. It is no part of `usd`. */
  reservedUsd: number;
  /** The part of `usd` that has no channel, team or model. */
  earlierUsd: number;
  /** Of what it would have cost with no cache. */
  savedShare: number;
  caching: string;
  notes: string[];
  by: Record<"platform" | "person" | "channel" | "team" | "model", SpendShare[]>;
}

export interface RoutineView {
  id: string;
  name: string;
  platform: string;
  inConsole: boolean;
  channel: string;
  task: string;
  when: string;
  /** Left out, it is from the settings. */
  creator: string | undefined;
  nextAt: number | undefined;
  /** Markdown, as `outcome` is. */
  pause: string | undefined;
  runsToday: number;
  queued: number;
  /** The last time, if it was skipped because the run before was still at work. */
  skippedAt: number | undefined;
  perDay: number | undefined;
  last:
    | { at: number; outcome: string; run: { thread: number; id: number } | undefined }
    | undefined;
  spend: { today: string; month: string };
}

export interface SpendView {
  caps: { user: number; day: number };
  aboutCaps: string;
  today: SpendPeriod & { cap: string; ofCap: number };
  last30Days: SpendPeriod;
  days: (Amount & { day: string })[];
}

export type StepDetail =
  | {
      kind: "call";
      /** Left out when it cannot be rebuilt. */
      request?: ModelRequest | undefined;
      reply?: { text: string; toolCalls: ToolCall[]; cutOff: boolean } | undefined;
      usage?: Usage | undefined;
      error?: string | undefined;
    }
  | { kind: "tool"; args: Json; result?: string | undefined; files: FileView[] }
  /** A person's text is typed, and any other is Markdown. */
  | { kind: "text"; text: string; isTyped?: boolean; files: FileView[] };

/** One line of `/api/live`. After `changed`, fetch again whatever is on screen. */
export type LiveEvent =
  { type: "changed" } | { type: "draft"; id: number; text: string } | { type: "alive" };
