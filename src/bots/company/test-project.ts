import type { ActionContext, ActionResult } from "../../team/action-context.ts";
import { defineAction } from "../../team/definitions.ts";
import { HUMAN } from "../../team/log/events.ts";
import { clip, paragraphs } from "../../team/text/text.ts";
import type { Review } from "../../team/turn/turn-results.ts";
import { WRITING_TOOLS } from "../shared/offers.ts";
import { changesOf } from "../shared/quotes.ts";
import { hasFailed, runTests } from "../shared/test-run.ts";
import { startCommandIn } from "./markdown.ts";
import { reviewKeepingOwnTests } from "./own-tests.ts";
import {
  BUILD,
  DESIGN,
  endTurn,
  isFromPeople,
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

/** More rounds than these rarely help, and each is paid for. */
const MAX_REPAIRS = 3;
const OUTPUT_TOKENS = 2000;

const STUCK = `It is still not right after ${MAX_REPAIRS} repairs. Tell us how to go on, or finish the run as it stands.`;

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
  tools: ["files", "shell", "test"],
  offer: [...WRITING_TOOLS, "run_tests"],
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
  const said = await reviewKeepingOwnTests(context, checkpoint, inputs);
  if (await isOnlyAnswer(context, TEST, said)) {
    return endTurn(context, TEST, { text: said.text, quiet: true }, { shown });
  }
  const { output, hasStarted, ...result } = await check(context, said);
  return endTurn(context, TEST, result, { shown, output, hasStarted });
}

/** Whatever the model says, only work whose checks ran and did not fail can be approved. */
async function check(
  context: ActionContext,
  said: Review,
): Promise<ActionResult & { output: string; hasStarted: boolean }> {
  const run = await runTests(context);
  const start = await checkStart(context, startCommandIn(await readDocument(context, DESIGN)));
  const isFailing = hasFailed(run.outcome) || start.outcome === "failed";
  const isRejected = isFailing || said.verdict === "rejected";
  const isUntested = run.outcome === "not run" || (run.outcome === "no tests" && !context.repo);
  const isStuck = isRejected && repairsSoFar(context) >= MAX_REPAIRS;
  const gaps = {
    "The tests fail.": hasFailed(run.outcome),
    "The program does not start.": start.outcome === "failed",
    "No tests were run.": isUntested,
    "Whether the program starts was not checked.": start.outcome === "not checked",
    "QA gave no verdict.": !isRejected && !said.verdict,
  };
  const others = (said.undone ?? context.undone).filter((each) => !Object.hasOwn(gaps, each));
  const hasStarted = start.outcome === "started";
  const isOldNews = hasStarted && notesOf(lastWorkOf(context, TEST)).hasStarted;
  return {
    hasStarted,
    text: paragraphs(said.text, run.text, !isOldNews && start.text, isStuck && STUCK),
    files: [...run.files, ...(start.files ?? [])],
    verdict: isRejected ? "rejected" : isUntested ? undefined : said.verdict,
    next: isStuck ? HUMAN : said.next,
    undone: [...others, ...Object.entries(gaps).flatMap(([gap, isOpen]) => (isOpen ? gap : []))],
    output: clip(paragraphs(hasFailed(run.outcome) && run.output, start.output), OUTPUT_TOKENS),
  };
}

/** Whatever a person says earns the team its rounds again. */
function repairsSoFar(context: ActionContext): number {
  const since = context.memory.all().findLast(isFromPeople)?.seq ?? 0;
  return postsOf(context, TEST).filter(({ seq, verdict }) => seq > since && verdict === "rejected")
    .length;
}
