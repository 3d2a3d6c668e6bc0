import type { ModelRequest } from "../../team/model.ts";
import type { Fields } from "../json.ts";

/**
 * The positions of the turns that end a prefix for Claude to cache. With the system prompt's mark
 * they make four at most, which is the limit. A mark finds an earlier entry only within 20 blocks.
 */
export function turnsToCache({ messages, tools, expectsCall }: ModelRequest): Set<number> {
  const lastReply = messages.findLastIndex((turn) => turn.role === "assistant");
  // A write costs more than plain input, so the end is marked only when a tool loop may read it.
  if (!tools || expectsCall) return new Set([lastReply]);
  // An action with a memory of its own keeps no prompt, so its next turn shares only this much.
  const lastPost = messages.findLastIndex(
    (turn) => turn.role === "assistant" && !turn.toolCalls?.length,
  );
  // The request before ended just ahead of the last reply, which can be more than 20 blocks back.
  return new Set([lastPost, lastReply - 1, messages.length - 1]);
}

export function withCacheMark(blocks: Fields[]): Fields[] {
  return blocks.with(-1, { ...blocks.at(-1), cache_control: { type: "ephemeral" } });
}
