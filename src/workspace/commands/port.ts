/** What commands need to know of a thread's workspace. */
export interface Workspace {
  /** The folder that the sandbox exposes. The checkpoints lie outside it. */
  readonly root: string;
  /** Where work happens: the root, or the part of a monorepo. */
  readonly cwd: string;
  readonly tree: { tracked(): Promise<string[]> };
  /** From the repository's settings. */
  readonly commands: {
    test?: string;
    /** The test command that set-up worked out. */
    foundTest?: string | undefined;
    lint?: string;
    env: Record<string, string>;
    timeoutMs?: number;
  };
  /**
   * Runs `work` under the workspace's lock, then records and stores what it changed.
   * When `work` throws, the files return to the checkpoint before it. Files that are too large to
   * keep are undone, and `undone` says so. If no other change is left, it rejects with TooLarge instead.
   */
  change<T>(
    description: string,
    work: () => Promise<T>,
  ): Promise<{ value: T; checkpoint: string; changed: string[]; undone?: string }>;
}
