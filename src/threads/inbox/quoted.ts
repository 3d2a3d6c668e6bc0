import { escapeMarkdown } from "../../delivery/render/escape.ts";
import { oneLine } from "../../team/text/text.ts";

const LONGEST_QUOTE = 80;

/** What someone typed, as an error names it. */
export function quoted(typed: string): string {
  return `"${escapeMarkdown(oneLine(typed, LONGEST_QUOTE))}"`;
}
