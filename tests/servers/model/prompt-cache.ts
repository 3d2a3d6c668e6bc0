import { createHash } from "node:crypto";
import type { Body } from "./types.ts";

const LOOK_BACK_BLOCKS = 20;
const LEAST_CACHED_TOKENS = 1024;
const TOKENS_PER_IMAGE = 1000;

export interface Block {
  /** The block with its role, and without its mark. */
  json: string;
  marked: boolean;
  tokens: number;
}

/** Tools, then the system prompt, then the messages: the order in which Claude caches a request. */
export function blocksOf(body: Body): Block[] {
  const listed = (content: Body): Body[] =>
    typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []);
  const parts: Body[] = [
    ...(body.tools ?? []),
    ...listed(body.system),
    ...body.messages.flatMap(({ role, content, tool_calls }: Body) =>
      [...listed(content), ...(tool_calls ?? [])].map((part) => ({ role, ...part })),
    ),
  ];
  return parts.map(({ cache_control, ...part }) => {
    const json = JSON.stringify(part);
    const isImage = /^image/.test(part.type);
    const tokens = isImage ? TOKENS_PER_IMAGE : Math.ceil(json.length / 4);
    return { json, marked: Boolean(cache_control), tokens };
  });
}

export function hashOf(blocks: Block[]): string {
  return blocks.reduce((hash, { json }) => hash.update(json), createHash("sha1")).digest("base64");
}

/** Claude's cache: an entry is written only at a mark, and found only within 20 blocks of one. */
export class PromptCache {
  readonly #entries = new Set<string>();

  count(body: Body): { input: number; cached: number; written: number } {
    const blocks = blocksOf(body);
    const hash = createHash("sha1").update(body.model);
    let input = 0;
    const prefixes = blocks.map(({ json, tokens, marked }, index) => {
      input += tokens;
      const isNearMark = blocks.slice(index, index + LOOK_BACK_BLOCKS).some((it) => it.marked);
      return { key: hash.update(json).copy().digest("hex"), tokens: input, marked, isNearMark };
    });
    const cached =
      prefixes.findLast(({ key, isNearMark }) => isNearMark && this.#entries.has(key))?.tokens ?? 0;
    const marks = prefixes.filter(({ marked, tokens }) => marked && tokens >= LEAST_CACHED_TOKENS);
    for (const { key } of marks) this.#entries.add(key);
    return { input, cached, written: Math.max(0, (marks.at(-1)?.tokens ?? 0) - cached) };
  }
}
