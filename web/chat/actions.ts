import { signal } from "@preact/signals";
import type { PrivateReply } from "../../src/ports/chat.ts";
import { ask } from "../data/api.ts";
import { goTo } from "../data/route.ts";

export const MENTION = "@Troupe ";

export interface Place {
  channel: string;
  thread?: string | undefined;
}

/** The latest answer that only this page is shown, and where it was asked for. */
export const privateReply = signal<(PrivateReply & { key: string }) | undefined>(undefined);
/** A task for the channel's composer to take up. */
export const suggestion = signal<string | undefined>(undefined);

export function keyOf({ channel, thread = "" }: Place): string {
  return `${channel}/${thread}`;
}

/** By place, the last message whose sending failed. The server may have stored it all the same. */
const unconfirmed = new Map<string, { content: string; key: string }>();

export async function say(place: Place, text: string, files: File[] = []): Promise<string> {
  const content = JSON.stringify([text, files.map((it) => [it.name, it.size, it.lastModified])]);
  const last = unconfirmed.get(keyOf(place));
  // `randomUUID` is missing from a page that is reached over plain HTTP by an address.
  const key =
    last?.content === content ? last.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
  unconfirmed.set(keyOf(place), { content, key });
  const body = new FormData();
  body.set("key", key);
  body.set("channel", place.channel);
  if (place.thread) body.set("thread", place.thread);
  body.set("text", text);
  for (const file of files) body.append("files", file);
  privateReply.value = undefined;
  const { id } = await ask<{ id: string }>("/api/messages", { body });
  unconfirmed.delete(keyOf(place));
  return id;
}

export async function startTask(channel: string, task: string): Promise<void> {
  goTo("chat", channel, await say({ channel }, MENTION + task));
}

async function order(path: string, place: Place, details: object): Promise<void> {
  const { reply } = await ask<{ reply?: PrivateReply }>(path, { body: { ...place, ...details } });
  privateReply.value = reply && { ...reply, key: keyOf(place) };
}

export function command(place: Place, text: string): Promise<void> {
  return order("/api/commands", place, { text });
}

export function click(place: Place, value: string): Promise<void> {
  return order("/api/clicks", place, { value });
}
