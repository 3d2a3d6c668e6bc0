import { z } from "zod";
import { findGitHubLinks, leadsTo } from "../../team/text/github-links.ts";
import { clip, paragraphs } from "../../team/text/text.ts";
import type { Source } from "../checkout/source.ts";
import { GitHubClient } from "./client.ts";
import { describeWithheld, loginOf, withAccess } from "./discussion.ts";
import { authorSchema, optionalText, readIssueComments } from "./remarks.ts";

export type Issue = { number: number; title: string; report: string };

const BODY_TOKENS = 4000;
const COMMENT_TOKENS = 500;
const MAX_COMMENTS = 10;

const issueSchema = z
  .object({
    title: z.string(),
    body: optionalText,
    user: authorSchema,
    state: optionalText,
    comments: z.number().catch(0),
  })
  .transform(({ user, ...issue }) => ({ ...issue, author: user }));

export function getIssue(
  github: GitHubClient,
  number: number,
): Promise<z.output<typeof issueSchema>> {
  return github.get(issueSchema, `issues/${number}`, "Issues: read");
}

/**
 * The last issue of this repository that the text links to, or undefined when it links to none at
 * all. The request goes to the repository's own API whatever the link says, so the token stays there.
 */
export async function readLinkedIssue(
  text: string,
  source: Source,
  signal: AbortSignal,
): Promise<Issue | undefined> {
  const links = findGitHubLinks(text).filter(({ kind }) => kind === "issue");
  if (links.length === 0) return undefined;
  const github = source.kind === "repo" ? GitHubClient.for(source, signal) : undefined;
  if (!github) {
    throw new Error("Issues are read only for a GitHub repository that is listed under `repos`.");
  }
  const { repo } = github;
  const { number } = links.findLast((link) => leadsTo(link, repo)) ?? {};
  if (number === undefined)
    throw new Error(`Only the issues of ${repo.owner}/${repo.name} are read.`);

  const issue = await getIssue(github, number);
  const remarks = issue.comments > 0 ? await readIssueComments(github, number) : [];
  const discussion = await withAccess(github, remarks);
  const comments = discussion
    .filter(({ isWriter }) => isWriter)
    .map(
      ({ remark }) =>
        `A comment by ${loginOf(remark.author)}: ${clip(remark.body, COMMENT_TOKENS)}`,
    );
  const report = paragraphs(
    issue.title,
    clip(issue.body, BODY_TOKENS),
    ...comments.slice(0, MAX_COMMENTS),
    comments.length > MAX_COMMENTS && "There are more comments, which read_github gives.",
    describeWithheld(discussion.filter(({ isWriter }) => !isWriter)),
  );
  return { number, title: issue.title, report };
}
