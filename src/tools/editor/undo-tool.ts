import { relative } from "node:path";
import { z } from "zod";
import { listOf } from "../../team/text/text.ts";
import type { Tool, ToolResult } from "../../team/tool.ts";
import type { Snapshot } from "../../workspace/checkout/snapshot.ts";
import { PathError, resolveInside } from "../../workspace/files/paths.ts";
import { MergeConflict, mergeTrees } from "../../workspace/git/merge.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";
import { asFailure, fromCwd } from "../files/failures.ts";
import { defineTool } from "../shared/define-tool.ts";

/** Checkpoints' messages tell what can be undone and what has been, so a restart loses neither. */
const UNDOABLE = /^change ((?:edit|write|delete|move)_file)$/;
const UNDONE = "undo ";
const MAX_NAMED = 10;

export function undoEditTool(workspace: ThreadWorkspace): Tool {
  return defineTool({
    name: "undo_edit",
    description: "Takes back the last edit, write, move or deletion. Repeat it to go further back.",
    schema: z.object({ path: z.string().optional().describe("Only this file's.") }),
    repeatable: true,
    run: ({ path }, { signal }) =>
      workspace.transact(signal, (now) => undo(workspace, now, path)).catch(asFailure),
  });
}

async function undo(
  workspace: ThreadWorkspace,
  now: Snapshot,
  path: string | undefined,
): Promise<ToolResult> {
  const { git } = now.history;
  const top = path ? relative(workspace.root, await resolveInside(workspace, path)) : "";
  const named = (paths: string[]): string =>
    listOf(paths.slice(0, MAX_NAMED).map((each) => fromCwd(workspace, each)));
  const log = await now.history.log(now.checkpoint);
  const messages = new Set(log.map(({ message }) => message));
  for (const [index, { id, message }] of log.entries()) {
    const tool = UNDOABLE.exec(message)?.[1];
    const parent = log[index + 1]?.id;
    if (!tool || !parent || messages.has(UNDONE + id)) continue;
    const paths = await git.changedPaths(parent, id);
    if (top && !paths.some((each) => `${each}/`.startsWith(`${top}/`))) continue;
    // A merge keeps whatever commands and other edits have done since.
    const isLast = id === now.checkpoint;
    const merging = isLast ? git.treeOf(parent) : mergeTrees(git, id, parent, now.checkpoint);
    const tree = await merging.catch((error) => {
      if (!(error instanceof MergeConflict)) throw error;
      throw new PathError(
        `The last ${tool} cannot be undone, as that part of ${named(error.paths)} has changed ` +
          "since. Use edit_file to put it right.",
      );
    });
    if (tree === (await git.treeOf(now.checkpoint))) continue;
    const only = paths.length <= MAX_NAMED ? paths : undefined;
    await workspace.tree.reset(tree, only);
    const { checkpoint } = await workspace.commit(now, UNDONE + id, [], only);
    return { text: `Undid ${tool} of ${named(paths)}.`, checkpoint };
  }
  const of = path ? ` of ${path}` : "";
  throw new PathError(`There is no edit${of} to undo. What commands changed cannot be undone.`);
}
