/** How to start one command. The program runs the script that it is given on standard input. */
export interface Launch {
  argv: string[];
  /** For that program, not for the command. */
  env: Record<string, string | undefined>;
  /** Runs inside the sandbox, before the startup script. */
  prelude?: string;
  /** A container is no child of ours: its engine caps its memory, and this script removes it. */
  removeContainer?: string;
}

/** One way of confining commands. */
export interface Backend {
  /** The toolchains' PATH and variables. A container brings its own. */
  toolchains?: { path: string[]; env: Record<string, string> };
  /** Adds to a command's output what it cannot know of its confinement. */
  explain?: ((output: string) => string) | undefined;
  launch(workspace: string, network: boolean, readOnly?: string[]): Promise<Launch>;
}
