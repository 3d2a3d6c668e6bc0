import {
  approvedBefore,
  checkPage,
  findingsIn,
  isAside,
  ONLY_TOOLS,
  outputFiles,
  paragraphs,
  quoteFiles,
  REQUEST,
  recordFindings,
  sincePeople,
  undoneWithPage,
  WRITING_TOOLS,
  withPage,
} from "../library/helpers.ts";
import {
  type ActionContext,
  type ActionResult,
  askForReport,
  changesOf,
  defineAction,
  HUMAN,
  type Report,
  runTrial,
} from "../library/index.ts";
import {
  type Facts,
  factsOf,
  failures,
  lastTrial,
  namesOf,
  onTo,
  REVIEW_CODE,
  WRITE_CODE,
  WRITE_TEST,
} from "./steps.ts";

const DEFAULT_COUNT = 5;

const ON_ITS_OWN =
  "Use pytest, vitest, node:test, go test, cargo test or JUnit under Maven, whichever fits the code.";
const IN_REPOSITORY = "Follow the style of the tests nearby.";
const ONLY_NEEDED =
  "Update those that the request makes out of date. A change may need no new test: then say so.";

const RULES = `${ONLY_TOOLS} When you end, all the \
tests are run and the result is posted for you, so you may submit in the same reply as your edits. Say in \
a sentence what they cover that is new, and do not retell the code.`;

const REPAIR = `The work has come back to you: see the last post. Correct any test that expects the wrong \
thing, and add what is missing. If a test is right and the code is wrong, send the work to {coder}.`;

export const writeTest = defineAction({
  name: WRITE_TEST,
  description: "Writes tests, or repairs wrong ones, and runs them.",
  prompt: `Write {count} tests for the change. ${REQUEST}

Take each expected value from the thread, not from the code, and test nothing that it leaves open. \
{testing} If you find a fault in the code, send the work back to {coder}.`,
  tools: ["files", "shell", "test"],
  offer: [...WRITING_TOOLS, "run_tests"],
  async run(context) {
    const recent = sincePeople(context);
    const hasTested = recent.some((each) => each.causeBy === WRITE_TEST && findingsIn(each));
    const last = recent.at(-1);
    // A repair is judged by the tests that are there, which takes no model.
    const isRetest = hasTested && last?.causeBy === WRITE_CODE && !factsOf(last).sentTo;
    if (isRetest && !context.calledBy) return testAndReport(context, { text: "" });

    const report = await askForTests(context, paragraphs(context.prompt, hasTested && REPAIR));
    if (!(await context.hasChangedFiles())) {
      const { text, next } = report;
      if (!next && isAside(context, WRITE_TEST)) return { text, quiet: true };
      const isSentBack = next === HUMAN || (next && next === context.whoDoes(WRITE_CODE));
      if (isSentBack)
        return {
          ...report,
          quiet: next === HUMAN,
          data: { sentTo: next, isWaiting: next === HUMAN },
        };
    }
    return testAndReport(context, report);
  },
});

async function askForTests(context: ActionContext, job: string): Promise<Report> {
  const isFirst = lastTrial(context) === undefined;
  const count = context.inputs.count ?? (isFirst && !context.repo ? DEFAULT_COUNT : undefined);
  const { quoted } = await changesOf(context, approvedBefore(context));
  const style = context.repo ? IN_REPOSITORY : ON_ITS_OWN;
  const inputs = {
    ...namesOf(context),
    count: count ?? "the necessary",
    file: "the change",
    testing: count === undefined ? `${style} ${ONLY_NEEDED}` : style,
    facts: paragraphs(quoted + failures(context), await nearestTests(context)),
  };
  return askForReport(context, `${job}\n\n{facts}\n\n${RULES}`, { inputs });
}

/** The repository's test file that is nearest to the change, on the first turn for a request. */
async function nearestTests(context: ActionContext): Promise<string> {
  if (!context.repo || sincePeople(context).some(({ causeBy }) => causeBy === WRITE_TEST))
    return "";
  const found = (await context.tool("find_tests")).data as { tests: string[] } | undefined;
  return quoteFiles(context, found?.tests.slice(0, 1) ?? []);
}

async function testAndReport(context: ActionContext, report: Report): Promise<ActionResult> {
  const tests = await runTrial(context, { mender: context.whoDoes(WRITE_CODE) });
  const page = await checkPage(context);
  const findings = withPage(tests, page);
  await recordFindings(context, findings);
  const next = report.next ?? onTo(context, REVIEW_CODE);
  // A run that follows a repair says nothing new of what the tests leave unchecked.
  const earlier = report.text ? undefined : lastUndone(context);
  const text = paragraphs(report.text, findings.result);
  const data: Facts = { findings, sentTo: report.next, isWaiting: next === HUMAN };
  const listed = report.undone ?? earlier;
  const undone = page ? undoneWithPage(listed ?? context.undone, findings) : listed;
  const files = [...outputFiles(tests.output), ...(page?.files ?? [])];
  return { ...report, undone, text, files, next, data };
}

function lastUndone({ memory }: ActionContext): string[] | undefined {
  const last = memory.byCause(WRITE_TEST).findLast(({ quiet }) => !quiet);
  return last?.undone?.map(({ text }) => text);
}
