import type { Archive } from "../../src/ports/chat.ts";

/** All the stretches of a channel as one list, oldest first. */
export async function wholeChannel(archive: Archive, channel: string, since: number) {
  const messages = [];
  for (const { read } of await archive.channel(channel, since))
    messages.push(...(await read(since)));
  return messages.sort((a, b) => a.at - b.at || a.id.localeCompare(b.id));
}
