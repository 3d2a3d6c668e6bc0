/** The pages that roles read of GitHub. Whatever people or programs wrote there is quoted. */
import { quoteOutside } from "../../team/text/quote-outside.ts";
import { listOf } from "../../team/text/text.ts";
import type { People } from "../../team/tool.ts";
import { type Check, readCi } from "../../workspace/github/checks.ts";
import type { GitHubClient } from "../../workspace/github/client.ts";
import { numberedDiff, readChangedFiles } from "../../workspace/github/diff.ts";
import {
  describeWithheld,
  quoteOpening,
  quoteRemark,
  withAccess,
} from "../../workspace/github/discussion.ts";
import { getIssue } from "../../workspace/github/issues.ts";
import { readFailure } from "../../workspace/github/logs.ts";
import type { PullRequest } from "../../workspace/github/pull-requests.ts";
import { readIssueComments, readRemarks } from "../../workspace/github/remarks.ts";
import { readable } from "./outsiders.ts";
import { paginate, paginateLines } from "./pages.ts";

/** A matrix of jobs often fails alike, and each log is a download. */
const MOST_FAILURES = 3;

export async function discussionPages(
  github: GitHubClient,
  { number, pull, wanted }: { number: number; pull: PullRequest | undefined; wanted?: string },
  people: People | undefined,
): Promise<string[]> {
  const subject = `${pull ? "pull request" : "issue"} #${number}`;
  const opening = pull ?? (await getIssue(github, number));
  const remarks = await (pull ? readRemarks : readIssueComments)(github, number);
  const discussion = await withAccess(github, remarks);
  const shown = await readable(discussion, { subject, wanted }, people);
  const withheld = describeWithheld(discussion.filter((each) => !shown.includes(each)));
  const pieces = [
    `The ${subject} is ${"state" in opening ? opening.state : standingOf(opening)}.`,
    await quoteOpening(github, subject, opening),
    withheld,
    ...shown.map(quoteRemark),
  ];
  return paginate(pieces.filter(Boolean), "\n\n");
}

function standingOf({ merged, open, mergeable, isFork, base, head }: PullRequest): string {
  const state = merged ? "merged" : open ? "open" : "closed";
  const conflict = mergeable === false ? ", with which it conflicts" : "";
  return `${state}, at commit ${head}${isFork ? " of a fork" : ""}. Its base is ${base}${conflict}`;
}

export async function diffPages(github: GitHubClient, number: number): Promise<string[]> {
  const source = `the diff of pull request #${number}, where a number is the line's in the new file`;
  const diff = numberedDiff(await readChangedFiles(github, number));
  return paginateLines(diff).map((page) => quoteOutside(source, page));
}

export async function ciPages(github: GitHubClient, commit: string): Promise<string[]> {
  const { state, checks, lacks } = await readCi(github, commit);
  const missing = lacks.map((name) => `"${name}"`);
  const caveat = missing[0] ? ` Checks may be missing, as the token lacks ${listOf(missing)}.` : "";
  return checkPages(github, `CI on commit ${commit}: ${state}.${caveat}`, checks);
}

export async function checkPages(
  github: GitHubClient,
  heading: string,
  checks: Check[],
): Promise<string[]> {
  const list = checks.map(({ name, state, url }) => `${state}: ${name} ${url}`).join("\n");
  const pieces = list ? [heading, quoteOutside("the list of checks", list)] : [heading];
  const failed = checks.filter(({ state }) => state === "failed");
  for (const check of failed.slice(0, MOST_FAILURES)) {
    pieces.push(quoteOutside(`the failed check ${check.name}`, await readFailure(github, check)));
  }
  if (failed.length > MOST_FAILURES) pieces.push("For another failure, give that check's link.");
  return paginate(pieces, "\n\n");
}
