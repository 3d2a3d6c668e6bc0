import type { ActionContext, ActionResult } from "../../team/action-context.ts";
import { defineAction } from "../../team/definitions.ts";
import { HUMAN } from "../../team/events.ts";
import { clip, paragraphs } from "../../team/text.ts";
import { askForReview, type Review } from "../../team/turn-results.ts";
import { WRITING_TOOLS } from "../shared/offers.ts";
import { hasFailed, runTests } from "../shared/test-run.ts";
import { startCommandIn } from "./markdown.ts";
import {
  DESIGN,
  endTurn,
  isFromPeople,
  isOnlyAnswer,
  lastWorkOf,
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
reject it with each bug's input, result and expected result. Put under "undone" what was asked for \
and is not built, or what you could not check, unless a colleague has listed it. Post a few sentences. \
After you submit, the tests are run and the program is started, and the results join your post.`,
  tools: ["files", "shell", "test"],
  offer: [...WRITING_TOOLS, "run_tests"],
  run: (context) => whenDue(context, TEST, () => review(context)),
});

async function review(context: ActionContext): Promise<ActionResult> {
  const { documents, shown } = await showDocuments(context, TEST, [PRD, DESIGN]);
  const work = lastWorkOf(context, TEST)
    ? "Review what has changed since your last turn. Keep the tests that still hold, and add any that it needs."
    : "Read the code, and review it against the requirements.";
  const testing = context.repo
    ? "Write the tests that the change needs, if any, in the repository's style, with write_file or edit_file."
    : "Test each P0 and P1 requirement on the language's usual runner (pytest for Python), and save the tests with write_file.";
  const inputs = { ...OTHER_INPUTS, documents, work, testing };
  const said = await askForReview(context, undefined, { inputs });
  if (await isOnlyAnswer(context, TEST, said)) {
    return endTurn(context, TEST, { text: said.text, quiet: true }, { shown });
  }
  const { output, ...result } = await check(context, said);
  return endTurn(context, TEST, result, { shown, output });
}

/** Whatever the model says, only work whose checks ran and did not fail can be approved. */
async function check(
  context: ActionContext,
  said: Review,
): Promise<ActionResult & { output: string }> {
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
  return {
    text: paragraphs(said.text, run.text, start.text, isStuck && STUCK),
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
