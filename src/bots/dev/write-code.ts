import {
  browsing,
  DESCRIBE_CHANGE,
  findingsIn,
  hasMergedSince,
  isAside,
  ONLY_TOOLS,
  paragraphs,
  REQUEST,
  sincePeople,
  WRITING_TOOLS,
} from "../library/helpers.ts";
import {
  type ActionContext,
  askForReport,
  changesOf,
  defineAction,
  FINISH,
  HUMAN,
} from "../library/index.ts";
import {
  type Facts,
  failures,
  isUntested,
  lastTrial,
  namesOf,
  onTo,
  REVIEW_CODE,
  WRITE_CODE,
  WRITE_TEST,
} from "./steps.ts";

const DOCUMENT =
  /\.(md|rst|adoc)$|(^|\/)(README|CHANGELOG|CHANGES|NEWS|LICEN[CS]E|AUTHORS)(\.txt)?$/i;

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
  tools: ["files", "shell", "test", "browser"],
  offer: [...WRITING_TOOLS, "run_tests", "browser", DESCRIBE_CHANGE],
  async run(context) {
    const isRepair = sincePeople(context).some(({ causeBy }) => causeBy === WRITE_CODE);
    const job = paragraphs(context.prompt, isRepair && REPAIR);
    const conventions = context.repo ? IN_REPOSITORY : ON_ITS_OWN;
    const inputs = { ...namesOf(context), conventions, failures: failures(context) };
    const { options, notes } = await browsing(context);
    const prompt = `${job}{failures}\n\n${RULES}`;
    const report = await askForReport(context, prompt, { inputs, ...options });
    const isChanged = await context.hasChangedFiles();
    // The reviewer gets no code that the tests have not seen.
    const isPremature = report.next === context.whoDoes(REVIEW_CODE);
    const sentTo = isPremature && (isChanged || isUntested(context)) ? undefined : report.next;
    if (isChanged) {
      const { paths } = await changesOf(context, findingsIn(lastTrial(context))?.checkpoint);
      // Documents need no new tests, and the reviewer runs the old ones.
      const unchanged = Boolean(paths?.length && paths.every((path) => DOCUMENT.test(path)));
      const next = sentTo ?? (unchanged ? context.whoDoes(REVIEW_CODE) : onTo(context, WRITE_TEST));
      const data: Facts = { ...notes, sentTo, unchanged, isWaiting: next === HUMAN };
      return { ...report, next, data };
    }
    if (!sentTo && isAside(context, WRITE_CODE)) return { text: report.text, quiet: true };
    const next = sentTo ?? afterNoChange(context, report.text);
    const data: Facts = { ...notes, sentTo, unchanged: true, isWaiting: next === HUMAN };
    return { ...report, next, quiet: next === HUMAN, data };
  },
});

/** The work goes on from where it stood. With nothing left to check, the reply is the result. */
function afterNoChange(context: ActionContext, reply: string): string | undefined {
  if (/\?\W{0,3}$/.test(reply)) return HUMAN;
  const last = lastTrial(context);
  // An install changes no file, but can mend a failed run.
  if (isUntested(context) || findingsIn(last)?.outcome === "failed")
    return onTo(context, WRITE_TEST);
  const isUnreviewed = last && last.verdict !== "approved";
  return isUnreviewed || hasMergedSince(context, last) ? onTo(context, REVIEW_CODE) : FINISH;
}
