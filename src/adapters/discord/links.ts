import type { ThreadAddress } from "../../ports/chat.ts";
import type { Session } from "./session.ts";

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
