import type { BranchUpdate, Description, UpdateRequest } from "./branch.ts";
import type { FileContent, Json, StoredFile } from "./message.ts";
import type { ToolSpec } from "./model.ts";
import type { Meter } from "./spend.ts";

export interface ToolResult {
  /** What the model reads. */
  text: string;
  /** The same result for code, such as the outcome of each test. */
  data?: Json;
  /** The call did not do its job, and `text` says what to try. */
  failed?: boolean;
  /** The state of the workspace after this call. A restart returns the workspace to the last one logged. */
  checkpoint?: string;
  /** What a test run showed, by its exit code. The closing message repeats the last one. */
  check?: { passed: boolean; summary: string };
  /** The proof of the files as they are, in Markdown, for the closing message and the pull request. */
  evidence?: { text: string };
  /** The words of the commit and the pull request. */
  description?: Description;
  /** The id of a person's message that `text` is a part of. It is erased with that message. */
  quotes?: string | undefined;
  /** The ids of messages outside the thread that `text` repeats. Then `quotes` is an id of its own. */
  copies?: string[];
  /** In place of `checkpoint`, for a call in a fork of the workspace. */
  fork?: { name: string; checkpoint: string };
  /** The tool's `images`, as the thread has stored them for the model. */
  shown?: StoredFile[];
  /** The same for what it gave to `attach`. */
  attached?: StoredFile[];
}

/** What a tool returns. */
export interface ToolOutput extends Omit<ToolResult, "shown" | "attached"> {
  /** Pictures for the model to see beside `text`. Large ones are scaled down. */
  images?: FileContent[];
  /** Files that go out with the role's next post of this turn. */
  attach?: FileContent[];
  /** Markdown for the thread, such as why a file could not be read. It is said once in a run. */
  notice?: string | undefined;
}

export function failure(text: string): ToolResult {
  return { text, failed: true };
}

/** A tool written in JavaScript can return anything, and what is logged must fold. */
export function asText(output: unknown): string {
  return typeof output === "string" ? output : (JSON.stringify(output) ?? "");
}

export interface Tool extends ToolSpec {
  /** Safe to run again when a crash hid its result. Otherwise the model is told "outcome unknown". */
  repeatable?: boolean;
  /** It changes nothing, so such calls that follow each other in one reply run together. */
  readOnly?: boolean;
  /** A person must approve each call. */
  approval?: boolean;
  /** Only an action's code can call it. No model is offered it. */
  internal?: boolean;
  prepare?: Preparation | undefined;
  /** Gives what a model that is offered the tool is told with its prompt. */
  guide?(signal: AbortSignal): Promise<string>;
  /** Checks its own arguments. What it throws goes back to the model as a failed call. */
  run(args: Record<string, unknown>, options: ToolOptions): Promise<string | ToolOutput>;
}

/** Work that comes before a tool's calls and may need people or a model, such as an install. */
export interface Preparation {
  /** What is still to be approved, for the question about the call itself. */
  pending(signal: AbortSignal): Promise<string | undefined>;
  /** Gives what the role should be told beside the call's result, or "". */
  run(preparer: Preparer, signal: AbortSignal): Promise<string>;
}

export interface Preparer {
  role: string;
  approve(text: string): Promise<boolean>;
  /** One metered model call. Gives the arguments with which the model called the tool. */
  consult(question: Consultation): Promise<unknown>;
}

export interface Consultation {
  system: string;
  text: string;
  tool: ToolSpec;
}

export interface ToolOptions {
  signal: AbortSignal;
  /** The run's budget, for a tool that pays for requests of its own. */
  meter?: Meter | undefined;
  people?: People | undefined;
}

/** For a tool that may do something only at a person's wish. */
export interface People {
  /** What they have addressed to the team in this thread. */
  said(): string[];
  /** Puts a question with two buttons. The call starts again once it is answered, so it must be repeatable. */
  approve(text: string): Promise<boolean>;
}

/** The commit of a pull request, and the branch that it is to be merged into. */
export type PullHead = { number: number; commit: string; base: string; isFork: boolean };

/** The part of a LangChain tool that Troupe uses, so that any version of LangChain fits. */
export interface LangChainTool {
  name: string;
  description: string;
  schema: unknown;
  invoke(input: never, config?: { signal?: AbortSignal }): Promise<unknown>;
}

/**
 * Where each group's tools act: on the thread's files, outside this machine, or on the turn itself.
 * But for the last kind, `src/tools/groups/NAME.ts` makes the tools.
 */
const GROUP_KINDS = {
  files: "workspace",
  shell: "workspace",
  test: "workspace",
  browser: "workspace",
  fetch: "outside",
  search: "outside",
  history: "outside",
  ask: "turn",
  delegate: "turn",
  repo: "workspace",
  evidence: "workspace",
  github: "outside",
} as const;

/** The groups that a team file can name, beside `mcp:NAME`. */
export const TOOL_GROUPS = Object.keys(GROUP_KINDS) as (keyof typeof GROUP_KINDS)[];

/** Undefined for anything but the name of a built-in group. */
export function kindOfGroup(entry: unknown): "workspace" | "outside" | "turn" | undefined {
  const name = TOOL_GROUPS.find((each) => each === entry);
  return name && GROUP_KINDS[name];
}

/** A group's tools, or the reason why they are off and how to turn them on. `leftOut` names single ones that are. */
export type ToolGroup = { tools: Tool[]; leftOut?: string } | { off: string };

/** A thread's tools and the workspace that they act on. */
export interface Toolbox {
  group(name: string, signal: AbortSignal): Promise<ToolGroup>;
  /** What roles that use the workspace should know of it, such as a repository's AGENTS.md. */
  briefing(signal: AbortSignal): Promise<string>;
  /** Undefined when the workspace has no such file. */
  readFile(path: string, signal: AbortSignal): Promise<FileContent | undefined>;
  /** The image in a size and format that every provider takes, or why there is none. */
  fitImage?(
    bytes: Uint8Array,
    signal: AbortSignal,
  ): Promise<Omit<FileContent, "name"> | { unread: string }>;
  /** The paths that differ from a checkpoint, or without one from the untouched workspace. */
  changedSince?(checkpoint: string | undefined, signal: AbortSignal): Promise<string[]>;
  /** The paths whose delivery would show a secret. */
  withheld?(signal: AbortSignal): Promise<string[]>;
  /** Merges in what has been pushed since the files were fetched. Undefined when nothing is to come in. */
  takeIn?(request: UpdateRequest, signal: AbortSignal): Promise<BranchUpdate | undefined>;
  /** The files that merges have left in conflict. Undefined when the team has changed nothing. */
  mergedWork?(signal: AbortSignal): Promise<{ unresolved: string[] } | undefined>;
  /** The tools of another worktree, which starts untouched or returns to its last checkpoint. */
  fork?(name: string, checkpoint: string | undefined, pull?: PullHead): Toolbox;
}
