import {
  approvedBefore,
  isAside,
  latestFindings,
  paragraphs,
  promptWith,
  READING_TOOLS,
  REQUEST,
  VERDICT_RULES,
} from "../library/helpers.ts";
import {
  askForReview,
  changesOf,
  concludeReview,
  defineAction,
  HUMAN,
  quoteFindings,
  runTrial,
} from "../library/index.ts";
import { finish, isUntested, namesOf, onTo, REVIEW_CODE, WRITE_CODE, WRITE_TEST } from "./steps.ts";

const RULES = `${VERDICT_RULES} Work that makes tests fail cannot be approved: say whether the code or a \
test is wrong. A rejection goes to {coder}, unless you send it to {tester} for a fault in the tests.`;

const TESTS_FAIL = "The tests do not pass, so this is not approved.";
const NO_VERDICT =
  "That is no clear verdict, so this is not approved. Tell us how to go on, or finish the run as it stands.";

export const reviewCode = defineAction({
  name: REVIEW_CODE,
  description: "Reviews the code and the tests, with the results in hand.",
  prompt: `Review the changes. ${REQUEST}

Look for what would break for a user, what the request asks for and does not get, and tests that prove \
nothing. Matters of taste do not count. Trust the result of the checks, not what anyone claims.`,
  tools: ["repo", "test"],
  offer: READING_TOOLS,
  async run(context) {
    const { quoted, checkpoint } = await changesOf(context, approvedBefore(context));
    const findings = latestFindings(context, checkpoint) ?? (await runTrial(context));
    const changes = `${paragraphs(quoted, quoteFindings(findings))}\n`;
    const prompt = `${promptWith(context.prompt, { changes })}\n\n${RULES}`;
    const inputs = { ...namesOf(context), changes };
    const review = await askForReview(context, prompt, { inputs, summary: true });
    const { text, verdict } = review;
    if (!verdict && isAside(context, REVIEW_CODE)) return { text, quiet: true };
    // A person may call on the reviewer before the tester's turn.
    if (verdict !== "rejected" && context.whoDoes(WRITE_TEST) && isUntested(context)) {
      return { text, quiet: true, next: onTo(context, WRITE_TEST) };
    }
    const hasFailed = findings.outcome === "failed";
    const isUnclear = !verdict && !hasFailed;
    const note = isUnclear ? NO_VERDICT : hasFailed && verdict !== "rejected" ? TESTS_FAIL : "";
    const author = context.whoDoes(WRITE_CODE);
    const next = isUnclear ? HUMAN : review.next;
    const result = await concludeReview(context, findings, { ...review, next }, { author, note });
    return { ...result, next: result.next ?? finish(context) };
  },
});
