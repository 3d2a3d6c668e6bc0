import { realpath } from "node:fs/promises";
import { join, relative } from "node:path";
import { failureOf, lastWork } from "../../code/trace/failure.ts";
import { type Focus, isInFocus, parseFocus } from "../../code/trace/focus.ts";
import { showCalls } from "../../code/trace/show-calls.ts";
import { Sources } from "../../code/trace/sources.ts";
import type { Call } from "../../code/trace/trace.ts";
import { mapTraceback } from "../../code/trace/traceback.ts";
import type { ToolResult } from "../../team/tool.ts";
import type { RunCommand } from "../../workspace/commands/command-call.ts";
import { endingOf, plainText, shownOutput } from "../../workspace/commands/output.ts";
import type { Workspace } from "../../workspace/commands/port.ts";
import { readText, sourceFiles } from "../../workspace/commands/workspace-files.ts";
import { SCRATCH_FOLDER } from "../../workspace/sandbox/port.ts";
import { runTraced } from "./traced-run.ts";

const OUTPUT_LENGTH = 2500;
const FUNCTIONS_NAMED = 15;

const IMPORT = /^\s*(import|from)\s/;

const LEGEND = "Lines that ran, by call. A comment gives the values after its line ran.";
const EXPLAIN =
  "Explain these lines one by one: what each should do, and what it did. Name the first line " +
  "where they differ before you edit anything.";
const NOT_TRACED =
  "No lines were traced: only Python and Node code in the project's own files is, and a " +
  "Python module's import only when `focus` names its file.";

export async function debugRun(
  workspace: Workspace,
  request: { command: string; focus?: string | undefined },
  run: RunCommand,
): Promise<ToolResult> {
  // The sandbox shows the workspace at its real path.
  const root = await realpath(workspace.root);
  const sources = new Sources({
    root,
    cwd: join(root, relative(workspace.root, workspace.cwd)),
    scratchFolder: SCRATCH_FOLDER,
    read: (path) => readText(root, path),
    list: () => sourceFiles(root, root),
  });
  const focus = request.focus ? parseFocus(request.focus, root) : undefined;
  const { ran, calls, cut } = await runTraced({ root, command: request.command, focus }, run);

  const output = plainText(ran.output);
  const failure = failureOf(calls, output, ran.exitCode);
  const focused = focus ? calls.filter((call) => isInFocus(call, focus)) : [];
  const trace = await showCalls({ anchor: failure ?? lastWork(calls), focused }, sources);
  const isExplained = ran.exitCode === 0 || (trace !== "" && (await showsCause(failure, sources)));
  const traceback = isExplained ? "" : await mapTraceback(output, sources);

  const sections = [
    `${(await shownOutput(workspace, ran.output, OUTPUT_LENGTH)) || "(no output)"}\n${endingOf(ran)}`,
    focus && trace && focused.length === 0 ? missedFocus(focus, calls) : "",
    trace ? `${LEGEND}\n\n${trace}` : NOT_TRACED,
    cut ? "The trace grew too large and was cut short. Run one test, or a smaller input." : "",
    traceback && `The project's code that the output points to:\n\n${traceback}`,
    trace || traceback ? EXPLAIN : "",
  ];
  return {
    text: plainText(sections.filter(Boolean).join("\n\n")).toWellFormed(),
    data: { exitCode: ran.exitCode, traced: trace !== "" },
    ...(ran.limit ? { failed: true } : {}),
  };
}

/** Imports are not traced, so a failure on an import's line does not show its cause. */
async function showsCause(failure: Call | undefined, sources: Sources): Promise<boolean> {
  const step = failure?.steps.findLast((one) => one.raised);
  if (!failure || !step) return false;
  const code = (await sources.lines(failure.file))?.[step.line - 1];
  return code !== undefined && !IMPORT.test(code);
}

function missedFocus(focus: Focus, calls: Call[]): string {
  const names = new Set(calls.map((call) => call.name).filter((name) => !name.startsWith("<")));
  const last = [...names].slice(-FUNCTIONS_NAMED).join(", ");
  const advice = last ? ` Functions that did run: ${last}.` : "";
  return `Nothing that ran matches the focus ${JSON.stringify(focus.given)}.${advice}`;
}
