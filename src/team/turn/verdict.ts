import type { Verdict } from "../message.ts";

export const VERDICT_REQUEST =
  'Call submit with your verdict, or end with a line of its own that is either "Verdict: approved" or "Verdict: rejected".';

const VERDICT_LINE =
  /^[\s*_#>`"'{-]*(?:(?:final )?verdict[\s*_`"']*[:=-][\s*_`"']*)?(approved?|rejected|reject)[\s*_`"'.!}]*$/i;

/** Only a line that is the verdict counts, so "not approved" in a sentence, or a quoted test, never does. */
export function readVerdict(text: string): Verdict | undefined {
  const lines = text.trim().split("\n");
  const closing = /[.!]\s+(verdict\W+\w+\W*)$/i.exec(lines.at(-1) ?? "")?.[1];
  // What follows an opening approval may take it back, so there only a rejection counts.
  const opening = verdictOf(lines[0]) === "rejected" ? "rejected" : undefined;
  return verdictOf(lines.at(-1)) ?? verdictOf(closing) ?? opening;
}

function verdictOf(line = ""): Verdict | undefined {
  const word = VERDICT_LINE.exec(line)?.[1]?.toLowerCase();
  if (!word) return undefined;
  return word.startsWith("approve") ? "approved" : "rejected";
}
