import { z } from "zod";
import { type GitHubClient, ifRefused } from "./client.ts";

export interface Author {
  login: string;
  isBot: boolean;
}

/** What someone wrote on an issue or a pull request. Each kind has ids of its own. */
export interface Remark {
  kind: "comment" | "review" | "inline";
  id: number;
  /** Undefined for a deleted account. */
  author: Author | undefined;
  body: string;
  url: string;
  /** When it was posted, in ISO 8601. */
  at: string;
  /** Of a review: `APPROVED`, `CHANGES_REQUESTED`, `COMMENTED` or `DISMISSED`. */
  verdict?: string;
  /** Of an inline comment. `thread` is the id of the first comment at that place. */
  place?: { path: string; line: number | undefined; hunk: string; thread: number };
}

export const optionalText = z
  .string()
  .nullish()
  .transform((text) => text ?? "");

export const authorSchema = z
  .object({ login: z.string(), type: z.string().optional() })
  .nullish()
  .transform((user): Author | undefined =>
    user
      ? { login: user.login, isBot: user.type === "Bot" || user.login.endsWith("[bot]") }
      : undefined,
  );

const remarkSchema = z.object({
  id: z.number(),
  user: authorSchema,
  body: optionalText,
  html_url: optionalText,
  created_at: optionalText,
  submitted_at: optionalText,
  state: z.string().optional(),
  path: z.string().optional(),
  line: z.number().nullish(),
  original_line: z.number().nullish(),
  diff_hunk: optionalText,
  in_reply_to_id: z.number().nullish(),
});

function remarkOf(kind: Remark["kind"]): z.ZodType<Remark> {
  return remarkSchema.transform(({ id, user, body, path, ...raw }) => ({
    kind,
    id,
    author: user,
    body,
    url: raw.html_url,
    at: raw.submitted_at || raw.created_at,
    ...(raw.state && { verdict: raw.state }),
    ...(path && {
      place: {
        path,
        line: raw.line ?? raw.original_line ?? undefined,
        hunk: raw.diff_hunk,
        thread: raw.in_reply_to_id ?? id,
      },
    }),
  }));
}

const [COMMENT, REVIEW, INLINE] = [remarkOf("comment"), remarkOf("review"), remarkOf("inline")];

export function readIssueComments(github: GitHubClient, number: number): Promise<Remark[]> {
  return github.list(COMMENT, `issues/${number}/comments`, "Issues: read");
}

/** A review that its author has not sent yet is left out. */
export async function readReviews(github: GitHubClient, number: number): Promise<Remark[]> {
  const reviews = await github.list(REVIEW, `pulls/${number}/reviews`, "Pull requests: read");
  return reviews.filter(({ verdict }) => verdict !== "PENDING");
}

/** A pull request's reviews, inline comments and plain comments, oldest first. */
export async function readRemarks(github: GitHubClient, number: number): Promise<Remark[]> {
  const remarks = [
    ...(await readReviews(github, number)),
    ...(await github.list(INLINE, `pulls/${number}/comments`, "Pull requests: read")),
    ...(await readIssueComments(github, number)),
  ];
  return remarks.sort((a, b) => Date.parse(a.at) - Date.parse(b.at) || 0);
}

/** Whether it is a person with write access. A remark's `author_association` does not tell this. */
export async function mayWrite(github: GitHubClient, author: Author | undefined): Promise<boolean> {
  if (!author || author.isBot) return false;
  const path = `collaborators/${encodeURIComponent(author.login)}/permission`;
  const answer = await github
    .get(z.object({ permission: z.string() }), path, "Metadata: read")
    .catch(ifRefused(404));
  return answer?.permission === "admin" || answer?.permission === "write";
}

/** Posts in the inline thread that began with the comment `thread`, or else under the pull request. */
export function postComment(
  github: GitHubClient,
  number: number,
  body: string,
  thread?: number,
): Promise<Remark> {
  const [schema, path] =
    thread === undefined
      ? [COMMENT, `issues/${number}/comments`]
      : [INLINE, `pulls/${number}/comments/${thread}/replies`];
  return github.write(schema, "POST", path, "Pull requests: write", { body });
}
