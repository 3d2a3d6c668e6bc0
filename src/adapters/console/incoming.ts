import type { IncomingMessage } from "../../ports/chat.ts";
import type { Person } from "../../team/message.ts";
import { withMentions } from "./mentions.ts";
import type { MessageRecord } from "./records.ts";

/** A person's one-to-one conversation with the bot. No channel's name can look like it. */
export function directChannel(person: Person): string {
  return `@${person.id}`;
}

export function isDirectChannel(channel: string): boolean {
  return channel.startsWith("@");
}

export function toIncoming(message: MessageRecord, people: Person[]): IncomingMessage {
  const { id, channel, thread, author, text, files, at } = message;
  return {
    kind: "message",
    id,
    at,
    address: { channel, thread: thread ?? id },
    topLevel: thread === undefined,
    direct: isDirectChannel(channel),
    author: { id: author.kind === "person" ? author.id : "bot", name: author.name },
    files: files.map(({ id: source, ...file }) => ({ ...file, source })),
    ...withMentions(text, people),
  };
}
