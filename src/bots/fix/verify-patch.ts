import {
  adopt,
  approvedBefore,
  briefingOf,
  currentPatch,
  fenced,
  isAside,
  latestFindings,
  outputFiles,
  paragraphs,
  promptWith,
  quoteFiles,
  REPRODUCE,
  REQUEST,
  requestsOf,
  VERDICT_RULES,
  WRITING_TOOLS,
} from "../library/helpers.ts";
import {
  type ActionContext,
  type ActionResult,
  askForReview,
  changesOf,
  concludeReview,
  defineAction,
  type Findings,
  HUMAN,
  quoteFindings,
  type Review,
  runTrial,
  USER_REQUIREMENT,
} from "../library/index.ts";
import {
  hasPersonSpokenSince,
  issueFor,
  resultsOfTask,
  SELECT_PATCH,
  TOOLS,
  VERIFY_PATCH,
  WRITE_PATCH,
} from "./steps.ts";

/** After this many, a fresh start does better than another repair. */
const MAX_REPAIRS = 2;

const REVIEW = `Review the patch. ${REQUEST}

The checks below have just been run, so do not repeat them. Look for what they cannot show: a part of \
the request that is not met, an input of the same kind that still goes wrong, an error that is only \
hidden, a caller that breaks, a test that was changed for no good reason. Reject only for what must \
change. If the reproduction does not assert what the people want now, or the checks object to a \
right change to what an existing test expects, reject and send the work to {reproducer}, who can name \
that test as outdated. If a regression test is missing, add one; it is run for you, and your changes to anything \
but tests are thrown away.

${VERDICT_RULES}`;

const MEND_TEST = `Your test has been run. {findings}

Mend it. If it is right and the patch is wrong, reject the patch.`;

const NO_VERDICT = `You wrote this, which gives no clear verdict:
{review}

Call submit with your verdict on the patch.`;

export const verifyPatch = defineAction({
  name: VERIFY_PATCH,
  description: "Runs the reproduction and the tests before and after, and reviews the patch.",
  prompt: REVIEW,
  tools: TOOLS,
  offer: [...WRITING_TOOLS, "find_symbol", "debug_run"],
  async run(context) {
    // The trial ignores edits to the script, and so should whoever runs it.
    const reproductionFrom = briefingOf(context).reproduction?.checkpoint;
    await adopt(context, (await currentPatch(context)).checkpoint, { reproductionFrom });
    const patch = await currentPatch(context);
    const mender = context.whoDoes(WRITE_PATCH);
    const first =
      latestFindings(context, patch.checkpoint) ?? (await runTrial(context, { mender }));
    if (!isAside(context, VERIFY_PATCH)) {
      if (first.outcome === "empty") return { text: "", next: mender };
      // Its author is best placed to find out why it fails.
      if (first.outcome === "failed") return conclude(context, first, { text: "" });
    }
    const since = approvedBefore(context);
    const recent = since ? await changesOf(context, since) : undefined;
    const facts = {
      issue: issueFor(context, VERIFY_PATCH),
      script: await quoteFiles(context, patch.reproduction.slice(0, 1)),
      diff: fenced(patch.diff, "diff"),
      recent: recent?.isPartial ? recent.quoted : "",
      findings: quoteFindings(first),
    };
    const reproducer = context.whoDoes(REPRODUCE) ?? "its author";
    const inputs = { ...facts, reproducer, files: patch.tests.join(", "), setback: "" };
    let review = await ask(context, promptWith(context.prompt, facts), inputs);
    let findings = await withNewTests(context, first);
    if (isAside(context, VERIFY_PATCH) && findings === first && !review.next) {
      if (review.verdict !== "rejected") return { text: review.text, quiet: true };
    }
    const { outcome, hasRegressionTest } = findings;
    const isPoorTest = outcome === "failed" || (outcome === "proven" && !hasRegressionTest);
    if (findings !== first && isPoorTest && review.verdict !== "rejected") {
      review = await ask(context, MEND_TEST, { findings: quoteFindings(findings) }, review);
      findings = await withNewTests(context, findings);
    }
    if (!review.verdict && !review.next) {
      review = await ask(context, NO_VERDICT, { review: review.text }, review);
      findings = await withNewTests(context, findings);
    }
    const verdict = review.verdict ?? (review.next === HUMAN ? undefined : "rejected");
    return conclude(context, findings, { ...review, verdict });
  },
});

/** A later verdict stands, and the earlier words stay, as they may hold a doubt. */
async function ask(
  context: ActionContext,
  prompt: string,
  inputs: Record<string, string>,
  earlier: Review = { text: "" },
): Promise<Review> {
  const review = await askForReview(context, prompt, { inputs, summary: true });
  const isRepeated = review.text.includes(earlier.text);
  return { ...earlier, ...review, text: paragraphs(!isRepeated && earlier.text, review.text) };
}

/** Keeps the reviewer's changes to tests and no others, since nobody would review those. */
async function withNewTests(context: ActionContext, earlier: Findings): Promise<Findings> {
  const { checkpoint } = await currentPatch(context);
  if (checkpoint === earlier.checkpoint) return earlier;
  const reproductionFrom = earlier.checkpoint;
  await adopt(context, earlier.checkpoint, { testsFrom: checkpoint, reproductionFrom });
  return runTrial(context);
}

async function conclude(
  context: ActionContext,
  findings: Findings,
  review: Review,
): Promise<ActionResult> {
  const [author, fallback] = [WRITE_PATCH, SELECT_PATCH].map(context.whoDoes);
  const hasFailed = findings.outcome === "failed";
  const wanted = review.next === fallback ? undefined : review.next;
  const isOutdated = findings.isScriptFailing && mayBeOutdated(context);
  const next = wanted ?? (isOutdated ? context.whoDoes(REPRODUCE) : undefined);
  const how = { author, fallback, repairs: MAX_REPAIRS, note: hasFailed ? findings.result : "" };
  const result = await concludeReview(context, findings, { ...review, next }, how);
  return { ...result, files: outputFiles(findings.output), next: result.next ?? fallback };
}

/** A person has spoken since the reproduction was last looked at, so it may assert what they no longer want. */
function mayBeOutdated(context: ActionContext): boolean {
  const last = resultsOfTask(context, REPRODUCE, VERIFY_PATCH).at(-1);
  if (last) return hasPersonSpokenSince(context, last);
  // The reproducer reads each new request first, unless it names another role.
  const request = requestsOf(context).at(-1);
  return request?.causeBy !== USER_REQUIREMENT || request.calls !== undefined;
}
