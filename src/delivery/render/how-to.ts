import type { ChatPort } from "../../ports/chat.ts";

export type HintPlace = Pick<ChatPort, "typed">;

/** How a person says this to the bot, as the end of a sentence. */
export function howTo({ typed }: HintPlace, words: string, button?: string): string {
  if (typed) return `type ${words}`;
  return `${button ? `press **${button}** or ` : ""}mention me with ${words}`;
}
