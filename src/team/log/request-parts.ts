import type { ModelMessage } from "../model.ts";

/** Begins the system prompt or a turn. `text` is the JSON of a turn's other fields. */
export interface Opening {
  role: "system" | ModelMessage["role"];
  text?: string;
}

/** Words that the log already holds, in the message or summary at position `of`. */
export interface Excerpt {
  of: number;
  /** They are in the attachment with this index, and not in the message's own text. */
  file?: number;
  /** Only in older logs, as `older-excerpts.ts` reads them. */
  piece?: number;
  as?: "quote" | "line";
  /** Left out, it is the whole text. */
  range?: [from: number, to: number];
}

/** A text is a list of these. */
export type Words = Excerpt | { text: string };

/** A tool's result that is erased whole with the message that it `quotes`. */
interface QuotedResult {
  text: string;
  quotes: string;
}

export type Part = Opening | Words | QuotedResult | { image: string; mediaType: string };

/** All of a request but its turns. */
export interface RequestOptions {
  /** As JSON, in a `text` so that it is stored once. */
  tools?: { text: string };
  expectsCall?: boolean;
  maxOutputTokens: number;
}

/**
 * A request as the log keeps it: the first `keep` parts of the call at `base`, and then its own.
 * Without `maxOutputTokens`, its options are those of `base`.
 */
export interface RequestRecord extends Partial<RequestOptions> {
  base?: number;
  keep?: number;
  parts: Part[];
}
