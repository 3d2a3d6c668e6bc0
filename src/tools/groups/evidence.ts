import type { ToolGroup } from "../../team/tool.ts";
import { browserOf, needsApprovalToLook } from "../../workspace/browser/browser.ts";
import { needsApproval } from "../../workspace/setup/consent.ts";
import { evidenceTools } from "../evidence/evidence-tools.ts";
import { checkPageTool, findPageTool } from "../evidence/page-tools.ts";
import { trialTools } from "../evidence/trial-tools.ts";
import { afterSetup } from "../shared/after-setup.ts";
import type { GroupContext } from "./context.ts";

/** Only an action's code calls these tools, so no model can make its own proof. */
export async function load(context: GroupContext): Promise<ToolGroup> {
  const workspace = await context.workspace();
  const offer = await workspace.sandbox();
  const runners = "sandbox" in offer ? trialTools(workspace, offer.sandbox) : [];
  const browser = await browserOf(workspace);
  // These run model-written code too.
  const approval = needsApproval(context.settings);
  const tools = [
    ...evidenceTools(workspace, "sandbox" in offer),
    findPageTool(workspace, !("off" in browser)),
    ...("off" in browser
      ? []
      : [
          afterSetup(
            { ...checkPageTool(browser), approval: needsApprovalToLook(context.settings) },
            workspace,
          ),
        ]),
    ...runners.map((tool) => afterSetup({ ...tool, approval }, workspace)),
  ];
  return { tools: tools.map((tool) => ({ ...tool, repeatable: true, internal: true })) };
}
