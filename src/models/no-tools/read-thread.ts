import type { ModelMessage, ModelRequest } from "../../team/model.ts";
import { isRecord } from "../../team/text/text.ts";
import { isSubmit } from "../../team/turn/submit.ts";
import { parseJson } from "../json.ts";

export interface Post {
  /** Undefined for a person. */
  role: string | undefined;
  heading: string;
  text: string;
}

export interface Thread {
  posts: Post[];
  /** What the role is asked to do now. */
  prompt: string;
  /** The role's calls since that prompt, and their results. */
  turn: ModelMessage[];
}

const PROMPT = "Your turn";
const BEFORE_HEADING = /^(?=\[(?:[^\]\n:]+: [^\]\n]+|[^\]\n]+, a person[^\]\n]*|Your turn)\])/m;

/** Takes a role's request apart again, by the headings that its messages were given. */
export function readThread({ caller, messages }: ModelRequest): Thread {
  const parts = messages.flatMap((message) => partsOf(message, caller));
  const asked = messages.findLastIndex(
    ({ role, text }) => role === "user" && text.includes(`[${PROMPT}]\n`),
  );
  return {
    posts: parts.filter(({ heading, text }) => heading && heading !== PROMPT && text),
    // A prompt that holds the thread in its own text has no heading.
    prompt: parts.findLast(({ heading }) => heading === PROMPT)?.text ?? "",
    turn: messages.slice(Math.max(asked, 0) + 1),
  };
}

function partsOf(message: ModelMessage, caller: string): Post[] {
  if (message.role === "tool") return [];
  if (message.role === "assistant") {
    const { text, toolCalls = [] } = message;
    const result = parseJson(toolCalls.find(isSubmit)?.arguments ?? "");
    const submitted = isRecord(result) ? String(result.text ?? "") : "";
    return [{ role: caller, heading: caller, text: toolCalls.length > 0 ? submitted : text }];
  }
  return message.text.split(BEFORE_HEADING).map((part) => {
    const [, heading = "", text = ""] = /^\[([^\]\n]*)\](.*)$/s.exec(part) ?? [];
    const role = heading.includes(", a person") ? undefined : heading.split(": ")[0];
    return { role, heading, text: text.trim() };
  });
}
