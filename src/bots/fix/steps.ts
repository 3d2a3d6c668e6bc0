import type { ActionContext } from "../../team/action-context.ts";
import type { Json } from "../../team/message.ts";
import type { Patch } from "../../workspace/trial/findings.ts";
import { WRITING_TOOLS } from "../shared/offers.ts";

export const REPRODUCE = "Reproduce";
export const WRITE_PATCH = "WritePatch";
export const VERIFY_PATCH = "VerifyPatch";
export const SELECT_PATCH = "SelectPatch";

export const TOOLS = ["repo", "files", "shell", "test", "evidence"];
export const CODING_TOOLS = [...WRITING_TOOLS, "find_symbol", "search_by_meaning", "debug_run"];

/** For the tools that nothing can go on without. */
async function mustCall(
  context: ActionContext,
  name: string,
  args?: Record<string, Json>,
): Promise<Json | undefined> {
  const { failed, text, data } = await context.tool(name, args);
  if (failed) throw new Error(text);
  return data;
}

export async function currentPatch(context: ActionContext): Promise<Patch> {
  return (await mustCall(context, "describe_patch")) as Patch;
}

export async function adopt(
  context: ActionContext,
  checkpoint: string,
  parts: { reproductionFrom?: string | undefined; testsFrom?: string | undefined } = {},
): Promise<void> {
  const { reproductionFrom = null, testsFrom = null } = parts;
  await mustCall(context, "adopt", { checkpoint, reproductionFrom, testsFrom });
}

export function isEmpty({ code, tests }: Patch): boolean {
  return code.length + tests.length === 0;
}
