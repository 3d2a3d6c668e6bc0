import type { Message } from "./message.ts";

const FEW_WORDS = 4;

/** Whether a request is too short to say what it is about, as "ok fix it" is. */
export function isBrief(request: Message | undefined): boolean {
  return (
    request !== undefined && request.text.trim().split(/\s+/, FEW_WORDS + 1).length <= FEW_WORDS
  );
}
