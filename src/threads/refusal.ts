import { escapeMarkdown } from "../delivery/render/escape.ts";
import { oneLine } from "../team/text/text.ts";

/** A person's mistake. Its message goes back to them. */
export class Refusal extends Error {}

const LONGEST_QUOTE = 80;

/** What someone typed, as an error names it. */
export function quoted(typed: string): string {
  return `"${escapeMarkdown(oneLine(typed, LONGEST_QUOTE))}"`;
}

/** Five times what Slack lets one message hold. */
const LONGEST_MESSAGE = 200_000;

/** The refusal of a text that is too long. */
export function tooLong({ length }: string): string | undefined {
  if (length <= LONGEST_MESSAGE) return undefined;
  const [size, limit] = [length, LONGEST_MESSAGE].map((each) => each.toLocaleString("en-US"));
  return (
    `That message has ${size} characters and the limit is ${limit}, so the team has not read it. ` +
    "Attach the long part as a file."
  );
}
