import { defineAction, FINISH } from "../library/index.ts";
import { APPROVE, CHECK, forGitHub, lastReview, POST, tally } from "./findings.ts";

export const approve = defineAction({
  name: APPROVE,
  prompt:
    "Post these findings on GitHub? They go as comments, and approve nothing there. To keep them here, `finish`.",
});

export const post = defineAction({
  name: POST,
  description: "Posts the findings that a person has approved.",
  tools: ["github"],
  async run(context) {
    const review = lastReview(context);
    const verdict = context.memory.byCause(APPROVE).findLast(({ person }) => person);
    if (!review || verdict?.verdict !== "approved" || verdict.seq < review.seq) {
      return { text: "", next: context.whoDoes(CHECK) };
    }
    const { pull, findings } = review;
    if (findings.length === 0) return { text: "There is nothing to post.", next: FINISH };
    const { text, failed } = await context.tool("post_review", {
      number: pull.number,
      commit: pull.commit,
      text: `Troupe reviewed ${pull.commit.slice(0, 7)}: ${tally(findings)}.`,
      comments: findings.map((finding) => {
        const { path, line } = finding;
        return { path, ...(line && { line }), text: forGitHub(finding) };
      }),
    });
    // The tool gives the link, so that the findings stay the result, and questions go to their author.
    if (!failed) return { text: "", next: FINISH };
    return {
      text: `The review could not be posted. ${text} Approve it again to retry.`,
      next: context.whoDoes(APPROVE),
    };
  },
});
