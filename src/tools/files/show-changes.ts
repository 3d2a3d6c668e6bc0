import { z } from "zod";
import { clip } from "../../team/text/text.ts";
import type { Tool, ToolResult } from "../../team/tool.ts";
import type { Snapshot } from "../../workspace/checkout/snapshot.ts";
import type { TreeEntry } from "../../workspace/git/git.ts";
import { readableDiff } from "../../workspace/git/readable-diff.ts";
import { hasMergedSince } from "../../workspace/hand-over/conflicts.ts";
import { deliveredTree } from "../../workspace/hand-over/hand-over.ts";
import { attachedFiles } from "../../workspace/thread/attachments.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";
import { defineTool } from "../shared/define-tool.ts";
import { asFailure, fromCwd } from "./failures.ts";

const MAX_TOKENS = 8000;
const FLAGS = ["--stat", "--patch", "--find-renames", "--no-ext-diff", "--no-textconv"];

/** The data of `show_changes`. */
export type Changes = {
  /** The files as they are, for a later call's `since`. */
  checkpoint: string;
  /** The diff starts at `since`. */
  isPartial: boolean;
  paths: string[];
  /** The files that have lost lines. */
  shortened: string[];
};

export function showChangesTool(workspace: ThreadWorkspace): Tool {
  async function show(now: Snapshot, signal: AbortSignal, since?: string): Promise<ToolResult> {
    const { git } = now.history;
    const earlier = since && (await earlierTree(now, since));
    const trees = [earlier || (await givenTree(now)), await deliveredTree(git, now.checkpoint)];
    const diff = await readableDiff(git, FLAGS, trees, signal);
    const counts = await git.list(["diff-tree", "-r", "-z", "--numstat", "--no-renames", ...trees]);
    const shortened = counts
      .flatMap((line) => /^\d+\t[1-9]\d*\t(.*)/s.exec(line)?.[1] ?? [])
      .map((path) => fromCwd(workspace, path));
    const paths = counts.map((line) => fromCwd(workspace, line.replace(/^\S+\t\S+\t/, "")));
    const data: Changes = {
      paths,
      checkpoint: now.checkpoint,
      isPartial: Boolean(earlier),
      shortened,
    };
    const shown = clip(diff, MAX_TOKENS);
    const rest = shown === diff ? "" : "\nUse read_file for what is left out.";
    return { text: shown ? shown + rest : "Nothing has changed.", data };
  }

  const tool = defineTool({
    name: "show_changes",
    description: "Shows all that the team has changed so far, as a diff.",
    schema: z.object({ since: z.string().optional() }),
    readOnly: true,
    run: ({ since }, { signal }) =>
      workspace.view(signal, (now) => show(now, signal, since)).catch(asFailure),
  });
  // Only an action's code knows checkpoints.
  return { ...tool, parameters: { type: "object", properties: {} } };
}

/** Undefined when the files do not descend from the checkpoint, as in another repository, or hold a later merge. */
async function earlierTree(now: Snapshot, since: string): Promise<string | undefined> {
  const { history } = now;
  if (!(await history.log(now.checkpoint)).some(({ id }) => id === since)) return undefined;
  if (await hasMergedSince(now, since)) return undefined;
  // An attachment that has been erased must not come back as removed lines.
  const tree = await deliveredTree(history.git, await history.withAttachments(since));
  const present = new Set((await history.git.entries(tree)).map(({ path }) => path));
  const attached = (await attachedEntries(now)).filter(({ path }) => !present.has(path));
  if (attached.length === 0) return tree;
  return history.git.buildTree(async (index) => {
    await index.bytes(["read-tree", tree]);
    await index.stage(attached);
  });
}

/** What the team was given. Outside a repository that is people's attachments, as they came. */
async function givenTree(now: Snapshot): Promise<string> {
  const attached = await attachedEntries(now);
  if (attached.length === 0) return now.start.checkpoint;
  return now.history.git.buildTree((index) => index.stage(attached));
}

async function attachedEntries(now: Snapshot): Promise<TreeEntry[]> {
  const attached = now.source.kind === "empty" ? [...(await attachedFiles(now))] : [];
  return attached.map(([path, id]) => ({ path, id, mode: "100644" }));
}
