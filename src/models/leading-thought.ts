import type { ModelRequest } from "../team/model.ts";

export type Prompt = Pick<ModelRequest, "system" | "messages">;

const FENCE = /^\s*(`{3,})thinking[ \t\r]*\n/i;
const UNFINISHED_FENCE = /^\s*(?:`{1,2}|`{3,}([a-z]{0,8})[ \t\r]*)$/i;
const FENCE_LINE = /^[ \t]*(`{3,})(.*)$/gm;
const BLOCK = /^\s*<(analysis|internal)>/i;
const WRAPPER = /^<(answer|final)>\s*/i;

function asksFor({ system, messages }: Prompt, name: string): boolean {
  const mention = new RegExp(
    `(<|\`{3})${name}\\b|\\b${name}[\`"']? (tag|(code )?(block|fence))`,
    "i",
  );
  return (
    mention.test(system) || messages.some(({ role, text }) => role === "user" && mention.test(text))
  );
}

/** Undefined while the fence is open. The thought may hold code blocks of its own. */
function afterFence(body: string, opener: string): string | undefined {
  let isInCode = false;
  for (const { 0: line, 1: ticks = "", 2: info = "", index } of body.matchAll(FENCE_LINE)) {
    if (ticks.length < opener.length) continue;
    if (!isInCode && !info.trim()) return body.slice(index + line.length);
    isInCode = info.trim() !== "";
  }
  return undefined;
}

function unwrapped(text: string, prompt: Prompt, isComplete: boolean): string {
  if (!isComplete && /^<[a-z]{0,6}$/i.test(text)) return "";
  const [opener, name] = WRAPPER.exec(text) ?? [];
  if (!opener || !name || asksFor(prompt, name)) return text;
  const closer = isComplete ? `</${name}>` : `</${name}>|<(/[a-z]{0,6})?$`;
  return text.slice(opener.length).replace(new RegExp(closer, "i"), "").trimEnd();
}

/**
 * Takes out a thought in a form that an answer can have too. So it counts only at the start of a
 * reply, and only when the prompt did not ask for that form.
 */
export function withoutLeadingThought(text: string, prompt: Prompt, isComplete: boolean): string {
  const partial = isComplete ? null : UNFINISHED_FENCE.exec(text);
  if (partial && "thinking".startsWith(partial[1]?.toLowerCase() ?? "")) return "";
  const [fence, ticks] = FENCE.exec(text) ?? [];
  const name = fence ? "thinking" : BLOCK.exec(text)?.[1];
  if (!name || asksFor(prompt, name)) return text;
  const rest = fence
    ? afterFence(text.slice(fence.length), ticks ?? "")
    : text.split(new RegExp(`</${name}>(.*)`, "is"))[1];
  if (rest?.trim()) return unwrapped(rest.trimStart(), prompt, isComplete);
  // An analysis that nothing follows is the answer.
  return isComplete && !fence ? text : "";
}
