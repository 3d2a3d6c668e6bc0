import { mkdir, rename } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { z } from "zod";
import { syntaxProblems } from "../../code/parse/syntax.ts";
import { decodeFile, UTF8 } from "../../team/text/encoding.ts";
import { plural } from "../../team/text/text.ts";
import type { Tool, ToolResult } from "../../team/tool.ts";
import { entryAt, remove } from "../../workspace/files/disk.ts";
import {
  PathError,
  readRegular,
  resolveInside,
  writeRegular,
} from "../../workspace/files/paths.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";
import { asFailure, notFound } from "../files/failures.ts";
import { isAtOrUnder } from "../files/read-tools.ts";
import { bytesFor, linesOf, withEachLineEndOf } from "../files/text.ts";
import { defineTool } from "../shared/define-tool.ts";
import { describeProblems } from "./edit-errors.ts";

interface Done {
  text: string;
  /** Where content was put. */
  place?: string;
}

export const filePath = z.string().min(1);

/** These tools are repeatable because a restart first returns the files to the last logged state. */
function changeTool<Schema extends z.ZodObject>(
  workspace: ThreadWorkspace,
  tool: { name: string; description: string; schema: Schema },
  work: (
    args: z.output<Schema>,
    touch: (place: string) => void,
    signal: AbortSignal,
  ) => Promise<Done>,
): Tool {
  async function run(args: z.output<Schema>, signal: AbortSignal): Promise<ToolResult> {
    const { value, checkpoint, changed } = await workspace.edit(
      tool.name,
      (touch) => work(args, touch, signal),
      signal,
    );
    const warning = value.place ? await ignoredWarning(workspace, value.place, changed) : "";
    return { text: value.text + warning, checkpoint };
  }
  return defineTool({
    ...tool,
    repeatable: true,
    run: (args, { signal }) => run(args, signal).catch(asFailure),
  });
}

export async function ignoredWarning(
  workspace: ThreadWorkspace,
  place: string,
  changed: string[],
): Promise<string> {
  const path = relative(workspace.root, place);
  const isOnlyChange = changed.length === 1 && join(workspace.cwd, changed[0] ?? "") === place;
  if (isOnlyChange || (await workspace.tree.tracked()).some((file) => isAtOrUnder(file, path)))
    return "";
  await workspace.nameAsLeftOut(path);
  return "\nThat path is ignored, so it will not be kept or delivered.";
}

export function writeFileTool(workspace: ThreadWorkspace): Tool {
  const tool = {
    name: "write_file",
    description: "Creates a file, with its folders, or replaces all of its content.",
    schema: z.object({ path: filePath, content: z.string() }),
  };
  return changeTool(workspace, tool, async ({ path, content }, touch, signal) => {
    if (path.endsWith("/")) throw new PathError(`${path} names a folder. Name a file in it.`);
    const place = await resolveInside(workspace, path);
    const present = await readRegular(place, path);
    const before = (present && decodeFile(present)) ?? { text: "", encoding: UTF8 };
    const text = withEachLineEndOf(
      before.text,
      before.encoding.hasMark ? content.replace(/^\uFEFF/, "") : content,
    );
    const bytes = bytesFor(path, text, before.encoding);
    touch(place);
    await writeRegular(place, path, bytes);
    // Only a warning: teams save drafts with this tool, and let their tests judge them.
    const problems = await syntaxProblems(place, text, signal);
    const warning =
      problems.length > 0 ? `\nIts syntax looks broken:\n${describeProblems(problems, text)}` : "";
    return { text: `Wrote ${path} (${plural(linesOf(text).length, "line")}).${warning}`, place };
  });
}

export function deleteFileTool(workspace: ThreadWorkspace): Tool {
  const tool = {
    name: "delete_file",
    description: "Deletes a file, or a folder with everything in it.",
    schema: z.object({ path: filePath }),
  };
  return changeTool(workspace, tool, async ({ path }, touch) => {
    const place = await existing(workspace, path);
    touch(place);
    await remove(place);
    return { text: `Deleted ${path}.` };
  });
}

export function moveFileTool(workspace: ThreadWorkspace): Tool {
  const tool = {
    name: "move_file",
    description: "Moves or renames a file or a folder.",
    schema: z.object({ from: filePath, to: z.string().min(1).describe("Its whole new path.") }),
  };
  return changeTool(workspace, tool, async ({ from, to }, touch) => {
    const origin = await existing(workspace, from);
    const place = await resolveInside(workspace, to, "keep");
    if (await entryAt(place)) {
      throw new PathError(`${to} already exists. Give a whole new path, or delete it first.`);
    }
    if (place.startsWith(`${origin}/`)) {
      throw new PathError(`${from} cannot be moved into itself. Choose a path outside it.`);
    }
    touch(origin);
    touch(place);
    await mkdir(dirname(place), { recursive: true });
    await rename(origin, place);
    return { text: `Moved ${from} to ${to}.`, place };
  });
}

/** The entry itself, so that a link is deleted or moved, not what it points to. */
async function existing(workspace: ThreadWorkspace, path: string): Promise<string> {
  const place = await resolveInside(workspace, path, "keep");
  if (`${workspace.cwd}/`.startsWith(`${place}/`)) {
    throw new PathError(`${path} is the whole workspace. Name a file or a folder in it.`);
  }
  if (!(await entryAt(place))) throw await notFound(workspace, path);
  return place;
}
