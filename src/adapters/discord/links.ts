import type { MessageLink } from "../../ports/channel-reader.ts";
import type { ThreadAddress } from "../../ports/chat.ts";
import type { Session } from "./session.ts";

const LINK =
  /https:\/\/(?:(?:www|ptb|canary)\.)?discord(?:app)?\.com\/channels\/(?:\d+|@me)\/(\d{1,20})(?:\/(\d{1,20}))?/g;

export async function linkTo(
  { places }: Session,
  { channel, thread }: ThreadAddress,
  id?: string,
): Promise<string> {
  const { guildId = "@me", kind } = await places.find(channel);
  // The message that a thread opens on stays in the channel.
  const place = id === thread && kind === "channel" ? channel : thread;
  return `https://discord.com/channels/${[guildId, place, ...(id ? [id] : [])].join("/")}`;
}

/** The server that a link names is ignored, as Discord ignores it. */
export function linksIn(text: string): MessageLink[] {
  return [...text.matchAll(LINK)].map(([url, place = "", message]) => ({ url, place, message }));
}
