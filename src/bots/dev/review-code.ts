import type { ActionContext, ActionResult } from "../../team/action-context.ts";
import { defineAction } from "../../team/definitions.ts";
import { HUMAN } from "../../team/log/events.ts";
import { paragraphs } from "../../team/text/text.ts";
import { askForReview, type Review } from "../../team/turn/turn-results.ts";
import { READING_TOOLS } from "../shared/offers.ts";
import { promptWith, REQUEST } from "../shared/prompts.ts";
import { changesOf, reviewedBefore } from "../shared/quotes.ts";
import { hasFailed } from "../shared/test-run.ts";
import {
  factsOf,
  failures,
  finish,
  isAside,
  isUntested,
  lastTestRun,
  namesOf,
  onTo,
  REVIEW_CODE,
  sincePeople,
  WRITE_CODE,
  WRITE_TEST,
  withFacts,
} from "./steps.ts";

/** More rounds of repair than this rarely help, and each is paid for. */
const MAX_REJECTIONS = 4;

const RULES = `Call submit with your verdict and only what you add: a fault, a doubt or a surprise for \
the people, or else a few words. They have read your colleagues' posts. Work whose tests fail cannot be approved: \
say whether the code or a test is wrong, or ask the people if the failure was there before. A rejection \
goes to {coder}, unless you send it to {tester} for a fault in the tests.`;

const TESTS_FAIL = "The tests do not pass, so this is not approved.";
const NO_VERDICT =
  "That is no clear verdict, so this is not approved. Tell us how to go on, or finish the run as it stands.";
const GOING_ROUND = `The work has been rejected ${MAX_REJECTIONS} times. Tell us how to go on, or finish the run as it stands.`;

export const reviewCode = defineAction({
  name: REVIEW_CODE,
  description: "Reviews the code and the tests, with the results in hand.",
  prompt: `Review the changes. ${REQUEST}

Look for what would break for a user, what the request asks for and does not get, and tests that prove \
nothing. Matters of taste do not count. Trust the result that the test run posted, not what anyone claims.`,
  tools: ["repo"],
  offer: READING_TOOLS,
  async run(context) {
    const { quoted, checkpoint } = await changesOf(context, reviewedBefore(context, REVIEW_CODE));
    const changes = `${quoted}${failures(context)}\n`;
    const inputs = { ...namesOf(context), changes };
    const prompt = `${promptWith(context.prompt, { changes })}\n\n${RULES}`;
    const review = await askForReview(context, prompt, { inputs });
    const { text, verdict, next } = review;
    if (!verdict && isAside(context, REVIEW_CODE)) return { text, quiet: true };
    const result = decide(context, review);
    return withFacts(result, { sentTo: result.next === HUMAN ? HUMAN : next, checkpoint });
  },
});

function decide(context: ActionContext, review: Review): ActionResult {
  const { text, verdict, next } = review;
  const isFailing = hasFailed(factsOf(lastTestRun(context)).outcome);
  if (verdict === "rejected") return sendBack(context, review);
  // A person may call on the reviewer before the tester's turn.
  if (context.whoDoes(WRITE_TEST) && isUntested(context)) {
    return { text, quiet: true, next: onTo(context, WRITE_TEST) };
  }
  if (isFailing) return sendBack(context, { ...review, text: paragraphs(text, TESTS_FAIL) });
  if (!verdict) return { text: paragraphs(text, NO_VERDICT), next: HUMAN };
  return { ...review, next: next ?? finish(context) };
}

function sendBack(context: ActionContext, review: Review): ActionResult {
  const rejected = { ...review, verdict: "rejected" as const };
  const earlier = sincePeople(context).filter(({ verdict }) => verdict === "rejected");
  if (earlier.length + 1 >= MAX_REJECTIONS && review.next !== HUMAN) {
    return { ...rejected, text: paragraphs(review.text, GOING_ROUND), next: HUMAN };
  }
  return { ...rejected, next: review.next ?? context.whoDoes(WRITE_CODE) };
}
