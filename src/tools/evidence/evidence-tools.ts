import { z } from "zod";
import type { Tool } from "../../team/tool.ts";
import { describeError } from "../../team/util/errors.ts";
import { ATTACHMENTS_FOLDER, staysOutOfPatch } from "../../workspace/files/reserved-names.ts";
import { overlay } from "../../workspace/git/overlay.ts";
import { readLinkedIssue } from "../../workspace/github/issues.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";
import { describePatch } from "../../workspace/trial/describe-patch.ts";
import { withTestsOf } from "../../workspace/trial/trees.ts";
import { defineTool } from "../shared/define-tool.ts";
import { checkpoint } from "./trial-tools.ts";

/** The tools of the `evidence` group that run no code. */
export function evidenceTools(workspace: ThreadWorkspace, canRun: boolean): Tool[] {
  return [issueTool(workspace), patchTool(workspace, canRun), adoptTool(workspace), recordTool()];
}

function issueTool({ source }: ThreadWorkspace): Tool {
  return defineTool({
    name: "read_issue",
    description: "Reads the repository's GitHub issue that one of the links names.",
    schema: z.object({ links: z.string() }),
    async run({ links }, { signal }) {
      try {
        const issue = await readLinkedIssue(links, source, signal);
        return issue ? { text: issue.title, data: issue } : "No issue is linked.";
      } catch (error) {
        signal.throwIfAborted();
        return { text: describeError(error), failed: true };
      }
    },
  });
}

function patchTool(workspace: ThreadWorkspace, canRun: boolean): Tool {
  return defineTool({
    name: "describe_patch",
    description: "Describes what the files change in the untouched repository.",
    schema: z.object({}),
    async run(_args, { signal }) {
      const patch = await workspace.inspect(signal, describePatch);
      const text = [...patch.code, ...patch.tests].join("\n") || "Nothing has changed.";
      return { text, data: { ...patch, canRun } };
    },
  });
}

function adoptTool(workspace: ThreadWorkspace): Tool {
  return defineTool({
    name: "adopt",
    description: "Makes the files those of a checkpoint, which may be another worktree's.",
    schema: z.object({
      checkpoint,
      reproductionFrom: checkpoint.optional(),
      testsFrom: checkpoint.optional(),
    }),
    run: (args, { signal }) =>
      workspace.transact(signal, async (now) => {
        const { git } = now.history;
        for (const each of Object.values(args)) {
          if (each && each !== now.checkpoint) await now.history.recover(each, signal);
        }
        const base = args.checkpoint;
        const tested = args.testsFrom ? await withTestsOf(now, base, args.testsFrom) : base;
        const scripts = args.reproductionFrom ?? now.checkpoint;
        const scripted = await overlay(git, tested, scripts, staysOutOfPatch);
        // People may have attached files since either checkpoint.
        const present = new Set((await git.entries(now.checkpoint)).map(({ path }) => path));
        const isAttached = (path: string): boolean =>
          present.has(path) && path.split("/").includes(ATTACHMENTS_FOLDER);
        await workspace.tree.reset(await overlay(git, scripted, now.checkpoint, isAttached));
        const adopted = await workspace.commit(now, "adopt");
        return { text: adopted.changed.join("\n"), checkpoint: adopted.checkpoint };
      }),
  });
}

function recordTool(): Tool {
  return defineTool({
    name: "record_evidence",
    description:
      "Sets what the closing message and the pull request say of the files as they are. " +
      "The first paragraph also heads the patch.",
    schema: z.object({ text: z.string() }),
    run: async ({ text }) => ({ text: "Recorded.", evidence: { text } }),
  });
}
