import { z } from "zod";
import { paragraphs } from "../../team/text/text.ts";
import { failure, type Tool, type ToolOptions, type ToolOutput } from "../../team/tool.ts";
import { describeError } from "../../team/util/errors.ts";
import type { GitHubClient } from "../../workspace/github/client.ts";
import { postReview, reviewSchema } from "../../workspace/github/post-review.ts";
import { PullRequests } from "../../workspace/github/pull-requests.ts";
import { findReference } from "../../workspace/github/reference.ts";
import { defineTool } from "../shared/define-tool.ts";
import { pageOf } from "./pages.ts";
import { diffPages, discussionPages } from "./views.ts";

/** Only an action's code calls these, so no model can write to GitHub. */
export function reviewTools(connect: (signal: AbortSignal) => GitHubClient): Tool[] {
  /** A failure's text is for people. */
  const reporting =
    <Args>(work: (github: GitHubClient, args: Args, options: ToolOptions) => Promise<ToolOutput>) =>
    (args: Args, options: ToolOptions): Promise<ToolOutput> =>
      work(connect(options.signal), args, options).catch((error: unknown) => {
        options.signal.throwIfAborted();
        return failure(describeError(error));
      });

  const find = defineTool({
    name: "find_pull_request",
    description:
      "Reads the first pull request that the texts name, or else the one with this number.",
    schema: z.object({ texts: z.array(z.string()), number: z.number().optional() }),
    run: reporting(async (github, args, { people }) => {
      const named = (text: string) => findReference(text, github.repo, ["pull"])?.number;
      const number = named(args.texts.find(named) ?? "") ?? args.number;
      if (number === undefined) return failure("Give me the pull request's link or number.");
      const pull = await new PullRequests(github).get(number);
      const discussion = await discussionPages(github, { number, pull }, people);
      const diff = await diffPages(github, number);
      const { url, head: commit, base, isFork } = pull;
      return {
        text: paragraphs(pageOf(discussion), pageOf(diff)),
        data: { number, url, commit, base, isFork, diffPages: diff.length },
      };
    }),
  });
  const post = defineTool({
    name: "post_review",
    description: "Posts a review that only comments, once.",
    schema: reviewSchema,
    run: reporting(async (github, review) => {
      const url = await postReview(github, review);
      return { text: url, notice: `The review is on GitHub: ${url}` };
    }),
  });
  return [find, post].map((tool) => ({ ...tool, repeatable: true, internal: true }));
}
