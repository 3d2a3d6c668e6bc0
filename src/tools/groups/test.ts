import type { Tool, ToolGroup } from "../../team/tool.ts";
import type { Workspace } from "../../workspace/commands/port.ts";
import type { Sandbox } from "../../workspace/sandbox/port.ts";
import { installTool } from "../commands/install-tool.ts";
import { runTestsTool } from "../commands/run-tests-tool.ts";
import { afterSetup } from "../shared/after-setup.ts";
import type { GroupContext } from "./context.ts";

export function testTools(workspace: Workspace, sandbox: Sandbox): Tool[] {
  return [runTestsTool(workspace, sandbox), installTool(workspace, sandbox)];
}

export async function load(context: GroupContext): Promise<ToolGroup> {
  const workspace = await context.workspace();
  const offer = await workspace.sandbox();
  if ("off" in offer) return { off: offer.off };
  return { tools: testTools(workspace, offer.sandbox).map((tool) => afterSetup(tool, workspace)) };
}
