import type { ModelRequest } from "../team/model.ts";
import type { Fields } from "./json.ts";

/**
 * The positions of the turns that end a prefix for Claude to cache. With the system prompt's mark
 * they make four at most, which is the limit. A mark finds an earlier entry only within 20 blocks.
 */
export function turnsToCache({ messages, tools, expectsCall }: ModelRequest): Set<number> {
  // What follows the role's own last post changes with each of its turns, and what precedes it stays.
  const lastPost = messages.findLastIndex(
    (turn) => turn.role === "assistant" && !turn.toolCalls?.length,
  );
  // A write costs more than plain input, so the end is marked only when a tool loop may read it.
  if (!tools || expectsCall) return new Set([lastPost]);
  // One round of parallel calls can add more than 20 blocks.
  const previousEnd = messages.findLastIndex((turn) => turn.role === "assistant") - 1;
  return new Set([lastPost, previousEnd, messages.length - 1]);
}

export function withCacheMark(blocks: Fields[]): Fields[] {
  return blocks.with(-1, { ...blocks.at(-1), cache_control: { type: "ephemeral" } });
}
