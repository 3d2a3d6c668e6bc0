import type { ActionContext } from "../../team/action-context.ts";
import { defineAction } from "../../team/definitions.ts";
import { FINISH, HUMAN } from "../../team/log/events.ts";
import { paragraphs } from "../../team/text/text.ts";
import { askForReport } from "../../team/turn/turn-results.ts";
import { WRITING_TOOLS } from "../shared/offers.ts";
import { ONLY_TOOLS, REQUEST } from "../shared/prompts.ts";
import { hasFailed } from "../shared/test-run.ts";
import {
  factsOf,
  failures,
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

const ON_ITS_OWN = "Use Python unless the request or the files call for another language.";
const IN_REPOSITORY = "Follow the repository's conventions, and change no more than the job needs.";

const RULES = `${ONLY_TOOLS} End with a few \
sentences for the people on what you changed and why, without the code or what is left for colleagues.`;

const REPAIR = `The work has come back to you: see the last post. Mend the cause, and never weaken a \
test to pass it. If no test catches the fault, add one, because the tests are then only run again. If \
a test is what is wrong, send the work to {tester}. If you disagree with the review, say why.`;

export const writeCode = defineAction({
  name: WRITE_CODE,
  description: "Writes the code, or repairs it after a failed test or a review.",
  prompt: `Write or change the code. ${REQUEST}

{conventions} Install any package that you add. If the code already does what is asked, change nothing \
and say so. After you {tester} writes or updates the tests, and all are run. Failures come back to you, \
so you may submit in the same reply as your edits. Send a request for tests alone on to {tester}.`,
  tools: ["files", "shell", "test"],
  offer: [...WRITING_TOOLS, "run_tests"],
  async run(context) {
    const isRepair = sincePeople(context).some(({ causeBy }) => causeBy === WRITE_CODE);
    const job = paragraphs(context.prompt, isRepair && REPAIR);
    const conventions = context.repo ? IN_REPOSITORY : ON_ITS_OWN;
    const inputs = { ...namesOf(context), conventions, failures: failures(context) };
    const report = await askForReport(context, `${job}{failures}\n\n${RULES}`, { inputs });
    const isChanged = await context.hasChangedFiles();
    // The reviewer gets no code that the tests have not seen.
    const isPremature = report.next === context.whoDoes(REVIEW_CODE);
    const sentTo = isPremature && (isChanged || isUntested(context)) ? undefined : report.next;
    if (isChanged) {
      return withFacts({ ...report, next: sentTo ?? onTo(context, WRITE_TEST) }, { sentTo });
    }
    if (!sentTo && isAside(context, WRITE_CODE)) return { text: report.text, quiet: true };
    const next = sentTo ?? afterNoChange(context, report.text);
    const facts = { sentTo: next === HUMAN ? next : sentTo, unchanged: true as const };
    return withFacts({ ...report, next, quiet: next === HUMAN }, facts);
  },
});

/** The work goes on from where it stood. With nothing left to check, the reply is the result. */
function afterNoChange(context: ActionContext, reply: string): string | undefined {
  if (/\?\W{0,3}$/.test(reply)) return HUMAN;
  const run = lastTestRun(context);
  // An install changes no file, but can mend a failed run.
  if (isUntested(context) || hasFailed(factsOf(run).outcome)) return onTo(context, WRITE_TEST);
  const review = context.memory.byCause(REVIEW_CODE).findLast(({ quiet }) => !quiet);
  const isApproved = review?.verdict === "approved" && review.seq > (run?.seq ?? 0);
  return (run || review) && !isApproved ? onTo(context, REVIEW_CODE) : FINISH;
}
