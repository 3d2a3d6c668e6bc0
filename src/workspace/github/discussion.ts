/** What people wrote on an issue or a pull request, as a role reads it. */
import { quoteOutside } from "../../team/text/quote-outside.ts";
import { abridged, clip, listOf, paragraphs, plural } from "../../team/text/text.ts";
import { type GitHubClient, ifRefused } from "./client.ts";
import { type Author, mayWrite, type Remark } from "./remarks.ts";

const BODY_TOKENS = 6000;
const MOST_NAMED = 10;

export type Discussion = { remark: Remark; isWriter: boolean }[];

export function loginOf(author: Author | undefined): string {
  return author?.login ?? "ghost";
}

/** Where the token may not ask, nobody is taken to have write access. */
async function isKnownWriter(github: GitHubClient, author: Author | undefined): Promise<boolean> {
  return (await mayWrite(github, author).catch(ifRefused(401, 403))) ?? false;
}

/** Leaves out the empty reviews in which GitHub wraps inline comments. */
export async function withAccess(github: GitHubClient, remarks: Remark[]): Promise<Discussion> {
  const writers = new Map<string, boolean>();
  const discussion: Discussion = [];
  for (const remark of remarks.filter(({ body, verdict }) => body || verdict !== "COMMENTED")) {
    const login = loginOf(remark.author);
    const isWriter = writers.get(login) ?? (await isKnownWriter(github, remark.author));
    writers.set(login, isWriter);
    discussion.push({ remark, isWriter });
  }
  return discussion;
}

function byline(author: Author | undefined, isWriter: boolean): string {
  return `${loginOf(author)} (${isWriter ? "has write access" : "an outsider, with no write access"})`;
}

export async function quoteOpening(
  github: GitHubClient,
  name: string,
  { title, body, author }: { title: string; body: string; author: Author | undefined },
): Promise<string> {
  const source = `${name} on GitHub, by ${byline(author, await isKnownWriter(github, author))}`;
  return quoteOutside(source, paragraphs(title, clip(body, BODY_TOKENS)));
}

export function quoteRemark({ remark, isWriter }: Discussion[number]): string {
  const { author, body, verdict, place } = remark;
  const where = place && `On ${place.path}${place.line ? `:${place.line}` : ""}:`;
  const source = `a ${verdict ? `review (${verdict})` : "comment"} on GitHub by ${byline(author, isWriter)}`;
  return quoteOutside(source, paragraphs(where, clip(body, BODY_TOKENS)));
}

/** Names the authors, and nothing that they wrote. */
export function describeWithheld(withheld: Discussion): string {
  if (withheld.length === 0) return "";
  const logins = new Set(withheld.map(({ remark }) => `\`${loginOf(remark.author)}\``));
  return (
    `Left out: ${plural(withheld.length, "comment")} by ${listOf(abridged([...logins], MOST_NAMED))}, ` +
    "not known to have write access. These are read only when someone in the thread asks."
  );
}
