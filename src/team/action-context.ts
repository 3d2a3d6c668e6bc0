import type { Json, Memory, Message, StoredFile, Verdict } from "./message.ts";
import type { PullHead, ToolResult } from "./tool.ts";

/** A file to attach to a message: text given here, a path in the workspace, or one of a tool result's `shown`. */
export type Attachment = { name: string; text: string } | { path: string } | StoredFile;

export interface ActionResult {
  text: string;
  data?: Json;
  files?: Attachment[];
  verdict?: Verdict;
  /** Only these roles observe the message, and it wakes them. */
  to?: string[];
  /** A remark and not the action's work: it wakes nobody. */
  quiet?: boolean;
  /** Colleagues observe it, but it is not posted for the people. */
  unposted?: boolean;
  /** Overrides the supervisor: hand off to a role, wait for a person (`HUMAN`), or `FINISH`. */
  next?: string;
  /** Hands the run to another team. `text` may then be empty, and is for people alone. */
  handTo?: HandOff;
  /** Replaces the team's list of what was asked for but not done or not checked. Left out, the list stands. */
  undone?: string[];
}

export interface AskOptions {
  /** Fill their own names in the prompt, over the action's `inputs`. Pass code and other people's text this way. */
  inputs?: Record<string, string | number | boolean>;
  /** What the model is shown instead of the role's memory. The task and people's messages are always added. */
  messages?: Message[];
  /** False keeps the action's tools out of this request, and a list of names all but those. */
  tools?: boolean | string[];
  /** The names of tools to keep out of this request. */
  without?: string[];
  /** False shows only the name and size of a large attachment, and offers no tool to read it. */
  previews?: boolean;
  /** Hears of each tool call that the model makes, on a replay too. */
  onTool?: (name: string, args: Record<string, unknown>, result: ToolResult) => void;
  /** Shows the reply as it is written, where the chat can. For a reply that the action will publish. */
  stream?: boolean;
  /** Another role of the team to ask, with its goal and its model. The reply is still this action's. */
  role?: string | undefined;
  /** Another configured model to ask. */
  model?: string | undefined;
}

export interface DocumentOptions<T> extends AskOptions {
  /** Lets a plain reply end the turn too, and says what it stands for. */
  plain?: (text: string) => T;
}

/** A zod schema, or any other that implements Standard Schema and Standard JSON Schema. */
export interface DocumentSchema<T> {
  "~standard": {
    validate(value: unknown): SchemaOutcome<T> | Promise<SchemaOutcome<T>>;
    jsonSchema: { input(options: { target: "draft-07" }): Record<string, unknown> };
  };
}

type SchemaOutcome<T> =
  | { value: T; issues?: undefined }
  | { issues: readonly { message: string; path?: readonly unknown[] | undefined }[] };

/**
 * All that an action can do. After a crash or a wait the action runs again from its start, and each
 * call that had finished returns what it returned before, so keep other effects inside `step`.
 */
export interface ActionContext {
  /** The newest request, with its attachments. Of a large one it holds only the start. */
  readonly instruction: string;
  /** The action's prompt and inputs, with a team file's changes. */
  readonly prompt: string;
  readonly inputs: Record<string, string | number | boolean>;
  /** What the role had observed when the action began. */
  readonly memory: Memory;
  /** The team's list of what is not done or not checked, as it stood when the action began. */
  readonly undone: string[];
  /** A person's message that called on this role and has had no answer. */
  readonly calledBy: Message | undefined;
  /** What a colleague has asked for, when this turn is a sub-task. The action's result goes back to them. */
  readonly subtask: { from: string; text: string } | undefined;
  /** The repository that the run works on, if any. */
  readonly repo: string | undefined;
  /** What `candidates=` asked for. */
  readonly candidates: number | undefined;
  /** The names of the team's other roles. */
  readonly colleagues: string[];
  readonly signal: AbortSignal;
  /** The name of the role that has this action, whatever a team file has called it. */
  whoDoes(action: string): string | undefined;
  /** The configured models beside a role's own. Settings change, so read them inside `step`. */
  otherModels(role?: string): string[];
  /** Asks the role's model, by default with the action's prompt, and runs the tools that it calls. */
  ask(prompt?: string, options?: AskOptions): Promise<string>;
  /** The same, until the model calls `submit` with a result that fits the schema. It has three tries. */
  askFor<T>(schema: DocumentSchema<T>, prompt?: string, options?: DocumentOptions<T>): Promise<T>;
  /** Calls one of the action's tools. A tool that is off answers with a failure that says why. */
  tool(name: string, args?: Record<string, Json>): Promise<ToolResult>;
  /** Whether a call of this tool would wait for a person's approval. */
  needsApproval(tool: string): boolean;
  /** Whether the tools have changed the workspace in this turn. */
  hasChangedFiles(): Promise<boolean>;
  /** Whether a person has written, edited or deleted a message since the role's model last read. */
  hasNewMessages(): Promise<boolean>;
  /** What the run could be handed to here. */
  channel(): Promise<Channel>;
  /** Why the channel would refuse this as a result's `handTo`. Empty when it would not. */
  checkHandOff(handOff: HandOff): Promise<string[]>;
  /** Waits, for days if need be, for a person's answer. */
  askPerson(question: string): Promise<string>;
  /** Publishes a message before the action ends. It wakes nobody. */
  post(message: string | Pick<ActionResult, "text" | "data" | "files">): Promise<void>;
  /** Runs an effect of your own, such as reading the clock, and records its result. */
  step<T extends Json>(name: string, effect: () => T | Promise<T>): Promise<T>;
  /**
   * A context whose tools work in a new worktree, which lasts for this turn. It starts untouched, or
   * with the files of `pull` and the instructions and set-up of its base.
   */
  fork(options?: { pull?: PullHead }): Promise<ActionContext>;
  /** Runs several lines of work at once, each with a journal of its own. */
  parallel<T>(branches: ((context: ActionContext) => Promise<T>)[]): Promise<T[]>;
}

/** How an action hands its run to another team. */
export type HandOff = {
  /** One of the channel's repositories. Left out, the run stays where it is. */
  repo?: string | undefined;
} & (
  | { team: string }
  | {
      /** A team file, as text or as data. It must pass the check that the planner's designs do. */
      design: string | object;
      /** It is for this task alone, so it is not shown, saved or given the thread's follow-ups. */
      once?: boolean;
    }
);

export type TeamOffer = {
  name: string;
  description: string;
  /** How often it did well and badly on similar tasks. */
  good: number;
  bad: number;
  /** Set if it cannot work without a repository, or may not have one. */
  repo?: "needed" | "barred";
  /** The file of an earlier design, which is under no name that `team=` knows. */
  design?: string;
};

/**
 * It is journaled and goes into prompts, so it holds no earlier task's text: the deletion of that
 * task, in another thread, would not reach the copy.
 */
export type Channel = {
  /** Best first. */
  teams: TeamOffer[];
  /** The run's repository, if it has one. */
  repo?: string;
  /** Those that a hand-off may name. None once the thread has one, or a person has said `repo=none`. */
  repos: { name: string; description: string }[];
  /** The tool groups and models that a design may use. */
  tools: string[];
  models: string[];
  /** The steps and the outcome of a few similar runs, a line each. */
  pastRuns: string[];
};
