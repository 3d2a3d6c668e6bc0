import type { Run } from "../../team/log/state.ts";
import { escapeRegExp, listOf } from "../../team/text/text.ts";
import { escapeMarkdown } from "./escape.ts";

/** As in "Priya, answer Sam". A name before a colon would read as the role's own words. */
export function instructionTo(roles: string[], instruction: string, run: Run): string {
  const names = listOf(roles.map(escapeMarkdown));
  const named = `[@*_]*(?:${[listOf(roles), ...roles].map(escapeRegExp).join("|")})[*_]*`;
  const words = instruction.replace(new RegExp(`^${named}\\s*[:,—][*_]*\\s+`, "iu"), "");
  const [first = ""] = /^[\p{L}\p{N}_]+/u.exec(words) ?? [];
  if (roles.length === 1 && first === roles[0]) return words;
  // A list, a quotation or a code block has to begin its line.
  if (/^(?:[-*+>#]+ |\d+[.)] |```)/.test(words)) return `${names}, please:\n${words}`;
  const proper = ["I", ...[run.starter, ...run.team.roles].flatMap(({ name }) => name.split(" "))];
  const isOrdinary = /^\p{Lu}\p{Ll}*$/u.test(first) && !proper.includes(first);
  return `${names}, ${isOrdinary ? first.toLowerCase() + words.slice(first.length) : words}`;
}
