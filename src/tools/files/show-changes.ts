import { z } from "zod";
import { clip } from "../../team/text.ts";
import type { Tool } from "../../team/tool.ts";
import { defineTool } from "../define-tool.ts";
import { attachedFiles } from "../workspace/attachments.ts";
import { deliveredTree } from "../workspace/hand-over.ts";
import type { Snapshot, ThreadWorkspace } from "../workspace/thread-workspace.ts";
import { asFailure } from "./failures.ts";

const MAX_TOKENS = 8000;
const FLAGS = ["--stat", "--patch", "--find-renames", "--no-ext-diff", "--no-textconv"];

export function showChangesTool(workspace: ThreadWorkspace): Tool {
  return defineTool({
    name: "show_changes",
    description: "Shows all that the team has changed so far, as a diff.",
    schema: z.object({}),
    repeatable: true,
    run: (_args, { signal }) =>
      workspace
        .read(signal, async (now) => {
          const { git } = now.history;
          const trees = [await givenTree(now), await deliveredTree(git, now.checkpoint)];
          const diff = await git.text(["diff-tree", ...FLAGS, ...trees], { signal });
          const shown = clip(diff, MAX_TOKENS);
          const rest = shown === diff ? "" : "\nUse read_file for what is left out.";
          return { text: shown ? shown + rest : "Nothing has changed." };
        })
        .catch(asFailure),
  });
}

/** What the team was given. Outside a repository that is people's attachments, as they came. */
async function givenTree(now: Snapshot): Promise<string> {
  const attached = now.source.kind === "empty" ? [...(await attachedFiles(now))] : [];
  if (attached.length === 0) return now.start.checkpoint;
  const entries = attached.map(([path, id]) => ({ path, id, mode: "100644" }));
  return now.history.git.buildTree((index) => index.stage(entries));
}
