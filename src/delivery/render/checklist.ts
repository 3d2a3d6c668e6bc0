import type { Run, Subtask } from "../../team/log/state.ts";
import { unfinishedSubtasks } from "../../team/log/subtasks.ts";
import { oneLine } from "../../team/text/text.ts";
import { escapeMarkdown } from "./escape.ts";

const MAX_LINES = 6;
/** A card is one message, and Discord's hold 2,000 characters. */
const MAX_LENGTH = 600;

/** The run's sub-tasks under a heading, or nothing when it has none. */
export function checklist(run: Run): string[] {
  const { subtasks } = run;
  if (subtasks.length === 0) return [];
  const done = subtasks.filter(({ isDone }) => isDone);
  const heading = `**Sub-tasks:** ${done.length} of ${subtasks.length} done`;
  return [heading, ...linesOf(run, [...unfinishedSubtasks(run), ...done.reverse()])];
}

/** What a run that was ended early did not get to. */
export function leftOpen(run: Run): string[] {
  const unfinished = unfinishedSubtasks(run);
  return unfinished.length > 0 ? ["**Left open:**", ...linesOf(run, unfinished)] : [];
}

/** As many of the first as fit, in the order in which they were declared. */
function linesOf(run: Run, subtasks: Subtask[]): string[] {
  const shown: { id: number; line: string }[] = [];
  let room = MAX_LENGTH;
  for (const subtask of subtasks.slice(0, MAX_LINES)) {
    const line = lineOf(run, subtask);
    room -= line.length;
    if (room < 0) break;
    shown.push({ id: subtask.id, line });
  }
  const lines = shown.sort((a, b) => a.id - b.id).map(({ line }) => line);
  const rest = subtasks.length - lines.length;
  return rest > 0 ? [...lines, `… and ${rest} more`] : lines;
}

function lineOf(run: Run, { role, text, turn, isDone }: Subtask): string {
  const isInWork = turn !== undefined && run.open.has(turn);
  const mark = isDone ? "☑️" : isInWork ? "🔄" : "⬜";
  return `${mark} ${escapeMarkdown(`${oneLine(role, 30)}: ${oneLine(text, 60)}`)}`;
}
