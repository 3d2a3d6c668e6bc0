import type { ActionContext, ActionResult } from "../../team/action-context.ts";
import { defineAction } from "../../team/definitions.ts";
import { HUMAN } from "../../team/log/events.ts";
import { USER_REQUIREMENT } from "../../team/message.ts";
import { fenced } from "../../team/text/code-blocks.ts";
import { paragraphs } from "../../team/text/text.ts";
import { askForReview, type Review } from "../../team/turn/turn-results.ts";
import { READING_TOOLS } from "../shared/offers.ts";
import { promptWith, REQUEST } from "../shared/prompts.ts";
import { changesOf, reviewedBefore } from "../shared/quotes.ts";
import { outputFile } from "../shared/test-run.ts";
import { failureLines, failuresOf, findingsOf, quoteFailures, recordEvidence } from "./evidence.ts";
import {
  briefingOf,
  hasPersonSpokenSince,
  isAside,
  issueFor,
  requestsOf,
  resultsOfTask,
} from "./progress.ts";
import {
  adopt,
  currentPatch,
  isEmpty,
  REPRODUCE,
  SELECT_PATCH,
  TOOLS,
  VERIFY_PATCH,
  WRITE_PATCH,
} from "./steps.ts";
import { hasRegressionTest, judge, latestTrial, type Trial, tryPatch } from "./trial.ts";

/** After this many, a fresh start does better than another repair. */
const MAX_SEND_BACKS = 2;

/** "Verified" would give the reviewer its verdict. */
const CHECKS_PASSED = "The checks found no fault:";

const REVIEW = `Review the patch. ${REQUEST}

The checks below have just been run, so do not repeat them. Look for what they cannot show: a part of \
the request that is not met, an input of the same kind that still goes wrong, a caller that breaks, a \
test that was weakened for no good reason. Reject only for what must change. If a regression test is \
missing, add one; it is run for you, and your changes to anything but tests are thrown away.

Submit your verdict with only what you add: a fault, a doubt or what else you tried, or else a few \
words. The people have the coder's post, and will get the checks.`;

const MEND_TEST = `Your test has been run:
{findings}

{failures}

Mend it. If it is right and the patch is wrong, reject the patch.`;

const NO_VERDICT = `You wrote this, which gives no clear verdict:
{review}

Call submit with your verdict on the patch.`;

export const verifyPatch = defineAction({
  name: VERIFY_PATCH,
  description: "Runs the reproduction and the tests before and after, and reviews the patch.",
  prompt: REVIEW,
  tools: TOOLS,
  offer: [...READING_TOOLS, "write_file", "edit_file", "find_symbol", "debug_run"],
  async run(context) {
    const first = await trialOf(context);
    if (!isAside(context, VERIFY_PATCH)) {
      if (isEmpty(first.patch)) return { text: "", next: context.whoDoes(WRITE_PATCH) };
      // No opinion can pass a patch that fails, and its author is best placed to find out why.
      if (judge(first).standing === "failed") return conclude(context, first, { text: "" });
    }
    const inputs = {
      issue: issueFor(context, VERIFY_PATCH),
      diff: fenced(first.patch.diff, "diff"),
      recent: await recentChanges(context),
      findings: findingsOf(first, CHECKS_PASSED),
    };
    const files = first.reach.tests.slice(0, 3).join(", ");
    let review = await askForReview(context, promptWith(context.prompt, inputs), {
      inputs: { ...inputs, files, setback: "" },
    });
    let trial = await withNewTests(context, first);
    if (isAside(context, VERIFY_PATCH) && trial === first && !review.next) {
      if (review.verdict !== "rejected") return { text: review.text, quiet: true };
    }
    const isPoorTest = judge(trial).standing === "failed" || !hasRegressionTest(trial);
    if (trial !== first && trial.tests && isPoorTest && review.verdict !== "rejected") {
      const results = {
        findings: findingsOf(trial, CHECKS_PASSED),
        failures: quoteFailures(trial),
      };
      review = joined(review, await askForReview(context, MEND_TEST, { inputs: results }));
      trial = await withNewTests(context, trial);
    }
    if (!review.verdict && !review.next) {
      const { text } = review;
      const again = await askForReview(context, NO_VERDICT, { inputs: { review: text } });
      review = joined(review, again);
      trial = await withNewTests(context, trial);
    }
    return conclude(context, trial, review);
  },
});

/** The patch holds earlier requests' work too. */
async function recentChanges(context: ActionContext): Promise<string> {
  const since = reviewedBefore(context, VERIFY_PATCH);
  const changes = since ? await changesOf(context, since) : undefined;
  return changes?.isPartial ? changes.quoted : "";
}

async function trialOf(context: ActionContext): Promise<Trial> {
  // The trial ignores edits to the script, and so should whoever runs it.
  const reproductionFrom = briefingOf(context).reproduction?.checkpoint;
  await adopt(context, (await currentPatch(context)).checkpoint, { reproductionFrom });
  const { patch, reach, script, tests } =
    latestTrial(context, await currentPatch(context)) ?? (await tryPatch(context));
  return { patch, reach, script, tests };
}

/** Keeps the reviewer's changes to tests and no others, since nobody would review those. */
async function withNewTests(context: ActionContext, earlier: Trial): Promise<Trial> {
  const { checkpoint: reviewed } = earlier.patch;
  const { checkpoint } = await currentPatch(context);
  if (checkpoint === reviewed) return earlier;
  await adopt(context, reviewed, { testsFrom: checkpoint, reproductionFrom: reviewed });
  return tryPatch(context, { earlier });
}

/** The later verdict stands, and the earlier words stay, as they may hold a doubt. */
function joined(first: Review, second: Review): Review {
  const text = second.text.includes(first.text) ? second.text : paragraphs(first.text, second.text);
  return { ...first, ...second, text };
}

async function conclude(
  context: ActionContext,
  checked: Trial,
  review: Review,
): Promise<ActionResult> {
  const hasFailed = judge(checked).standing === "failed";
  const isApproved = review.verdict === "approved" && !hasFailed;
  const objection =
    review.verdict === "rejected" ? "its review rejected it" : "its review has not approved it";
  const trial = isApproved ? checked : { ...checked, objection };
  await recordEvidence(context, trial);
  const selector = context.whoDoes(SELECT_PATCH);
  const wanted = review.next === selector ? undefined : review.next;
  const next = isApproved ? (wanted ?? selector) : afterRejection(context, trial, wanted);
  const isWaiting = next === HUMAN;
  return {
    text:
      paragraphs(review.text, hasFailed && failureLines(trial)) ||
      (isApproved ? "I found nothing to change." : "I do not approve this patch."),
    files: hasFailed ? [outputFile(failuresOf(trial))] : [],
    data: { ...trial, isWaiting, checkpoint: trial.patch.checkpoint },
    verdict: isApproved ? "approved" : isWaiting ? review.verdict && "rejected" : "rejected",
    undone: review.undone,
    next,
  };
}

function afterRejection(context: ActionContext, trial: Trial, wanted?: string): string | undefined {
  if (wanted === HUMAN) return HUMAN;
  if (mayBeOutdated(context, trial)) return context.whoDoes(REPRODUCE);
  const sentBack = resultsOfTask(context, `${VERIFY_PATCH}.rejected`).filter(
    (message) => !hasPersonSpokenSince(context, message),
  );
  const isUnchanged = (sentBack.at(-1)?.data as Trial | undefined)?.patch.diff === trial.patch.diff;
  if (sentBack.length >= MAX_SEND_BACKS || isUnchanged) return context.whoDoes(SELECT_PATCH);
  return wanted ?? context.whoDoes(WRITE_PATCH);
}

/** A script that fails after a person has spoken may assert what they no longer want. */
function mayBeOutdated(context: ActionContext, { script }: Trial): boolean {
  if (!script || script.after.exitCode === 0) return false;
  const last = resultsOfTask(context, REPRODUCE, VERIFY_PATCH).at(-1);
  if (last) return hasPersonSpokenSince(context, last);
  // The reproducer reads each new request first, unless it names another role.
  const request = requestsOf(context).at(-1);
  return request?.causeBy !== USER_REQUIREMENT || request.calls !== undefined;
}
