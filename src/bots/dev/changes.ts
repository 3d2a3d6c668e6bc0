import type { ActionContext } from "../../team/action-context.ts";
import { fenced } from "../../team/code-blocks.ts";

/** The team's diff, for a prompt. Posts hold no code, so this is how one role sees another's work. */
export async function changesSoFar(context: ActionContext): Promise<string> {
  const { text, failed } = await context.tool("show_changes");
  return failed ? "The changes cannot be shown." : `The changes so far:\n${fenced(text, "diff")}`;
}
