import type { Tool } from "../team/tool.ts";
import type { Workspace } from "../workspace/commands/port.ts";
import type { Sandbox } from "../workspace/sandbox/port.ts";
import { installTool } from "./commands/install-tool.ts";
import { runTestsTool } from "./commands/run-tests-tool.ts";
import { shellTool } from "./commands/shell-tool.ts";
import { debugTool } from "./debug/debug-tool.ts";

/** The `shell` group. */
export function shellTools(workspace: Workspace, sandbox: Sandbox): Tool[] {
  return [
    shellTool(workspace, sandbox),
    installTool(workspace, sandbox),
    debugTool(workspace, sandbox),
  ];
}

/** The `test` group. */
export function testTools(workspace: Workspace, sandbox: Sandbox): Tool[] {
  return [runTestsTool(workspace, sandbox), installTool(workspace, sandbox)];
}
