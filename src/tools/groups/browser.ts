import type { ToolGroup } from "../../team/tool.ts";
import { browserOf } from "../../workspace/browser/browser.ts";
import { needsApproval } from "../../workspace/setup/consent.ts";
import { browserTool } from "../browser/browser-tool.ts";
import { afterSetup } from "../shared/after-setup.ts";
import type { GroupContext } from "./context.ts";

export async function load({ settings, ...context }: GroupContext): Promise<ToolGroup> {
  const workspace = await context.workspace();
  const browser = await browserOf(workspace);
  if ("off" in browser) return browser;
  // `serve` is a command like any other: it needs the same approval, and on the host is not undone.
  const rules = { approval: needsApproval(settings), repeatable: settings.sandbox.kind !== "host" };
  return { tools: [afterSetup({ ...browserTool(browser), ...rules }, workspace)] };
}
