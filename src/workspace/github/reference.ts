import { findGitHubLinks, type GitHubLink, leadsTo } from "../../team/text/github-links.ts";
import type { HostedRepo } from "./target.ts";

const NUMBER = /(?:(?<![\w/])#|\b(?:pr|pull request|issue) +|^\s*(?:review +)?)(\d{1,9})\b/i;

/** What a text names in this repository: its first such link, or else a number. */
export function findReference(
  text: string,
  repo: HostedRepo,
  kinds?: GitHubLink["kind"][],
): { kind?: GitHubLink["kind"]; number: number } | undefined {
  const links = findGitHubLinks(text).filter(({ kind }) => kinds?.includes(kind) ?? true);
  const link = links.find((each) => leadsTo(each, repo));
  if (link) return link;
  if (links[0]) {
    const { hostname, repo: other } = links[0];
    throw new Error(
      `That link leads to ${hostname}/${other}, and this thread reads only ${repo.owner}/${repo.name}. ` +
        "Another repository must be under `repos` in the settings, and open to this channel.",
    );
  }
  const number = NUMBER.exec(text)?.[1];
  return number ? { number: Number(number) } : undefined;
}
