import { z } from "zod";
import type { Issue, Patch } from "../library/helpers.ts";
import {
  adopt,
  type Briefing,
  briefingOf,
  clip,
  currentPatch,
  fenced,
  hasAsked,
  isAside,
  nextField,
  paragraphs,
  passesOn,
  promptWith,
  REPRODUCE,
  REQUEST,
  type Reproduction,
  reportOf,
  textField,
  undoneField,
} from "../library/helpers.ts";
import {
  type ActionContext,
  type ActionResult,
  defineAction,
  HUMAN,
  type Report,
} from "../library/index.ts";
import { checkScript, type ScriptCheck } from "./check-script.ts";
import {
  CODING_TOOLS,
  hasPersonSpokenSince,
  lastResult,
  type Marks,
  quoteIssue,
  resultsOfTask,
  TOOLS,
  VERIFY_PATCH,
  WRITE_PATCH,
} from "./steps.ts";

const ATTEMPTS = 3;
const ISSUE_LINK = /https?:\/\/[\w.:/-]+\/issues\/\d+/g;
const QUESTION_MARK = /\?[*_)]*(\s|$)/;

const PROMPT = `Show with a script what is wrong, without fixing it. ${REQUEST}

Write one small script that exercises the code and asserts the right behaviour, so that it fails on the \
untouched repository and exits with 0 once all is as the people want. Begin its name with troupe_repro \
(in Java, TroupeRepro), and put it wherever its imports work. Changes to any other file are thrown away, so if one is \
needed, such as a mod line in Rust, let your command make it. \
The command that you submit is run for you, and you are told if it does not fail as it should.

In your text, say in a sentence or two what goes wrong and in which \`file\`, unless the thread knows: \
then only that you reproduced it. Paste no code or output. If the right behaviour is for the people to choose, ask them.`;

const AGAIN = `You already have a script, and the workspace may hold the team's patch. Make the script assert \
all that the people want now and nothing that they have taken back, mend any fault that a colleague \
has rightly found in it, and say in one line what it now expects. It must still fail on the untouched repository. If it needs no change, submit the same command with no text.`;

const NO_SANDBOX = "I cannot reproduce this, as there is no sandbox to run code in.";
const QUESTION = "Can you give me the exact input, what you expected, and what happened instead?";

type Reply = Partial<Report> & {
  command: string;
  outdated?: string[] | undefined;
  isPlain?: boolean;
};
/** Without a check, the earlier reproduction stands. */
type Attempt = { reply: Reply; check?: ScriptCheck };

export const reproduce = defineAction({
  name: REPRODUCE,
  description: "Finds the code behind a bug report, and writes a script that fails on it.",
  prompt: PROMPT,
  tools: TOOLS,
  offer: CODING_TOOLS,
  async run(context) {
    const earlier = briefingOf(context);
    const linked = await readIssue(context);
    const { checkpoint: start, canRun } = await restoreScript(context, earlier.reproduction);
    const issue = linked.issue ?? earlier.issue;
    const data: Briefing & Marks = { start, repo: context.repo, issue };
    if (!canRun && !context.calledBy) {
      const isNews = linked.issue !== undefined || !lastResult(context, REPRODUCE);
      const text = paragraphs(linked.fault, isNews && NO_SANDBOX);
      return { text, data, next: context.whoDoes(WRITE_PATCH) };
    }
    const attempt = await attempts(context, start, issue, linked.issue !== undefined);
    const { text, next, isPlain } = attempt.reply;
    if (text && isAside(context, REPRODUCE) && !attempt.check && (isPlain || !next)) {
      return { text, quiet: true };
    }
    const result = await resultOf(context, attempt, data);
    // A turn with no post leaves no data, and the others need the issue.
    const said = result.text || (linked.issue && "My script already covers that issue.");
    return { ...result, text: paragraphs(linked.fault, said) };
  },
});

async function resultOf(
  context: ActionContext,
  { reply, check }: Attempt,
  data: Briefing,
): Promise<ActionResult> {
  const { text = "", next, undone } = reply;
  const coder = context.whoDoes(WRITE_PATCH);
  const unchanged: Briefing = { ...data, reproduction: briefingOf(context).reproduction };
  const waiting = { data: { ...unchanged, isWaiting: true }, undone, next: HUMAN };
  if (next === HUMAN) return { ...waiting, text: text || QUESTION };
  if (!check) return { text, data: unchanged, undone, next: next ?? coder };
  if ("fault" in check) {
    const said = paragraphs(text, `⚠️ **Not reproduced:** ${check.fault}.`);
    const goesOn = next !== undefined || hasAsked(context, REPRODUCE);
    if (goesOn) return { text: said, data, undone, next: next ?? coder };
    return { ...waiting, text: paragraphs(said, !QUESTION_MARK.test(text) && QUESTION) };
  }
  const { files } = check;
  const earlier = unchanged.reproduction;
  const outdated = reply.outdated ?? earlier?.outdated;
  const reproduction: Reproduction = {
    ...check.reproduction,
    outdated,
    isRevised: earlier !== undefined,
  };
  const isMet = !next && (await isMetAlready(context, reproduction));
  return {
    text: text || `I reproduced it with \`${reproduction.command}\`.`,
    // On Slack each file is a post of its own, so a revised script is not attached again.
    files: earlier ? [] : files.slice(0, 3).map((path) => ({ path })),
    data: { ...data, reproduction },
    undone,
    next: next ?? (isMet ? context.whoDoes(VERIFY_PATCH) : coder),
  };
}

/** Undoes colleagues' edits to the script. One that the role left unfinished to ask a question stays. */
async function restoreScript(context: ActionContext, earlier?: Reproduction): Promise<Patch> {
  const patch = await currentPatch(context);
  if (!earlier || hasAsked(context, REPRODUCE)) return patch;
  await adopt(context, patch.checkpoint, { reproductionFrom: earlier.checkpoint });
  return currentPatch(context);
}

async function readIssue(context: ActionContext): Promise<{ issue?: Issue; fault?: string }> {
  const links = context.instruction.match(ISSUE_LINK)?.join(" ");
  if (!links || resultsOfTask(context, REPRODUCE).length > 0) return {};
  const { data, text } = await context.tool("read_issue", { links });
  if (data) return { issue: data as Issue };
  return { fault: `⚠️ I could not read the linked issue, so I go by the thread alone. ${text}` };
}

async function attempts(
  context: ActionContext,
  start: string,
  issue: Issue | undefined,
  isNewIssue: boolean,
): Promise<Attempt> {
  const earlier = briefingOf(context).reproduction;
  const report = reportOf(context, issue);
  let setback = earlier ? AGAIN : "";
  for (let made = 1; ; made++) {
    const reply = await ask(context, { issue: isNewIssue ? quoteIssue(issue) : "", setback });
    await adopt(context, start);
    const patch = await currentPatch(context);
    const command = reply.command.trim() || earlier?.command || "";
    const isUntouched = patch.checkpoint === start && !hasAsked(context, REPRODUCE);
    const isSameList =
      `${reply.outdated ?? earlier?.outdated ?? []}` === `${earlier?.outdated ?? []}`;
    const stands =
      command === (earlier?.command ?? "") && isSameList && (earlier || context.calledBy);
    if (reply.next === HUMAN || (isUntouched && stands)) return { reply };
    const hasGivenUp = !reply.command.trim() && !(reply.isPlain && patch.reproduction.length > 0);
    const hasFallback = earlier && patch.reproduction.length > 0;
    if (hasGivenUp && !hasFallback) return { reply, check: { fault: "no script shows the bug" } };
    const check = await checkScript(context, patch, command, report);
    if (!("fault" in check) || check.isFinal || made === ATTEMPTS) return { reply, check };
    const output = check.output && fenced(clip(check.output, 1500));
    setback = paragraphs(`Your last try did not count: ${check.fault}.`, output);
  }
}

function ask(context: ActionContext, inputs: Record<string, string>): Promise<Reply> {
  const schema = z.object({
    command: z.string().describe("The command that runs your script. Empty if you have none."),
    text: textField.optional(),
    outdated: z
      .array(z.string())
      .optional()
      .describe(
        "Any existing tests that assert the wrong behaviour, by name. The fix may rewrite only these.",
      ),
    next: nextField(context),
    undone: undoneField,
  });
  // Going on would leave a question unanswered, however it was put.
  const plain = (text: string): Reply => ({
    command: "",
    text,
    isPlain: true,
    next: QUESTION_MARK.test(text) ? HUMAN : undefined,
  });
  return context.askFor<Reply>(schema, promptWith(context.prompt, inputs), { inputs, plain });
}

/** The coder has done all that people asked, and only the script was behind. */
async function isMetAlready(context: ActionContext, reproduction: Reproduction): Promise<boolean> {
  const patched = resultsOfTask(context, WRITE_PATCH).at(-1);
  if (!patched || hasPersonSpokenSince(context, patched)) return false;
  return passesOn(context, reproduction, reproduction.checkpoint);
}
