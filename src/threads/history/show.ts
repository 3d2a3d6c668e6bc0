import type { ChatPort } from "../../ports/chat.ts";
import { oneLine } from "../../team/text/text.ts";
import type { Readable } from "./readable.ts";

const NAME_LENGTH = 80;

/** To the second, so that it can be given back as a bound. */
export function timeText(at: number): string {
  return `${new Date(at).toISOString().slice(0, 19)}Z`;
}

function authorOf({ author, app, isOurs }: Readable): string {
  const kind = isOurs ? " (of your own team)" : app ? " (an app)" : "";
  return oneLine(author.name, NAME_LENGTH) + kind;
}

/** The words are indented, so that none of them can pass for another message's heading. */
export async function showMessage(
  chat: ChatPort,
  message: Readable,
  words = message.content,
): Promise<string> {
  const { address, id, at, topLevel, files } = message;
  const link = (await chat.linkTo?.(address, id)) ?? "";
  const heading = `${topLevel ? "" : "↳ "}${timeText(at)} ${authorOf(message)} ${link}`;
  const attached = files.map(({ name }) => `(Attached: ${name})`);
  return `${heading}\n${[words, ...attached].join("\n").trim().replace(/^/gm, "    ")}`;
}

/** The first of the items whose texts fit in `room` characters together, and always one. */
export async function fitting<Item>(
  items: Item[],
  room: number,
  show: (item: Item) => Promise<string>,
): Promise<{ item: Item; text: string }[]> {
  const shown: { item: Item; text: string }[] = [];
  let left = room;
  for (const item of items) {
    const text = await show(item);
    left -= text.length;
    if (left < 0 && shown.length > 0) break;
    shown.push({ item, text });
  }
  return shown;
}
