/** The data of `run_trial`: what was seen before a change and after it. */
export type Trial = {
  reproduction?: { command: string; before: ScriptRun; after: ScriptRun };
  /** Absent when the reproduction still fails, unless that may be for want of a package. */
  tests?: TestComparison;
  /** What a follow-up adds: the reproduction on the work before it, and the tests that fail there. */
  followUp?: { before?: ScriptRun; regressionTests: string[] };
};

export type Failure = { name: string; message: string };

export type TestComparison = {
  /** Empty when no tests were found. */
  command: string;
  /** False when only the command's exit code is known. The command then counts as one test. */
  perTest: boolean;
  /** Empty when the whole suite ran. Otherwise it did not fit the time limit, and only these ran. */
  files: string[];
  before: Counts;
  /** With the whole patch, its own tests included. */
  after: Counts;
  /** What fails with the patch, twice, and did not without it. */
  failures: Failure[];
  /** How many fail without the patch too, and the first of them. */
  alreadyFailing: number;
  oldFailures: Failure[];
  /** What failed once with the patch, and passed when it was run again. */
  flaky: string[];
  /** The patch's own tests that pass with its code and not without. */
  regressionTests: string[];
  /** The existing tests and fixtures that the patch changes. */
  changedTests: string[];
  /** How it deletes, skips or weakens tests. Each follows the word "it". */
  weakenings: string[];
  /** Why the run proves less than it should. */
  gaps: string[];
  /** What is wrong with the environment, even after it was set up again. */
  brokenEnvironment?: string;
};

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
  /** The files in which a merge's conflict still shows, if any does. */
  unresolved?: string[];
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
