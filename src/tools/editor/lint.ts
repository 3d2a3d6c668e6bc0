import { stripVTControlCharacters } from "node:util";
import { abridged, oneLine } from "../../team/text/text.ts";
import type { CommandResult, Sandbox } from "../../workspace/sandbox/port.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";
import { linesOf } from "../files/text.ts";

const MAX_LINT_MS = 60_000;
const MAX_FINDINGS = 20;
const NOT_FOUND = 127;
/** Source quoted under a finding, and the frame around it. */
const CODE_FRAME = /^\s*(?:>\s*)?(?:\d+\s*)?[|│]/;
const POSITION = /(?:^\s*|[:([]|line )(\d+)[:,)]/;

/** Kept between a run's actions, each of which gets tools of its own. */
const lastRuns = new WeakMap<ThreadWorkspace, { tree: string; result: CommandResult }>();

interface LintJob {
  workspace: ThreadWorkspace;
  sandbox: Sandbox;
  script: string;
  signal: AbortSignal;
}

/** Makes a change between two runs of the lint command, and says what is new in the second. */
export async function lintAround(
  job: LintJob,
  line: number,
  change: () => Promise<void>,
): Promise<string> {
  const before = await lint(job);
  await change();
  const after = await lint(job);
  if (after.limit) return `Lint was skipped, as it ran into its ${after.limit} limit.`;
  if (after.exitCode === NOT_FOUND) return `Lint could not run: ${oneLine(after.output, 200)}`;
  const findings = newFindings(before.output, after.output, line).filter(
    // A command that passes may still warn, but its summary line is not a finding.
    (finding) => after.exitCode !== 0 || POSITION.test(finding),
  );
  if (findings.length === 0) {
    const hasBegunToFail = before.exitCode === 0 && after.exitCode !== 0;
    return hasBegunToFail ? "Lint now fails, and did not before." : "Lint finds nothing new.";
  }
  const lines = findings.map((finding) => oneLine(finding, 300));
  return `New lint findings:\n${abridged(lines, MAX_FINDINGS, "… and ").join("\n")}`;
}

async function lint({ workspace, sandbox, script, signal }: LintJob): Promise<CommandResult> {
  const last = lastRuns.get(workspace);
  // A command that is too slow once would hold up every edit.
  if (last?.result.limit === "time") return last.result;
  const tree = await workspace.tree.record();
  if (last?.tree === tree) return last.result;
  const { root, cwd, commands } = workspace;
  const timeoutMs = Math.min(commands.timeoutMs ?? MAX_LINT_MS, MAX_LINT_MS);
  const command = { script, workspace: root, cwd, env: commands.env, timeoutMs, signal };
  const ran = await sandbox.run(command);
  // What a linter fixes or leaves behind is no part of the edit.
  await workspace.tree.reset(tree);
  const output = stripVTControlCharacters(ran.output).replaceAll(`${cwd}/`, "");
  lastRuns.set(workspace, { tree, result: { ...ran, output } });
  return { ...ran, output };
}

/**
 * Lines are compared without their numbers, which an edit shifts. Where a finding now occurs
 * more often, those nearest to the edit are the new ones.
 */
function newFindings(before: string, after: string, line: number): string[] {
  const keyOf = (text: string): string => text.replace(/\b\d+(\.\d+)?(m?s)?\b|\s+/g, "");
  const isFinding = (text: string): boolean => /\p{L}/u.test(text) && !CODE_FRAME.test(text);
  const distance = (text: string): number => Math.abs(Number(POSITION.exec(text)?.[1] ?? 0) - line);
  const known = new Map<string, number>();
  for (const text of linesOf(before)) known.set(keyOf(text), (known.get(keyOf(text)) ?? 0) + 1);
  const farthestFirst = linesOf(after)
    .filter(isFinding)
    .map((text, index) => ({ text, index, distance: distance(text) }))
    .sort((a, b) => b.distance - a.distance);
  const fresh: typeof farthestFirst = [];
  for (const finding of farthestFirst) {
    const left = known.get(keyOf(finding.text)) ?? 0;
    if (left > 0) known.set(keyOf(finding.text), left - 1);
    else fresh.push(finding);
  }
  return fresh.sort((a, b) => a.index - b.index).map(({ text }) => text);
}
