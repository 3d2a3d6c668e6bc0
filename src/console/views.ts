/** What the API answers. The page imports these types and nothing else of the server. */
import type { Button, CommandInfo } from "../ports/chat.ts";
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
  reason: string;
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
}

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

export type StepDetail =
  | {
      kind: "call";
      /** Left out when it cannot be rebuilt. */
      request?: ModelRequest | undefined;
      reply?: { text: string; toolCalls: ToolCall[]; cutOff: boolean } | undefined;
      usage?: Usage | undefined;
      error?: string | undefined;
    }
  | { kind: "tool"; args: Json; result?: string | undefined }
  | { kind: "text"; text: string; files: FileView[] };

/** One line of `/api/live`. After `changed`, fetch again whatever is on screen. */
export type LiveEvent =
  { type: "changed" } | { type: "draft"; id: number; text: string } | { type: "alive" };
