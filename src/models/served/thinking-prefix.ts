import { createHash } from "node:crypto";
import type { Fields } from "../json.ts";

/**
 * Claude refuses a thinking block once anything before it has changed. Each reply is stored with a
 * digest of its request, so that a block is left out when it is void and kept while it is not.
 */
export class ThinkingPrefix {
  readonly #hash = createHash("sha256");
  #unhashed: Fields[];

  constructor(blocks: Fields[]) {
    this.#unhashed = blocks;
  }

  static of(body: Fields): ThinkingPrefix {
    const { tools = [], system = [], messages = [] } = body as Record<string, Fields[] | undefined>;
    const blocks = messages.flatMap(({ content }) => content as Fields[]);
    return new ThinkingPrefix([...tools, ...system, ...blocks]);
  }

  add(blocks: Fields[]): void {
    this.#unhashed.push(...blocks);
  }

  digest(): string {
    for (const { cache_control: _mark, ...block } of this.#unhashed) {
      this.#hash.update(JSON.stringify(block));
    }
    this.#unhashed = [];
    return this.#hash.copy().digest("base64url").slice(0, 16);
  }
}
