import type { TestResult } from "../test-report.ts";

export interface Results {
  tests: TestResult[];
  /** Why some tests could not be collected or compiled. */
  errors: string[];
  /** The output for a reader, where the runner printed it for a program. */
  output?: string;
}

/** What a finished run left behind. */
export interface Evidence {
  /** The text of the report file, if the runner wrote one. */
  report: string | undefined;
  output: string;
  /** Where it ran, without links. */
  folder: string;
}

export interface Selection {
  /** A file or folder from where the runner starts, beginning with "./". */
  path?: string;
  /** The runner's test files in it. */
  files: string[];
}

export interface Runner {
  name: string;
  /** Files in its language. */
  sources: RegExp;
  testFiles: RegExp;
  /** It starts in the folder that holds this file. */
  manifest?: string;
  /** Recognises it in a command that the operator wrote. */
  invocation: RegExp;
  /** The command as a person would type it. */
  command(selection: Selection): string;
  /**
   * The script that makes a command leave results that `parse` can read, or undefined when it
   * cannot. `extend` adds arguments to the runner's own, where the command allows that.
   */
  instrument(run: {
    command: string;
    /** With package scripts spelled out. */
    expanded: string;
    extend(args: string): string | undefined;
    report: string;
  }): string | undefined;
  /** Undefined when there are no results to read. */
  parse(evidence: Evidence): Results | undefined;
  /** Recognises output that means no test was found, from a runner that calls that a failure. */
  foundNothing?: RegExp;
  /** Where its tests belong. */
  convention: string;
}
