import { createHash } from "node:crypto";
import { z } from "zod";
import { Unavailable } from "../../team/outage.ts";
import { withoutTags } from "../../team/text/redacted.ts";
import { paragraphs } from "../../team/text/text.ts";
import { type GitHubClient, GitHubRefusal } from "./client.ts";
import { readChangedFiles, showsLine } from "./diff.ts";
import { PullRequests } from "./pull-requests.ts";
import { readReviews } from "./remarks.ts";

export const reviewSchema = z.object({
  number: z.number(),
  /** The commit that was reviewed, whose lines the comments count. */
  commit: z.string(),
  text: z.string(),
  comments: z.array(z.object({ path: z.string(), line: z.number().optional(), text: z.string() })),
});

type Review = z.output<typeof reviewSchema>;
type Comment = Review["comments"][number];

const CODE_OR_MENTION = /(`+)[\s\S]*?\1|(?<![\w/])@(?=\w)/g;

/** What a model wrote must notify nobody. */
function forGitHub(text: string): string {
  return withoutTags(text).replace(CODE_OR_MENTION, (found, code) => (code ? found : "@\u200b"));
}

/**
 * Posts one review that only comments, and gives its address. It is safe to repeat: the review
 * carries a mark, which is looked for first. A comment that cannot be inline goes in its body.
 */
export async function postReview(github: GitHubClient, review: Review): Promise<string> {
  const { number, commit, comments } = review;
  const hash = createHash("sha256").update(JSON.stringify(review)).digest("hex").slice(0, 24);
  const mark = `<!-- troupe-review ${hash} -->`;
  const find = async (): Promise<string | undefined> =>
    (await readReviews(github, number)).find(({ body }) => body.includes(mark))?.url;
  const send = async (inline: Comment[]): Promise<string> => {
    const others = comments
      .filter((comment) => !inline.includes(comment))
      .map(({ path, line, text }) => `---\n\n\`${path}${line ? `:${line}` : ""}\`\n\n${text}`);
    const request = {
      event: "COMMENT",
      commit_id: commit,
      body: paragraphs(...[review.text, ...others].map(forGitHub), mark),
      comments: inline.map(({ path, line, text }) => ({
        path,
        line,
        side: "RIGHT",
        body: forGitHub(text),
      })),
    };
    const answer = z.object({ html_url: z.string() });
    const path = `pulls/${number}/reviews`;
    try {
      return (await github.write(answer, "POST", path, "Pull requests: write", request)).html_url;
    } catch (error) {
      const isMisplaced = error instanceof GitHubRefusal && error.status === 422;
      if (isMisplaced && inline.length > 0) return send([]);
      const url = error instanceof Unavailable && (await find());
      if (!url) throw error;
      return url;
    }
  };

  const posted = await find();
  if (posted) return posted;
  // GitHub lists the files of the newest commit only, so after a push it has to judge the lines itself.
  const hasMoved = (await new PullRequests(github).get(number)).head !== commit;
  const files = await readChangedFiles(github, number);
  return send(
    comments.filter(({ path, line }) =>
      line && hasMoved
        ? files.some(({ filename }) => filename === path)
        : showsLine(files, path, line ?? 0),
    ),
  );
}
