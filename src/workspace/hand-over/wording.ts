/** The words that go to the repository with a push. */
import { posix } from "node:path";
import type { PullRequestText } from "../../team/branch.ts";
import { withoutTags } from "../../team/text/redacted.ts";
import { abridged, listOf, paragraphs } from "../../team/text/text.ts";
import type { Snapshot } from "../checkout/snapshot.ts";
import type { Git } from "../git/git.ts";
import { digestsOf, type Page, revise } from "../github/description.ts";
import { inert, issueToClose } from "../github/github-text.ts";
import { hostedRepo } from "../github/target.ts";
import { deliveredTree } from "./hand-over.ts";

const WRITTEN = "written";
const MAX_TITLE_LENGTH = 250;
const NAMED_FILES = 3;
const NOT_COVERED =
  "⚠️ The branch also has commits that came after the team's checks, which do not cover them.";

/** `message` may be empty. The commit leads from `from` to `to`. */
export async function wordCommit(
  git: Git,
  message: string,
  from: string,
  to: string,
): Promise<string> {
  const [subject = "", ...rest] = clean(message).split("\n");
  return paragraphs(await titleOf(git, subject, from, to), rest.join("\n").trim());
}

/** `head` is the branch's newest commit, and `page` what its pull request says, if it has one. */
export async function wordPullRequest(
  now: Snapshot,
  text: PullRequestText,
  head: string,
  page: Page | undefined,
): Promise<Page> {
  const { history, source, start } = now;
  const { git } = history;
  const work = await deliveredTree(git, now.checkpoint);
  const repo = source.kind === "repo" ? hostedRepo(source.settings) : undefined;
  const issue = repo && issueToClose(text.origin ?? "", text.closes, repo);
  const texts = {
    title: await titleOf(git, text.title, start.checkpoint, work),
    summary: paragraphs(clean(text.summary ?? ""), issue !== undefined && `Closes #${issue}`),
    evidence: paragraphs(
      work !== (await deliveredTree(git, head)) && NOT_COVERED,
      clean(text.body),
    ),
  };
  const written = (await history.readNote<string[]>(WRITTEN)) ?? [];
  const revised = revise(page, texts, written);
  // Before the request, whose answer may be lost.
  await history.writeNote(WRITTEN, [...new Set([...written, ...digestsOf(revised, texts)])]);
  return revised;
}

function clean(text: string): string {
  return inert(withoutTags(text)).trim();
}

async function titleOf(git: Git, text: string, from: string, to: string): Promise<string> {
  const given = text.trim() || (await namesOfFiles(git, from, to));
  const line = [...clean(given.replace(/[\s\p{Cc}]+/gu, " "))];
  const shown = line.slice(0, MAX_TITLE_LENGTH).join("");
  return line.length > MAX_TITLE_LENGTH ? `${shown}…` : shown;
}

async function namesOfFiles(git: Git, from: string, to: string): Promise<string> {
  const names = new Set((await git.changedPaths(from, to)).map((path) => posix.basename(path)));
  return `Update ${listOf(abridged([...names], NAMED_FILES)) || "the branch"}`;
}
