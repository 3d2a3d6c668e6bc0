import { REQUEST } from "../library/helpers.ts";
import {
  defineAction,
  defineRole,
  defineTeam,
  FINISH,
  USER_REQUIREMENT,
} from "../library/index.ts";
import { check } from "./check.ts";
import { APPROVE } from "./findings.ts";
import { approve, post } from "./post.ts";

/** The checker asks the reviewers within its own turn. They take one only when a person names them. */
const answer = defineAction({
  name: "AnswerAsReviewer",
  description: "Answers a person's question about the pull request.",
  prompt: `Answer briefly. The workspace holds the base branch, and read_github gives the pull request. ${REQUEST}`,
  tools: ["repo"],
  offer: ["read_file", "search_files"],
  run: async (context) => ({
    text: await context.ask(),
    next: context.whoDoes(check.name) ?? FINISH,
  }),
});

const reviewers = [
  {
    name: "Logan",
    profile: "Logic reviewer",
    avatar: ":brain:",
    goal: "Find where the change gives a wrong result: edge cases, error paths, ordering and races, and claims in its description that the code does not keep.",
  },
  {
    name: "Sasha",
    profile: "Security reviewer",
    avatar: ":lock:",
    goal: "Find where the change lets someone do harm or loses data: injection, missing checks of access, leaked secrets, unsafe dependencies, and work with no bound.",
  },
  {
    name: "Cora",
    profile: "Compatibility reviewer",
    avatar: ":link:",
    goal: "Find what the change breaks elsewhere: callers, stored data, settings and documented behaviour, the repository's own rules, and tests that were weakened or cannot fail.",
  },
].map((reviewer) => defineRole({ ...reviewer, actions: [answer] }));

const checker = defineRole({
  name: "Checker",
  goal: "Report only the faults that are real, and prove them by running the code. When you only answer a question, the workspace holds the base branch, and read_github gives the pull request.",
  avatar: ":test_tube:",
  watch: [USER_REQUIREMENT, `${APPROVE}.rejected`],
  actions: [check],
});

const approver = defineRole({ name: "Approver", human: true, actions: [approve] });

const publisher = defineRole({
  name: "Publisher",
  goal: "Post the approved findings on GitHub.",
  avatar: ":outbox_tray:",
  watch: [`${APPROVE}.approved`],
  actions: [post],
});

export const review = defineTeam({
  name: "review",
  description:
    "Reviews a pull request on GitHub, and confirms its findings by running the code. Changes no files.",
  supervisor: "sop",
  roles: [checker, ...reviewers, approver, publisher],
});
