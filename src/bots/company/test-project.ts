import {
  type Browsing,
  browsing,
  checkPage,
  howToRun,
  outputFiles,
  paragraphs,
  undoneWithPage,
  WRITING_TOOLS,
  withPage,
} from "../library/helpers.ts";
import {
  type ActionContext,
  type ActionResult,
  changesOf,
  concludeReview,
  defineAction,
  type Findings,
  type Review,
  runTrial,
} from "../library/index.ts";
import { startCommandIn } from "./markdown.ts";
import { reviewKeepingOwnTests } from "./own-tests.ts";
import {
  BUILD,
  DESIGN,
  endTurn,
  isOnlyAnswer,
  lastWorkOf,
  notesOf,
  PRD,
  postsOf,
  TEST,
  whenDue,
} from "./procedure.ts";
import { readDocument, showDocuments } from "./project.ts";
import { checkStart } from "./start-check.ts";

/** For prompts that a team file has replaced. */
const OTHER_INPUTS = {
  sources: "(Read it with your tools.)",
  tests: "(Read them with your tools.)",
  example: "the runner's usual name for a test file",
};

export const testProject = defineAction({
  name: TEST,
  description: "Reviews the code, writes and runs tests, and starts the program.",
  prompt: `{documents}

{work} {testing}

Take expected values from the requirements and from what people said last, not from the code. The \
tests run with no keyboard, screen or network. Mend your own tests, and leave the code to the engineer: \
reject it with each bug's input, result and expected result. Post only what you add to the engineer's \
post: a fault, a doubt or what else you tried. After you submit, the tests are run and the program is \
started, and the results join your post, so you may submit in the same reply as your edits.`,
  tools: ["files", "shell", "test", "browser"],
  offer: [...WRITING_TOOLS, "run_tests", "browser"],
  run: (context) => whenDue(context, TEST, () => review(context)),
});

async function review(context: ActionContext): Promise<ActionResult> {
  const { documents, shown } = await showDocuments(context, TEST, [PRD, DESIGN]);
  const last = lastWorkOf(context, TEST);
  const job = last
    ? "Review what has changed since your last turn. Keep the tests that still hold, and add any that it needs."
    : "Review the code against the requirements.";
  const built = postsOf(context, BUILD).find(({ seq }) => seq > (last?.seq ?? 0));
  const { quoted, checkpoint } = await changesOf(context, notesOf(built).checkpoint);
  const testing = context.repo
    ? "Write the tests that the change needs, if any, in the repository's style. Change its own test files only with edit_file."
    : "See that each P0 and P1 requirement has a test on the language's usual runner (pytest for Python).";
  const inputs = { ...OTHER_INPUTS, documents, work: paragraphs(quoted, job), testing };
  const { options, notes } = await browsing(context);
  const said = await reviewKeepingOwnTests(context, checkpoint, { inputs, ...options });
  if (await isOnlyAnswer(context, TEST, said)) {
    return endTurn(context, TEST, { text: said.text, quiet: true }, { shown });
  }
  const { hasStarted, ...result } = await check(context, said, notes);
  return endTurn(context, TEST, result, { shown, hasStarted, ...notes });
}

/** Whatever the model says, only work whose checks ran and did not fail can be approved. */
async function check(
  context: ActionContext,
  said: Review,
  { opened }: Browsing["notes"],
): Promise<ActionResult & { hasStarted: boolean }> {
  const tests = await runTrial(context, { mender: context.whoDoes(BUILD) });
  const command = startCommandIn(await readDocument(context, DESIGN));
  const page = await checkPage(context, command, opened);
  const start = await checkStart(context, command, page);
  const output = paragraphs(tests.output, start.output);
  const crashes: Findings = { ...tests, outcome: "failed", reason: "the program does not start" };
  const tried = command ? { ...tests, usage: { text: howToRun(command) } } : tests;
  const findings = withPage(start.outcome === "failed" ? { ...crashes, output } : tried, page);
  const isUntested = tests.outcome === "unproven" && (!context.repo || tests.lines.length === 0);
  const gaps = {
    "The tests fail.": tests.outcome === "failed",
    "The program does not start.": start.outcome === "failed",
    "No tests were run.": isUntested,
    "Whether the program starts was not checked.": start.outcome === "not checked",
    "QA gave no verdict.": findings.outcome !== "failed" && !said.verdict,
  };
  const others = undoneWithPage(said.undone ?? context.undone, findings).filter(
    (each) => !Object.hasOwn(gaps, each),
  );
  const hasStarted = start.outcome === "started";
  const isOldNews = hasStarted && notesOf(lastWorkOf(context, TEST)).hasStarted;
  const verdict = isUntested && said.verdict === "approved" ? undefined : said.verdict;
  const note = paragraphs(tests.result, !isOldNews && start.text, page?.text);
  return {
    ...(await concludeReview(context, findings, { ...said, verdict }, { note })),
    hasStarted,
    files: [...outputFiles(tests.output), ...(start.files ?? []), ...(page?.files ?? [])],
    undone: [...others, ...Object.entries(gaps).flatMap(([gap, isOpen]) => (isOpen ? gap : []))],
  };
}
