/**
 * The first release stored some excerpts as places in a message that it had laid out for a prompt.
 * This is that layout, which is now part of the stored format and must not follow today's prompts.
 */

import type { Excerpt } from "../log/request-parts.ts";
import { type Message, USER_REQUIREMENT } from "../message.ts";
import { fenced } from "../text/code-blocks.ts";
import { oneLine, paragraphs } from "../text/text.ts";

/** The text that the excerpt is cut from. Undefined for an excerpt of today's kind. */
export function olderExcerpt(message: Message, { piece, as }: Excerpt): string | undefined {
  if (!piece && !as) return undefined;
  const { text, files = [], from, person, causeBy, verdict } = message;
  const attached = files.map((file) =>
    file.text === undefined
      ? `(Attached: ${file.name})`
      : `Attached file ${file.name}:\n${fenced(file.text)}`,
  );
  const body = paragraphs(text, ...attached);
  if (piece) return piece === 1 ? body : files[piece - 2]?.text?.trim();
  const what = verdict ? `${causeBy}, ${verdict}` : causeBy;
  const aside = verdict ? `: ${what}` : causeBy === USER_REQUIREMENT ? ", sets the task" : "";
  const heading = person ? `[${person.name}, a person${aside}]` : `[${from}: ${what}]`;
  return as === "line" ? `\n\n${heading} ${oneLine(text, 160)}` : `\n\n${heading}\n${body}`;
}
