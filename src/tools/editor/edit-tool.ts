import { z } from "zod";
import { syntaxProblems } from "../../code/parse/syntax.ts";
import { decodeFile, isExact } from "../../team/text/encoding.ts";
import type { Tool, ToolResult } from "../../team/tool.ts";
import {
  PathError,
  readRegular,
  resolveInside,
  writeRegular,
} from "../../workspace/files/paths.ts";
import type { SandboxOffer } from "../../workspace/sandbox/port.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";
import { asFailure, notFound } from "../files/failures.ts";
import { bytesFor, linesOf, numbered } from "../files/text.ts";
import { defineTool } from "../shared/define-tool.ts";
import { filePath, ignoredWarning } from "./change-tools.ts";
import { describeProblems, EditError } from "./edit-errors.ts";
import { lintAround } from "./lint.ts";
import { type Edit, type Edited, readingsOf } from "./replace.ts";

const CONTEXT_LINES = 4;
const MAX_SHOWN_LINES = 40;
const FAILURES_BEFORE_REFLECTION = 3;
const REFLECTION_LINES = 20;

/** Each file's failed edits since its last good one. */
const failures = new WeakMap<ThreadWorkspace, Map<string, { count: number; line: number }>>();

const lineNumber = z.coerce.number().int().min(0).optional();

/** Without `sandbox`, the repository's lint command is not run. */
export function editFileTool(
  workspace: ThreadWorkspace,
  sandbox: (() => Promise<SandboxOffer>) | undefined,
): Tool {
  async function run(edit: Edit, signal: AbortSignal): Promise<ToolResult> {
    const { value, checkpoint, changed } = await workspace.edit(
      "edit_file",
      async (touch) => {
        const { place, bytes, report, line } = await prepare(workspace, edit, signal);
        const write = (): Promise<void> => writeRegular(place, edit.path, bytes);
        const script = workspace.commands.lint;
        const offer = script ? await sandbox?.() : undefined;
        if (!script || !offer || "off" in offer) {
          touch(place);
          await write();
          return { place, report };
        }
        // A linter may write anywhere.
        touch(workspace.root);
        const job = { workspace, sandbox: offer.sandbox, script, signal };
        return { place, report: `${report}\n${await lintAround(job, line, write)}` };
      },
      signal,
    );
    failures.get(workspace)?.delete(value.place);
    const warning = await ignoredWarning(workspace, value.place, changed);
    return { text: value.report + warning, checkpoint };
  }

  return defineTool({
    name: "edit_file",
    description:
      "Replaces the exact text `old`, or else the lines `from` to `to`, with `new`, and shows the " +
      "result. With `old`, `from` picks one of several matches. `to` = `from` - 1 inserts. " +
      "Edits run in order, so each moves the line numbers below it.",
    schema: z.object({
      path: filePath,
      old: z.string().optional(),
      new: z.string(),
      from: lineNumber,
      to: lineNumber,
    }),
    // A restart first returns the files to the last logged state.
    repeatable: true,
    run: (edit, { signal }) => run(edit, signal).catch(asFailure),
  });
}

async function prepare(
  workspace: ThreadWorkspace,
  edit: Edit,
  signal: AbortSignal,
): Promise<{ place: string; bytes: Buffer; report: string; line: number }> {
  const { path } = edit;
  if (!edit.old && !edit.from) {
    throw new PathError('Give the text to replace as "old" or its lines, or use write_file.');
  }
  const place = await resolveInside(workspace, path);
  const content = await readRegular(place, path);
  if (!content) throw await notFound(workspace, path);
  const before = decodeFile(content);
  if (!before) throw new PathError(`${path} is a binary file. Change it with a command.`);
  if (!isExact(before, content)) {
    throw new PathError(
      `${path} has bytes that are not ${before.encoding.name}, which an edit would lose. Change it with a command.`,
    );
  }
  const { edited, warning } = await choose(place, before.text, edit, signal).catch((error) => {
    throw error instanceof EditError ? countFailure(workspace, place, before.text, error) : error;
  });
  const bytes = bytesFor(path, edited.text, before.encoding);
  const note = edited.isReindented ? " The new text was indented to fit." : "";
  const report = `Edited ${path} at line ${edited.from}.${note}\n${contextOf(edited)}${warning}`;
  return { place, bytes, report, line: edited.from };
}

/** The first reading of the edit that parses. Only a file that was broken already may stay so. */
async function choose(
  place: string,
  before: string,
  edit: Edit,
  signal: AbortSignal,
): Promise<{ edited: Edited; warning: string }> {
  const readings = readingsOf(before, edit);
  const [literal] = readings;
  if (!literal || literal.text === before) {
    throw new EditError('That would change nothing. Change "new".', literal?.from);
  }
  const problems = await syntaxProblems(place, literal.text, signal);
  if (problems.length === 0) return { edited: literal, warning: "" };
  for (const edited of readings.slice(1)) {
    const isSound = (await syntaxProblems(place, edited.text, signal)).length === 0;
    if (isSound) return { edited, warning: "" };
  }
  const diagnostics = describeProblems(problems, literal.text);
  if ((await syntaxProblems(place, before, signal)).length > 0) {
    const warning = `\nThe syntax looked broken before, and still does:\n${diagnostics}`;
    return { edited: literal, warning };
  }
  throw new EditError(
    `${edit.path} was not changed, as the edit would break its syntax. It would have read:\n` +
      `${diagnostics}\nMend "new" and try again. If the syntax is right, use write_file.`,
    literal.from,
  );
}

function contextOf({ text, from, to }: Edited): string {
  const lines = linesOf(text);
  const [first, last] = [from - CONTEXT_LINES, to + CONTEXT_LINES];
  if (last - first < MAX_SHOWN_LINES) return numbered(lines, first, last);
  const head = numbered(lines, first, from + CONTEXT_LINES);
  return `${head}\n…\n${numbered(lines, to - CONTEXT_LINES, last)}`;
}

/** Counts a failed edit. After several in a row, the error also shows the file as it is now. */
function countFailure(
  workspace: ThreadWorkspace,
  place: string,
  text: string,
  error: EditError,
): PathError {
  const byFile = failures.get(workspace) ?? new Map<string, { count: number; line: number }>();
  failures.set(workspace, byFile);
  const count = (byFile.get(place)?.count ?? 0) + 1;
  const line = error.line ?? byFile.get(place)?.line ?? 1;
  byFile.set(place, { count, line });
  if (count < FAILURES_BEFORE_REFLECTION) return error;
  const region = numbered(linesOf(text), line - REFLECTION_LINES, line + REFLECTION_LINES);
  return new PathError(
    `${error.message}\n\n${count} edits of this file have failed in a row. It now reads:\n` +
      `${region}\nBefore you edit again, reflect: say why they failed, and what these lines ` +
      'should become. Then make one small edit, by "from" and "to" if the text is hard to match.',
  );
}
