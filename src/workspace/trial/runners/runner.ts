import { quote } from "../../sandbox/shell-words.ts";
import type { TestResult } from "./test-report.ts";

/** A file or package whose tests did not load, compile or run to their end. */
export interface LoadError {
  where: string;
  message: string;
}

export interface Results {
  tests: TestResult[];
  errors: LoadError[];
  /** The output for a reader, where the runner printed it for a program. */
  output?: string;
}

/** What a finished run left behind. */
export interface Evidence {
  /** The texts of the files in the run's folder whose names begin with the runner's `report`. */
  reports: string[];
  output: string;
  /** Where it ran, without links. */
  folder: string;
}

export interface RunnerRequest {
  /** A new folder for this run's reports and helper programs. */
  scratch: string;
  /** Where the command starts. */
  folder: string;
  /** The only test files to run, from `folder`. Empty for all. */
  files: string[];
  /** The command, with the scripts that it calls spelled out. */
  expanded: string;
}

export interface Runner {
  name: string;
  /** Files in its language. */
  sources: RegExp;
  /** It starts in the folder that holds this file. */
  manifest?: string;
  /** Recognises it in a command. */
  invocation: RegExp;
  /** The command for a project that has none. `files` are all its test files. */
  command(files: string[]): string;
  /**
   * Shell lines that make it report each test and go on after a failure. They work through the
   * environment, so they reach it behind any package script, Makefile or coverage tool.
   */
  instrument(run: RunnerRequest): string[];
  /** Files are best named in its own step of the command, where there is one. */
  takesFiles?: boolean;
  /** How the names of its report files begin. */
  report?: string;
  /** Undefined when it did not run. */
  parse(evidence: Evidence): Results | undefined;
  /** A shell line with which another run may reach the tests that these errors kept from running. */
  getPast?(results: Results): string;
  /** Recognises output that means no test was found, from a runner that calls that a failure. */
  foundNothing?: RegExp;
  /** Where its tests belong. */
  convention: string;
}

export function writeLine(path: string, text: string): string {
  return `printf %s ${quote(text)} >${quote(path)}`;
}

export function appendLine(variable: string, words: string): string {
  return `export ${variable}="$${variable} "${quote(words)}`;
}

/**
 * Stands in for `PROGRAM test`, without the arguments that match `dropped` and with `added`.
 * Tests that start the program themselves get the real one.
 */
export function wrapperLines(
  scratch: string,
  { program, dropped, added }: { program: string; dropped: string; added: string[] },
): string[] {
  const folder = `${scratch}/${program}`;
  const script = `#!/bin/sh
if [ "$1" = test ] && [ -z "$TROUPE_IN_TESTS" ]; then
  shift
  for word do shift; case $word in ${dropped}) ;; *) set -- "$@" "$word" ;; esac; done
  set -- test ${added.map(quote).join(" ")} "$@"
  export TROUPE_IN_TESTS=1
fi
exec "$TROUPE_REAL_${program}" "$@"
`;
  return [
    `if TROUPE_REAL_${program}=$(command -v ${program}); then`,
    `mkdir ${quote(folder)}`,
    writeLine(`${folder}/${program}`, script),
    `chmod +x ${quote(`${folder}/${program}`)}`,
    `export TROUPE_REAL_${program} PATH=${quote(folder)}:"$PATH"`,
    "fi",
  ];
}
