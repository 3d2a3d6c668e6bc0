import { randomBytes } from "node:crypto";
import { readdir, rm } from "node:fs/promises";
import { join, relative } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { type CommandResult, SCRATCH_FOLDER } from "../sandbox/port.ts";
import { volumeOf } from "../sandbox/volume.ts";
import type { Workspace } from "./port.ts";
import { replaceFile, scratchFolder } from "./workspace-files.ts";

const LOGS_KEPT = 20;
const FILES_NAMED = 20;

const LIMITS = {
  time:
    "It was stopped at the time limit. If it waits for input or never ends (a server, a game " +
    "loop), run it under `timeout 5 …` or test its parts; otherwise do less at once.",
  memory:
    "It was stopped at the limit on memory and processes. Look for a loop or recursion that " +
    "never ends, or work on less data at once.",
  output:
    "It was stopped for printing too much. Look for a loop that never ends, or send the output " +
    "to a file or through `tail`.",
  disk:
    "It was stopped at the disk limit: the workspace's cap (sandbox.disk), or the room that the " +
    "machine has left. Write less, or make room: `du -ak . | sort -n | tail` shows what is large. " +
    "All its changes to the project's files were undone, and the ignored and temporary files " +
    "that it wrote were removed.",
};

/** How a command ended, and what to try when a limit ended it. */
export function endingOf({ exitCode, limit, removed = [] }: CommandResult): string {
  if (!limit) return `Exit code ${exitCode}.`;
  const own = removed.filter((path) => !path.startsWith(`${SCRATCH_FOLDER}/`));
  return LIMITS[limit] + filesLine("Undone", own);
}

/** Names the first few on a line of its own, if there are any. */
export function filesLine(label: string, paths: string[]): string {
  if (paths.length === 0) return "";
  const more = paths.length > FILES_NAMED ? ` and ${paths.length - FILES_NAMED} more` : "";
  return `\n${label}: ${paths.slice(0, FILES_NAMED).join(", ")}${more}.`;
}

/** Without colours, and without NUL, which Postgres cannot store. */
export function plainText(text: string): string {
  return stripVTControlCharacters(text).replaceAll("\0", "");
}

/** The start and the end of a text, around a note on what lay between them. */
export function clip(text: string, length: number, note = "…"): string {
  if (text.length <= length) return text;
  const { head, tail } = endsOf(text, length);
  return `${head}\n${note}\n${tail}`;
}

/** Output for a model. When it is too long, the whole goes into a log that the text points to. */
export async function shownOutput(
  workspace: Workspace,
  output: string,
  length: number,
): Promise<string> {
  const text = plainText(output).trimEnd();
  if (text.length <= length) return text;
  const { head, tail } = endsOf(text, length);
  const first = lineCount(head) + (text[head.length] === "\n" ? 1 : 0);
  const last = lineCount(text.slice(0, text.length - tail.length - 1));
  const log = await saveLog(workspace, text);
  const advice = log
    ? `All of it is in ${log}: search it with grep, or read on with ` +
      `\`sed -n '${first},${Math.min(last, first + 99)}p' ${log}\`.`
    : "To see it, send the output to a file.";
  return clip(text, length, `[Cut from line ${first} to line ${last}. ${advice}]`);
}

/** The log's path from the working folder, or undefined when it cannot be written. */
export async function saveLog(workspace: Workspace, text: string): Promise<string | undefined> {
  try {
    // We write it after the command, where no cap applies.
    if (volumeOf(workspace.root).spare.kb < (LOGS_KEPT * text.length) / 1024) return undefined;
    const folder = await scratchFolder(workspace.root, "logs");
    const stale = (await readdir(folder)).sort().slice(0, 1 - LOGS_KEPT);
    for (const name of stale) await rm(join(folder, name), { force: true, recursive: true });
    const file = join(folder, `${Date.now().toString(36)}-${randomBytes(2).toString("hex")}.log`);
    await replaceFile(file, `${text}\n`);
    return relative(workspace.cwd, file);
  } catch {
    return undefined;
  }
}

/** The end gets more room, since that is where errors are. Cuts fall between lines where they can. */
function endsOf(text: string, length: number): { head: string; tail: string } {
  const headLength = Math.floor(length / 3);
  const head = text.slice(0, headLength);
  const tail = text.slice(headLength - length);
  const headEnd = head.lastIndexOf("\n");
  const tailStart = tail.indexOf("\n");
  return {
    head: (headEnd > head.length / 2 ? head.slice(0, headEnd) : head).toWellFormed(),
    tail: (tailStart < tail.length / 2 ? tail.slice(tailStart + 1) : tail).toWellFormed(),
  };
}

function lineCount(text: string): number {
  return text.split("\n").length;
}
