export interface SandboxCommand {
  /** Run by the shell. */
  script: string;
  /** The one folder that the command can change. */
  workspace: string;
  /** More folders that it can read, even among the hidden ones. Real paths. */
  read?: string[];
  /** Inside the workspace, which is the default. */
  cwd?: string;
  /** Added to a minimal environment: nothing else of ours is passed on. */
  env?: Record<string, string>;
  /** `registries` is for installing dependencies. The default is no network. */
  network?: "registries";
  timeoutMs?: number;
  signal: AbortSignal;
}

export interface CommandResult {
  /** Null when a limit ended it. */
  exitCode: number | null;
  /** Standard output and error together, up to the output cap. */
  output: string;
  /** The limit that it ran into. */
  limit?: "time" | "memory" | "output" | "disk";
  /** At the disk limit, every file that it made or changed is removed. These, the largest first. */
  removed?: string[];
}

/**
 * The workspace's folder for what is not the team's work: the commands' home, their installed
 * dependencies and their logs. It is never committed or delivered.
 */
export const SCRATCH_FOLDER = ".troupe-scratch";

export interface Sandbox {
  /** An abort ends the whole process tree, then rejects with the signal's reason. A full disk rejects too. */
  run(command: SandboxCommand): Promise<CommandResult>;
}

/** Where commands find them. */
export interface BrowserPrograms {
  chromium: string;
  node: string;
}

export type BrowserOffer = BrowserPrograms | { off: string };

/** A sandbox, or why there is none and the one command that installs it. */
export type SandboxOffer = { sandbox: Sandbox; browser?: BrowserOffer } | { off: string };
