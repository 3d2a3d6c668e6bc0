import type { ActionContext } from "../../team/action-context.ts";
import { findCodeBlocks } from "../../team/code-blocks.ts";
import { withFence } from "./file-blocks.ts";

const ASKS_FOR_CODE = /^\W*(please\W+)?(write|implement|complete|create|build)\b/i;

/** What a model is asked after it has evaded the task. */
export const CODE_ONLY =
  "Implement it, with a body that works. Reply with only the code, in one fenced code block.";

/** A small model often describes or copies the code that a task shows, and writes none of its own. */
export function evadesTask(reply: string, task: string): boolean {
  const code = codeIn(reply);
  const shown = squeezed(task);
  const isCopy = [...new Set(code)].every((block) => shown.includes(block));
  const isQuestion = code.length === 0 && reply.includes("?");
  return ASKS_FOR_CODE.test(task) && isCopy && !isQuestion;
}

/** A small model copies what it is shown, so it now sees only people's words. The first reply stands if no code comes. */
export async function askAgain(
  context: ActionContext,
  prompt: string,
  first: string,
): Promise<string> {
  const messages = context.memory.all().filter(({ person }) => person);
  const second = withFence(await context.ask(prompt, { tools: false, stream: true, messages }));
  return codeIn(second).length > 0 ? second : first;
}

/** A reply's code blocks, in a form to compare. */
export function codeIn(reply: string): string[] {
  return findCodeBlocks(withFence(reply)).map(({ code }) => squeezed(code));
}

function squeezed(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}
