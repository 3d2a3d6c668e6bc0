import {
  browsing,
  DESCRIBE_CHANGE,
  findingsIn,
  ONLY_TOOLS,
  paragraphs,
  quoteFailures,
  WRITING_TOOLS,
} from "../library/helpers.ts";
import {
  type ActionContext,
  type ActionResult,
  askForReport,
  changesOf,
  defineAction,
  HUMAN,
} from "../library/index.ts";
import { BUILD, DESIGN, endTurn, isOnlyAnswer, lastWorkOf, TEST, whenDue } from "./procedure.ts";
import { readDocument, showDocuments } from "./project.ts";

/** For prompts that a team file has replaced. */
const OTHER_INPUTS = {
  sources: "(Read them with your tools.)",
  current: "",
  file: "every file that the work needs",
  format: "Change files with your tools, and end with a few sentences.",
};

export const buildProject = defineAction({
  name: BUILD,
  description: "Builds the project, and mends the bugs that QA reports.",
  prompt: `{documents}

{work}

Run what you write. QA writes the tests: if one is wrong, say so and leave it. What people said last \
comes before the documents, so where it or your code departs from them, edit them too. End with two or \
three sentences on what now works and what you doubt, with no code and no upkeep of documents.`,
  tools: ["files", "shell", "test", "browser"],
  offer: [...WRITING_TOOLS, "run_tests", "browser", DESCRIBE_CHANGE],
  run: (context) => whenDue(context, BUILD, () => build(context)),
});

async function build(context: ActionContext): Promise<ActionResult> {
  const { documents, shown } = await showDocuments(context, BUILD);
  const inputs = { ...OTHER_INPUTS, documents, work: workOf(context) };
  const { checkpoint } = await changesOf(context);
  const { options, notes } = await browsing(context, await readDocument(context, DESIGN));
  const prompt = paragraphs(context.prompt, ONLY_TOOLS);
  const report = await askForReport(context, prompt, { inputs, ...options });
  const quiet = await isOnlyAnswer(context, BUILD, report);
  const hasNothing = !lastWorkOf(context, BUILD) && !(await context.hasChangedFiles());
  const next = report.next ?? (hasNothing && !quiet ? HUMAN : undefined);
  return endTurn(context, BUILD, { ...report, quiet, next }, { shown, checkpoint, ...notes });
}

function workOf(context: ActionContext): string {
  const built = lastWorkOf(context, BUILD);
  if (!built) {
    return context.repo
      ? "Make the whole change, in the repository's style."
      : "Build the whole project, with a short README, and list and install any packages that it needs.";
  }
  const review = lastWorkOf(context, TEST);
  return paragraphs(
    "Do what is still asked of you, and change no more than that needs.",
    review && review.seq > built.seq && quoteFailures(findingsIn(review)),
  );
}
