import { type Message, USER_REQUIREMENT } from "../message.ts";
import type { ModelMessage } from "../model.ts";
import { oneLine, paragraphs } from "../text/text.ts";
import { onceFor } from "../util/once-for.ts";
import { type Shown, showFile } from "./previews.ts";

const BRIEF_LENGTH = 160;

/** A message's text with its attachments. `large` says how much is shown of a large one. */
export function bodyOf(message: Message, large: Shown = "preview"): string {
  return paragraphs(message.text, ...(message.files ?? []).map((file) => showFile(file, large)));
}

/** The speaker is named in the content, because servers disagree on the `name` field. */
export function headingOf(message: Message): string {
  const { from, person, causeBy, verdict } = message;
  const what = verdict ? `${causeBy}, ${verdict}` : causeBy;
  if (!person) return `[${from}: ${what}]`;
  if (message.isFromApp) return "[Another app]";
  if (verdict) return `[${person.name}, a person: ${what}]`;
  return `[${person.name}, a person${causeBy === USER_REQUIREMENT ? ", sets the task" : ""}]`;
}

/** A message as it goes into a request, where its body may be shortened. */
export interface Entry {
  message: Message;
  body: string;
}

export function quote({ message, body }: Entry): string {
  return `${headingOf(message)}\n${body}`;
}

/** A message as one line. */
export const briefOf = onceFor(
  (message: Message): string => `${headingOf(message)} ${oneLine(message.text, BRIEF_LENGTH)}`,
);

export function isOwn(message: Message, role: string): boolean {
  return message.from === role && !message.person;
}

/** Many chat templates insist that turns alternate and that the user goes first. */
export function alternate(messages: ModelMessage[]): ModelMessage[] {
  const turns: ModelMessage[] = [];
  if (messages[0]?.role !== "user") turns.push({ role: "user", text: "(The thread so far.)" });
  for (const message of messages) {
    const last = turns.at(-1);
    const text = `${last?.text}\n\n${message.text}`;
    if (last?.role === "user" && message.role === "user") {
      const images = [...(last.images ?? []), ...(message.images ?? [])];
      turns[turns.length - 1] = { role: "user", text, ...(images.length > 0 && { images }) };
    } else if (last?.role === "assistant" && message.role === "assistant") {
      turns[turns.length - 1] = { ...message, text };
    } else {
      turns.push(message);
    }
  }
  return turns;
}
