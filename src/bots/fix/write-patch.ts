import type { Patch } from "../library/helpers.ts";
import {
  briefingOf,
  currentPatch,
  DESCRIBE_CHANGE,
  findingsIn,
  isAside,
  isEmpty,
  isTestFile,
  latestFindings,
  paragraphs,
  promptWith,
  quoteFailures,
  quoteFiles,
  REPRODUCE,
  REQUEST,
  subjectOf,
} from "../library/helpers.ts";
import { type ActionContext, askForReport, defineAction, FINISH, HUMAN } from "../library/index.ts";
import {
  CODING_TOOLS,
  issueFor,
  lastResult,
  quoteIssue,
  resultsOfTask,
  SELECT_PATCH,
  sizeOf,
  TOOLS,
  VERIFY_PATCH,
  WRITE_PATCH,
} from "./steps.ts";

export const PATCH_PROMPT = `Change the code. ${REQUEST}

Mend the cause where it arises, for every input of its kind, with as little as does the job, which may \
be nothing. Cover the fix with a regression test beside the existing ones, in their style. Change an \
existing test only where the people now want otherwise, and leave no scratch files. The reproduction and \
the tests are run afterwards and failures come back to you, so you may end in the same \
reply as your edits.

Tell the people in a few sentences what now happens, and any doubt. Paste no code or output, and do not \
repeat what a colleague has said.`;

const MAX_NAMED_FILES = 2;

export function patchInputs(context: ActionContext): Record<string, string> {
  const { issue, reproduction } = briefingOf(context);
  return {
    issue: quoteIssue(issue),
    reproduction: reproduction
      ? `\`${reproduction.command}\` must come to succeed. Your edits to that script do not count: ` +
        `if it is wrong or out of date, send the work to ${context.whoDoes(REPRODUCE)}.`
      : "",
  };
}

export const writePatch = defineAction({
  name: WRITE_PATCH,
  description: "Changes the code to fix the bug, or repairs a patch that was sent back.",
  prompt: PATCH_PROMPT,
  tools: TOOLS,
  offer: [...CODING_TOOLS, DESCRIBE_CHANGE],
  async run(context) {
    const before = await currentPatch(context);
    const inputs = {
      ...patchInputs(context),
      issue: issueFor(context, WRITE_PATCH),
      files: await quoteFiles(context, await filesToSee(context, before)),
      failures: quoteFailures(latestFindings(context, before.checkpoint)),
    };
    const report = await askForReport(context, promptWith(context.prompt, inputs), { inputs });
    const patch = await currentPatch(context);
    const isUnchanged = patch.checkpoint === before.checkpoint;
    if (isAside(context, WRITE_PATCH) && isUnchanged && !report.next) {
      return { ...report, quiet: true };
    }
    const fallback = isUnchanged ? "I changed nothing." : `I changed ${sizeOf(patch)}.`;
    // A claim to have fixed it must not stand alone when no file shows it.
    const isMissing = isEmpty(patch) && !report.next;
    return {
      ...report,
      text: isMissing ? paragraphs(report.text, "⚠️ No file has changed.") : report.text || fallback,
      data: { start: before.checkpoint, isWaiting: report.next === HUMAN },
      next: report.next ?? nextAfter(context, patch),
    };
  },
});

/** A script that is new to the coder. At first also the files that the reproducer named, and their tests. */
async function filesToSee(context: ActionContext, patch: Patch): Promise<string[]> {
  const [report, own] = [lastResult(context, REPRODUCE), lastResult(context, WRITE_PATCH)];
  if (!report || (own && own.seq > report.seq)) return [];
  const script = patch.reproduction.slice(0, 1);
  if (own) return script;
  const all = ((await context.tool("list_files")).data ?? []) as string[];
  const named = all.filter((path) => report.text.includes(`\`${path}\``)).slice(0, MAX_NAMED_FILES);
  const subjects = named.map(subjectOf);
  const isNamesake = (path: string): boolean =>
    isTestFile(path) && subjects.includes(subjectOf(path));
  return [...script, ...named, ...all.filter(isNamesake).slice(0, 1)];
}

function nextAfter(context: ActionContext, patch: Patch): string | undefined {
  if (isEmpty(patch)) return context.whoDoes(SELECT_PATCH);
  const review = lastResult(context, VERIFY_PATCH);
  const reviewed = findingsIn(review)?.checkpoint;
  const isEarlier = resultsOfTask(context, VERIFY_PATCH).length === 0;
  // A follow-up that changed nothing leaves the last review and its evidence standing.
  if (isEarlier && review?.verdict === "approved" && reviewed === patch.checkpoint) return FINISH;
  return context.whoDoes(VERIFY_PATCH);
}
