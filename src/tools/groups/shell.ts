import type { Tool, ToolGroup } from "../../team/tool.ts";
import type { Workspace } from "../../workspace/commands/port.ts";
import type { Sandbox } from "../../workspace/sandbox/port.ts";
import { installTool } from "../commands/install-tool.ts";
import { shellTool } from "../commands/shell-tool.ts";
import { debugTool } from "../debug/debug-tool.ts";
import { afterSetup } from "../shared/after-setup.ts";
import type { GroupContext } from "./context.ts";

export function shellTools(workspace: Workspace, sandbox: Sandbox): Tool[] {
  return [
    shellTool(workspace, sandbox),
    installTool(workspace, sandbox),
    debugTool(workspace, sandbox),
  ];
}

export async function load(context: GroupContext): Promise<ToolGroup> {
  const workspace = await context.workspace();
  const offer = await workspace.sandbox();
  if ("off" in offer) return { off: offer.off };
  const tools = shellTools(workspace, offer.sandbox).map((tool) => afterSetup(tool, workspace));
  if (context.settings.sandbox.kind !== "host") return { tools };
  // On the host a command reaches beyond the files, which is all that a restart undoes.
  return { tools: tools.map((tool) => ({ ...tool, repeatable: false })) };
}
