/** The data of `describe_patch`. Paths are from the working folder. */
export type Patch = {
  checkpoint: string;
  /** The code first, then the tests. A long one is clipped. */
  diff: string;
  code: string[];
  tests: string[];
  added: number;
  removed: number;
  /** The same for patches whose code differs only in comments and spacing. */
  fingerprint: string;
  /** The reproduction's files, which are no part of it. */
  reproduction: string[];
  /** There is a sandbox to try it in. */
  canRun: boolean;
};

/** The data of `run_reproduction`. */
export type ScriptRun = {
  /** Null when a limit ended it. */
  exitCode: number | null;
  output: string;
};

export type Counts = { passed: number; failed: number };
