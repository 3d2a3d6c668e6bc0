import { createHash } from "node:crypto";
import type { Model, ToolCall } from "../model.ts";
import type { ToolResult } from "../tool.ts";

const MOST_IDENTICAL_ROUNDS = 3;
const MOST_IDLE_ROUNDS = 8;
const MOST_FAILED_ROUNDS = 20;
/** No budget ends the loop of a model that costs nothing. */
const MOST_FREE_ROUNDS = 300;

export interface Outcome {
  call: ToolCall;
  result: ToolResult;
}

/** Tells when a tool loop has stopped getting anywhere. */
export class LoopWatch {
  readonly #mostRounds: number;
  readonly #known = new Set<string>();
  #last = "";
  #rounds = 0;
  #identical = 0;
  #idle = 0;
  #failed = 0;

  constructor(model: Model) {
    const isFree = model.cost({ inputTokens: 1e6, outputTokens: 1e6 }) === 0;
    this.#mostRounds = isFree ? MOST_FREE_ROUNDS : Number.POSITIVE_INFINITY;
  }

  isStuck(round: Outcome[]): boolean {
    const exact = round.map(({ call, result }) => digest(call, result.text)).join();
    // Times, ids and counters differ in every run of a command that shows nothing new.
    const gists = round.map(({ call, result }) => digest(call, result.text.replace(/\d+/g, "0")));
    this.#identical = exact === this.#last ? this.#identical + 1 : 1;
    this.#idle = gists.every((gist) => this.#known.has(gist)) ? this.#idle + 1 : 0;
    this.#failed = round.every(({ result }) => result.failed) ? this.#failed + 1 : 0;
    this.#last = exact;
    for (const gist of gists) this.#known.add(gist);
    return (
      ++this.#rounds >= this.#mostRounds ||
      this.#identical >= MOST_IDENTICAL_ROUNDS ||
      this.#idle >= MOST_IDLE_ROUNDS ||
      this.#failed >= MOST_FAILED_ROUNDS
    );
  }
}

function digest({ name, arguments: args }: ToolCall, result: string): string {
  return createHash("sha256").update(`${name}\0${args}\0${result}`).digest("base64");
}
