import { stripVTControlCharacters } from "node:util";
import { NO_LOG } from "../../team/log/pull-request.ts";
import { clip, paragraphs } from "../../team/text/text.ts";
import type { Check } from "./checks.ts";
import { type GitHubClient, GitHubRefusal } from "./client.ts";

const MAX_LOG_BYTES = 16_000_000;
const TIMESTAMP = /^\d{4}-\d\d-\d\dT[\d:.]+Z ?/gm;
const FAILURE =
  /\b(FAIL(ED|URE)?|ERROR|\w*Error|error(?=[:[ ])|Traceback|panic(ked)?|not ok)\b|[✗✖×●]/;
const LINES_AROUND = { before: 3, after: 12 };
const MAX_LINE_LENGTH = 500;

/** A job's log as plain lines, or its last 16 MB. */
export async function readLog(github: GitHubClient, job: number): Promise<string> {
  const log = await github.download(`actions/jobs/${job}/logs`, "Actions: read", MAX_LOG_BYTES);
  return stripVTControlCharacters(log.replace(TIMESTAMP, "")).replaceAll("\r\n", "\n");
}

/** Why a check failed: what it says, and the failing part of its log or why that cannot be had. */
export async function readFailure(
  github: GitHubClient,
  check: Check,
  tokens = 3000,
): Promise<string> {
  const summary = clip(check.summary, tokens / 3);
  if (check.job === undefined) return paragraphs(summary, `${NO_LOG} It is not on GitHub.`);
  try {
    return paragraphs(summary, failingPart(await readLog(github, check.job), tokens));
  } catch (error) {
    if (!(error instanceof GitHubRefusal)) throw error;
    return paragraphs(summary, `${NO_LOG} ${error.message}`);
  }
}

/**
 * The step that failed, without the set-up before it and the clean-up after it. Of a long step it
 * keeps the command, the end, and the lines around the first that look like failures.
 */
export function failingPart(log: string, tokens: number): string {
  const all = log.trimEnd().split("\n");
  const isError = (line: string) => line.startsWith("##[error]");
  const firstError = all.findIndex(isError);
  const upToError = firstError === -1 ? [] : all.slice(0, firstError);
  const start = Math.max(
    0,
    upToError.findLastIndex((line) => line.startsWith("##[group]Run ")),
  );
  const lines = all
    .slice(start, all.findLastIndex(isError) + 1 || all.length)
    .map((line) => line.slice(0, MAX_LINE_LENGTH).toWellFormed());

  const kept = new Set<number>();
  const size = tokens * 3;
  let room = size;
  const keep = (index: number) => {
    const line = lines[index];
    if (line === undefined || kept.has(index)) return;
    kept.add(index);
    room -= line.length + 1;
  };
  let tail = lines.length - 1;
  keep(0);
  while (tail > 0 && room > size * 0.6) keep(tail--);
  for (let index = 0; index < tail && room > 0; index++) {
    if (!FAILURE.test(lines[index] ?? "")) continue;
    const last = index + LINES_AROUND.after;
    for (let near = index - LINES_AROUND.before; near <= last && room > 0; near++) keep(near);
  }
  while (tail > 0 && room > 0) keep(tail--);
  return [...kept]
    .sort((a, b) => a - b)
    .map((index) => (index === 0 || kept.has(index - 1) ? lines[index] : `[…]\n${lines[index]}`))
    .join("\n");
}
