import {
  approvedBefore,
  browsing,
  checkPage,
  howToRun,
  isAside,
  latestFindings,
  paragraphs,
  promptWith,
  READING_TOOLS,
  REQUEST,
  undoneWithPage,
  VERDICT_RULES,
  withPage,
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
const PAGE_FAILS = "The page is not right, so this is not approved.";
const NO_VERDICT =
  "That is no clear verdict, so this is not approved. Tell us how to go on, or finish the run as it stands.";

export const reviewCode = defineAction({
  name: REVIEW_CODE,
  description: "Reviews the code and the tests, with the results in hand.",
  prompt: `Review the changes. ${REQUEST}

Look for what would break for a user, what the request asks for and does not get, and tests that prove \
nothing. Matters of taste do not count. Trust the result of the checks, not what anyone claims.`,
  tools: ["repo", "test", "browser"],
  offer: [...READING_TOOLS, "browser"],
  async run(context) {
    const { quoted, checkpoint } = await changesOf(context, approvedBefore(context));
    const known = latestFindings(context, checkpoint);
    const page = known ? undefined : await checkPage(context);
    const findings = known ?? withPage(await runTrial(context), page);
    const changes = `${paragraphs(quoted, quoteFindings(findings))}\n`;
    const prompt = `${promptWith(context.prompt, { changes })}\n\n${RULES}`;
    const inputs = { ...namesOf(context), changes };
    const { options } = await browsing(context);
    const asked = { inputs, summary: true, start: !context.repo && !findings.usage };
    const review = await askForReview(context, prompt, { ...asked, ...options });
    const { text, verdict } = review;
    if (!verdict && isAside(context, REVIEW_CODE)) return { text, quiet: true };
    // A person may call on the reviewer before the tester's turn.
    if (verdict !== "rejected" && context.whoDoes(WRITE_TEST) && isUntested(context)) {
      return { text, quiet: true, next: onTo(context, WRITE_TEST) };
    }
    const hasFailed = findings.outcome === "failed";
    const isUnclear = !verdict && !hasFailed;
    const fault = findings.page === "failed" ? PAGE_FAILS : TESTS_FAIL;
    const note = paragraphs(
      page?.text,
      isUnclear && NO_VERDICT,
      hasFailed && verdict !== "rejected" && fault,
    );
    const start = review.start?.trim();
    const tried = start ? { ...findings, usage: { text: howToRun(start) } } : findings;
    const author = context.whoDoes(WRITE_CODE);
    const next = isUnclear ? HUMAN : review.next;
    const result = await concludeReview(context, tried, { ...review, next }, { author, note });
    const undone = findings.page
      ? undoneWithPage(review.undone ?? context.undone, findings)
      : review.undone;
    return { ...result, undone, files: page?.files, next: result.next ?? finish(context) };
  },
});
