import type { ToolGroup } from "../../team/tool.ts";
import { pullRequestTarget } from "../../workspace/github/target.ts";
import { needsApproval } from "../../workspace/setup/consent.ts";
import { deleteFileTool, moveFileTool, writeFileTool } from "../editor/change-tools.ts";
import { editFileTool } from "../editor/edit-tool.ts";
import { undoEditTool } from "../editor/undo-tool.ts";
import { describeChangeTool } from "../files/describe-change.ts";
import type { GroupContext } from "./context.ts";
import * as repo from "./repo.ts";

export async function load(context: GroupContext): Promise<ToolGroup> {
  const workspace = await context.workspace();
  // A lint command runs the workspace's code, so an edit must not become a way around approval.
  const lintSandbox = needsApproval(context.settings) ? undefined : () => workspace.sandbox();
  const tools = [
    ...(await repo.load(context)).tools,
    writeFileTool(workspace),
    editFileTool(workspace, lintSandbox),
    undoEditTool(workspace),
    deleteFileTool(workspace),
    moveFileTool(workspace),
  ];
  const { source } = workspace;
  const hasTarget = source.kind === "repo" && pullRequestTarget(source.settings) !== undefined;
  return { tools: hasTarget ? [...tools, describeChangeTool(workspace)] : tools };
}
