import { REPRODUCTION_NAME } from "../files/reserved-names.ts";
import type { ScriptRun } from "./trial.ts";

const CANNOT_START = [126, 127];
const GIST_LINES = 4;

const NOTHING_RAN =
  /can't open file|no tests ran|file or directory not found|No test files found|No test suite found|^Could not find '|No tests were executed|ERR_UNKNOWN_FILE_EXTENSION|^\S*python[\d.]*: No module named/m;
/** What Go, cargo, Java and Maven say when they give up before any of the project's code has run. */
const TOOL_REFUSES = [
  /^go: (cannot (run|find)|go\.mod file not found)|^no Go files in |^stat \S+\.go: |no required module provides|missing go\.sum entry/m,
  /^error: (no \w+ target named|could not find `Cargo\.toml`|failed to (get|download|parse manifest)|no matching package)/m,
  /^Error: Could not find or load main class|^error: (file not found|can't find (main|class))/m,
  /^\[ERROR\].*(could not be resolved|Could not resolve dependencies|in offline mode|Unable to generate classpath|No tests matching pattern|there is no POM)/m,
];
const DOES_NOT_COMPILE =
  /\[(build|setup) failed\]|^\S*troupe_?repro\S*\.go:\d+:\d+: |^error: (could not compile|aborting due to)|COMPILATION ERROR|\.java:\d+: error|troupe_?repro\S*(\(\d+,\d+\): error TS|:\d+:\d+: ERROR)/im;
/** Node prints the file, the line and a caret above an error in parsing or linking. */
const NODE_SYNTAX = /troupe_?repro\S*:\d+\n(.*\n){1,4}SyntaxError/i;
const MISSING_MODULE =
  /(?:No module named|Cannot find (?:module|package)|Failed to resolve import) ['"]([^'"]+)/;

const EXCEPTION = /^(?:E +| *)((?:\w+\.)*\w*(?:Error|Exception))\b(?: \[\w+\])?(?::|$)/;
const SCRIPT_ERRORS = /^(Syntax|Indentation|Tab|Import|ModuleNotFound|Name|Reference)Error$/;
const PYTHON_FRAME = /File "[^<"][^"]*", line \d+|^\S+\.py:\d+:/;
const NODE_FRAME = /^\s+(at|❯) /;
/** Go and Rust give the cause first, and then stacks and totals. */
const CAUSE = /^panic: |^thread .* panicked at |^\s+\S+_test\.go:\d+: /;
const AFTER_CAUSE =
  /^(goroutine \d|FAIL\b|--- FAIL|exit status|note: run with|stack backtrace|failures:|\[ERROR\] (Errors|Failures):)/;

/**
 * Why a run on the untouched repository does not show the bug, or undefined when it does.
 * `report` is needed because a missing module can be the very bug that was reported.
 */
export function whyNoProof({ exitCode, output }: ScriptRun, report: string): string | undefined {
  if (exitCode === 0) return "it succeeds on the untouched repository, where it must fail";
  if (exitCode === null) return "it was stopped at a limit before it could fail by itself";
  const isRefused = [NOTHING_RAN, ...TOOL_REFUSES].some((pattern) => pattern.test(output));
  if (CANNOT_START.includes(exitCode) || isRefused) return "it never started";
  if (DOES_NOT_COMPILE.test(output)) return "it does not compile";
  const { name, place } = lastException(output);
  const isScriptError = SCRIPT_ERRORS.test(name) && REPRODUCTION_NAME.test(place);
  if (isScriptError || NODE_SYNTAX.test(output))
    return "it fails on its own syntax, names or imports";
  const missing = name.includes("Assertion") ? undefined : MISSING_MODULE.exec(output)?.[1];
  const isReported = missing && MISSING_MODULE.exec(report)?.[1] === missing;
  return missing && !isReported ? `it fails only because \`${missing}\` is not found` : undefined;
}

/** Python prints the innermost frame above the exception, and Node below it. */
function lastException(output: string): { name: string; place: string } {
  const lines = output.split("\n");
  const at = lines.findLastIndex((line) => EXCEPTION.test(line));
  const [above, below] = [lines.slice(0, Math.max(0, at)), lines.slice(at + 1)];
  const place =
    below.find((line) => NODE_FRAME.test(line) || PYTHON_FRAME.test(line)) ??
    above.findLast((line) => PYTHON_FRAME.test(line));
  return { name: EXCEPTION.exec(lines[at] ?? "")?.[1] ?? "", place: place ?? "" };
}

/** How a script failed, in one line. */
export function causeOf(output: string): string {
  const gist = gistOf(output);
  return gist.split("\n").findLast((line) => EXCEPTION.test(line)) ?? gist;
}

/** The few lines that say how a script failed. */
export function gistOf(output: string): string {
  const isNoise = (line: string): boolean =>
    !line.trim() || /^\s+at |^Node\.js v|^\s*[~^]+\s*$/.test(line);
  const lines = output.split("\n").filter((line) => !isNoise(line));
  const start = startOfGist(lines);
  const shown = lines.slice(start, start + GIST_LINES);
  const end = shown.findIndex((line, index) => index > 0 && AFTER_CAUSE.test(line));
  return shown
    .slice(0, end === -1 ? undefined : end)
    .map((line) => line.slice(0, 200).toWellFormed())
    .join("\n");
}

function startOfGist(lines: string[]): number {
  const last = Math.max(0, lines.length - GIST_LINES);
  const frame = lines.findLastIndex((line) => PYTHON_FRAME.test(line));
  if (frame !== -1) return Math.max(frame, last);
  const cause = lines.findIndex((line) => CAUSE.test(line));
  const exception = lines.findLastIndex((line) => EXCEPTION.test(line));
  return [cause, exception].find((index) => index !== -1) ?? last;
}
