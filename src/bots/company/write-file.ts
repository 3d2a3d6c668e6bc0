import { z } from "zod";
import type { ActionContext, AskOptions } from "../../team/action-context.ts";
import { findCodeBlocks } from "../../team/code-blocks.ts";
import { paragraphs, plural } from "../../team/text.ts";
import { isCutOff } from "../shared/cut-off.ts";
import { pathOf, readFile, showFile, writeFiles } from "../shared/file-blocks.ts";
import { line, possiblyEmptyList } from "./fields.ts";
import { unlessMalformed } from "./listen.ts";
import { bullets } from "./markdown.ts";

const MAX_REVIEWS = 2;
const ATTEMPTS = 2;
/** Writing a longer file out again costs much, and risks the parts that should stay. */
const LONGEST_REWRITE = 12_000;

const LEFT_OUT =
  /^[ \t]*(#|\/\/|\/\*).{0,12}\b(rest of (the )?(code|file|class)|(existing|previous|other) (code|methods))\b.{0,20}(unchanged|the same|as before|\.\.\.|…)/im;

export const WRITE_FILE = `{documents}

The files that this one relies on:
{sources}

{current}

Write \`{file}\`. {work}

Keep to the design's names and signatures exactly, and call only what the design or the files above \
really have. Finish everything: no placeholder, no TODO, no "rest unchanged". Import what you use, \
let nothing run on import, and answer wrong input with a clear message. In a file that exists, change \
only what this work needs.

{format}`;

const WHOLE =
  "Answer with the whole file in one fenced code block, and nothing else. If the file itself holds " +
  "a fence, fence it with four backticks.";

const EDIT =
  "The file is long, so do not write it out: read it, change it with edit_file, and end with one sentence.";

const REVIEW = `{documents}

The files that this one relies on:
{sources}

Review this file, whose task was: {work}

{code}

Run it in your head, as if someone else had written it. Look for a part of the task that is missing or \
faked; a name, signature or import that does not match the design or the files above; and logic that \
crashes or gives a wrong result. Style, tests and other files' work do not count. For each real fault \
say where it is and how to mend it. With none, give an empty list.`;

const reviewSchema = z.object({ faults: possiblyEmptyList(line, "Empty if there are none.") });

export interface Job {
  file: string;
  work: string;
  exists: boolean;
  documents: string;
  sources: string;
}

/** Writes one file, reviews it and mends it. `note` is for the thread. */
export async function writeReviewed(
  context: ActionContext,
  job: Job,
): Promise<{ isWritten: boolean; note: string }> {
  const failure = await write(context, job);
  if (failure) return { isWritten: false, note: failure };
  let found = 0;
  let verdict = "";
  for (let round = 0; round < MAX_REVIEWS && !verdict; round++) {
    const faults = await review(context, job);
    if (!faults) verdict = "not reviewed";
    else if (faults.length === 0) verdict = "passed review";
    else {
      const work = `${job.work}\nA review of it found these faults. Mend each:\n${bullets(faults)}`;
      if (await write(context, { ...job, work, exists: true })) {
        verdict = `${plural(faults.length, "fault")} from review left unmended`;
      } else found += faults.length;
    }
  }
  const done = job.exists ? "changed" : "written";
  const rewritten = found > 0 && `rewritten for ${plural(found, "fault")}`;
  return { isWritten: true, note: [rewritten || done, verdict].filter(Boolean).join(", ") };
}

async function review(context: ActionContext, job: Job): Promise<string[] | undefined> {
  const { file: path, documents, sources, work } = job;
  const code = await readFile(context, path);
  if (code === undefined) return undefined;
  const inputs = { documents, sources, work, code: showFile({ path, code }) };
  const options = { inputs, messages: [], tools: false };
  return (await unlessMalformed(context.askFor(reviewSchema, REVIEW, options)))?.faults;
}

/** Gives the reason when the file could not be written. */
async function write(context: ActionContext, job: Job): Promise<string | undefined> {
  const { file: path, documents, sources, work } = job;
  const before = job.exists ? await readFile(context, path) : "";
  const current = before ? `The file as it stands:\n${showFile({ path, code: before })}` : "";
  const ask = (format: string, options: AskOptions): Promise<string> =>
    context.ask(undefined, {
      inputs: { documents, sources, current, file: path, work, format },
      messages: [],
      ...options,
    });
  if (before === undefined || before.length > LONGEST_REWRITE) {
    let isEdited = false;
    await ask(EDIT, {
      tools: ["read_file", "search_files", "edit_file"],
      onTool(name, _args, { failed }) {
        isEdited ||= name === "edit_file" && !failed;
      },
    });
    if (isEdited) return undefined;
    if (before === undefined) return "it is too long to write out, and the model made no edit";
  }
  let fault = "";
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const retry = fault && `Your last answer could not be used: ${fault}.`;
    const read = codeIn(await ask(paragraphs(retry, WHOLE), { tools: false }), path);
    if ("code" in read) return (await writeFiles(context, [{ path, code: read.code }]))[0];
    fault = read.fault;
  }
  return `the model's answer could not be used: ${fault}`;
}

function codeIn(reply: string, path: string): { code: string } | { fault: string } {
  if (isCutOff(reply)) return { fault: "it was cut off, so the file must be shorter" };
  const blocks = findCodeBlocks(reply).toSorted((a, b) => b.code.length - a.code.length);
  const block =
    blocks.find((each) => pathOf(each) === path) ??
    blocks.find((each) => !pathOf(each) || path.endsWith(`/${pathOf(each)}`));
  if (!block) return { fault: `it held no code block for ${path}` };
  return LEFT_OUT.test(block.code) ? { fault: "it left part of the file out" } : block;
}
