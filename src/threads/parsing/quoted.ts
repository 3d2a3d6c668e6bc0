import type { IncomingText } from "../../ports/chat.ts";
import { quoteOutside } from "../../team/text/quote-outside.ts";
import { paragraphs } from "../../team/text/text.ts";

/** As much as Slack lets one message's text hold. */
const MOST_QUOTED = 40_000;

type Shown = Pick<IncomingText, "quoted" | "unread">;

/** As roles read a message: its author's words, then what else it shows, marked as quoted. */
export function withQuoted(words: string, { quoted = [] }: Shown): string {
  let room = MOST_QUOTED;
  const parts = quoted.map(({ source, text }) => {
    const kept = text.slice(0, Math.max(0, room)).replace(/[\ud800-\udbff]$/, "");
    room -= text.length;
    return quoteOutside(source, kept === text ? text : `${kept}\n[The rest is left out.]`);
  });
  return paragraphs(words, ...parts);
}

/** What people can see in a message and the roles cannot, each with why. */
export function leftOut({ quoted = [], unread = [] }: Shown): string[] {
  if (quoted.reduce((sum, { text }) => sum + text.length, 0) <= MOST_QUOTED) return unread;
  const limit = MOST_QUOTED.toLocaleString("en-US");
  return [...unread, `the end of what a message quotes: it reads the first ${limit} characters`];
}
