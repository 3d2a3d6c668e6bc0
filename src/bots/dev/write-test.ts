import type { ActionContext, ActionResult } from "../../team/action-context.ts";
import { type CodeBlock, findCodeBlocks } from "../../team/code-blocks.ts";
import { defineAction } from "../../team/definitions.ts";
import { isCutOff } from "../shared/cut-off.ts";
import {
  namedFiles,
  readFile,
  type SourceFile,
  showFile,
  withFence,
  writeFiles,
} from "../shared/file-blocks.ts";
import {
  isTestPath,
  type Language,
  languageOfFence,
  languageOfPath,
  PYTHON,
} from "../shared/languages.ts";
import { bindToCode } from "../shared/python-tests.ts";
import { outcomeOf, runTests } from "../shared/test-run.ts";
import { lastOutcome, REVIEW_CODE, WRITE_CODE, WRITE_TEST, whoDid } from "./steps.ts";

const IN_REPOSITORY = `Add {count} tests for the change that was just made for this task: {instruction}

Read the changed code and the tests near it first, and follow their framework and style. Work out each \
expected value from the task, not from the code. Write the tests with your tools, and leave the code \
itself to the coder. The whole suite is run for you afterwards. End with a sentence on what the tests cover.`;

/** Asked for tests a second time in the same words, a small model gives the same tests. */
const REPAIR = `The reviewer doubts the tests that failed. Correct each one that expects the wrong thing, \
and drop any that the task does not ask for. Keep the others as they are. Reply with only the whole test \
file for the code in {file}, in one code block. {testing}`;

const ONCE_MORE = `The code in {file} has no tests yet. Write {count} test functions that call it and \
assert on the result, in one code block. {testing}`;

export const writeTest = defineAction({
  name: WRITE_TEST,
  description: "Writes tests, or repairs wrong ones, and runs them.",
  // Short, and ending on how the reply begins: given more, a small model copies the thread instead.
  prompt: `Write {count} short test functions for the code in {file}. Expect what the task asks for, and \
test nothing that it leaves open. Reply with only the whole test file, in one code block. {testing}`,
  inputs: { count: 5 },
  tools: ["files", "shell", "test"],
  async run(context) {
    if (isRetest(context)) return report(context, "I ran the same tests on the new code.");
    return context.repo ? testRepository(context) : testProject(context);
  },
});

/** A repair is judged by the tests that caught the fault, not by new ones. */
function isRetest({ memory }: ActionContext): boolean {
  const last = memory.byCause(WRITE_TEST).findLast(outcomeOf);
  if (!last || outcomeOf(last) === "not run" || outcomeOf(last) === "no tests") return false;
  const since = memory.all().filter(({ seq, quiet }) => seq > last.seq && !quiet);
  const isRepaired = since.at(-1)?.causeBy === WRITE_CODE;
  return isRepaired && outcomeOf(last) !== "passed" && !since.some(({ person }) => person);
}

function isSentBack(context: ActionContext): boolean {
  const { memory, calledBy } = context;
  const outcome = lastOutcome(context);
  const last = memory.all().findLast(({ quiet }) => !quiet);
  return !calledBy && outcome === "failed" && last?.causeBy === REVIEW_CODE && !last.person;
}

async function report(context: ActionContext, ...said: string[]): Promise<ActionResult> {
  const { outcome, text } = await runTests(context);
  return {
    text: [...said, text].filter(Boolean).join("\n\n"),
    data: { outcome },
    next: whoDid(context, REVIEW_CODE),
  };
}

async function testRepository(context: ActionContext): Promise<ActionResult> {
  const text = await context.ask(IN_REPOSITORY, { stream: true });
  if (await context.hasChangedFiles()) return report(context, text);
  if (context.calledBy) return { text, quiet: true };
  const files = namedFiles(text).filter(({ path }) => isTestPath(path));
  return report(context, text, ...(await writeFiles(context, files)));
}

async function testProject(context: ActionContext): Promise<ActionResult> {
  const sources = await readSources(context);
  const main = sources[0]?.path;
  const language = languageOfPath(main ?? "");
  const inputs = {
    file: main ?? "the thread",
    testing: (main && language?.testing(main, sources[0]?.code)) ?? "",
  };
  const prompt = isSentBack(context) ? REPAIR : undefined;
  const ask = async (template: string | undefined): Promise<string> =>
    withFence(await context.ask(template, { inputs, tools: false }));
  const first = await ask(prompt);
  const isEvasion = language && !context.calledBy && !prompt && !testsIn(first, language);
  const reply = isEvasion ? await ask(ONCE_MORE) : first;
  const block = testsIn(reply, language);
  if (!block && context.calledBy) return { text: reply, quiet: true };
  if (!block || !main || !language) return report(context, reply);

  const code =
    language === PYTHON
      ? bindToCode(block.code, sources, { isCutOff: isCutOff(reply) })
      : block.code;
  // Nothing is left of a reply that only copied the code, and that must not replace the tests.
  if (!code) return report(context, "I wrote no new tests.");
  const file = { path: language.testPath(main, code), code };
  const faults = await writeFiles(context, [file]);
  // The thread shows the file that is run. Other words are kept only as an answer to a person.
  const answer = context.calledBy ? reply.slice(0, reply.search(/^[ \t]*(```|~~~)/m)).trim() : "";
  return report(context, answer, showFile(file, language.fences[0]), ...faults);
}

function testsIn(reply: string, language: Language | undefined): CodeBlock | undefined {
  const blocks = findCodeBlocks(reply)
    .filter((block) => !block.language || languageOfFence(block.language) === language)
    // A block with only a file's name or a comment in it must not replace the tests.
    .filter(({ code }) => /\s/.test(code.replace(/^[ \t]*(#|\/\/).*/gm, "").trim()));
  return blocks.find(({ code }) => /test/i.test(code)) ?? blocks[0];
}

/** The coder's files, those of the latest reply first. */
async function readSources(context: ActionContext): Promise<SourceFile[]> {
  const paths = context.memory
    .byCause(WRITE_CODE)
    .reverse()
    .flatMap(({ data }) => (data as { files?: string[] } | undefined)?.files ?? []);
  const sources: SourceFile[] = [];
  for (const path of new Set(paths)) {
    if (!languageOfPath(path) || isTestPath(path)) continue;
    sources.push({ path, code: (await readFile(context, path)) ?? "" });
  }
  return sources;
}
