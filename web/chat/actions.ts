import { signal } from "@preact/signals";
import type { CommandInfo, PrivateReply } from "../../src/ports/chat.ts";
import { ask, messageOf } from "../data/api.ts";
import { goTo } from "../data/route.ts";
import { keyOf, type Place, showLatest } from "./attention.ts";
import { unsentAt } from "./unsent.ts";

export const MENTION = "@Troupe ";

/** The latest answer that only this page is shown, and where it was asked for. */
export const privateReply = signal<(PrivateReply & { key: string }) | undefined>(undefined);

async function say(place: Place, text: string, files: File[] = []): Promise<string> {
  const { lastTry } = unsentAt(keyOf(place));
  const content = JSON.stringify([text, files.map((it) => [it.name, it.size, it.lastModified])]);
  const [lastKey = "", lastContent] = lastTry.value.split("\n");
  // `randomUUID` is missing from a page that is reached over plain HTTP by an address.
  const key =
    lastContent === content ? lastKey : crypto.getRandomValues(new Uint32Array(4)).join("-");
  lastTry.value = `${key}\n${content}`;
  const body = new FormData();
  body.set("key", key);
  body.set("channel", place.channel);
  if (place.thread) body.set("thread", place.thread);
  body.set("text", text);
  for (const file of files) body.append("files", file);
  privateReply.value = undefined;
  const { id } = await ask<{ id: string }>("/api/messages", { body });
  lastTry.value = "";
  return id;
}

export async function startTask(channel: string, task: string): Promise<void> {
  goTo("chat", channel, await say({ channel }, MENTION + task));
}

async function order(
  path: string,
  place: Place,
  details: object,
): Promise<PrivateReply | undefined> {
  showLatest(place);
  const { reply } = await ask<{ reply?: PrivateReply }>(path, { body: { ...place, ...details } });
  privateReply.value = reply && { ...reply, key: keyOf(place) };
  return reply;
}

export function click(place: Place, value: string): Promise<unknown> {
  return order("/api/clicks", place, { value });
}

/** `/stop` and `/troupe stop` are commands. A path such as `/etc/hosts` is not, nor what follows a space. */
function commandIn(text: string, commands: CommandInfo[]): string | undefined {
  const [, word = "", rest = ""] = /^(?:@troupe\s+)?\/(\w+)((?:[\s:].*)?)$/is.exec(text) ?? [];
  if (word.toLowerCase() === "troupe") return rest.trim();
  return commands.some(({ name }) => name === word.toLowerCase()) ? word + rest : undefined;
}

/**
 * Sends what the place's composer holds, and takes out only what has arrived. `start` is the
 * composer's text before anything is typed. Gives the id of a message that was posted.
 */
export async function send(
  place: Place,
  start: string,
  commands: CommandInfo[],
): Promise<string | undefined> {
  const { text, files, isSending, failure } = unsentAt(keyOf(place));
  if (isSending.value) return undefined;
  const typed = text.value || start;
  // The first line keeps its indentation.
  const message = typed.trimEnd().replace(/^\s*\n/, "");
  const command = commandIn(message, commands);
  let id: string | undefined;
  isSending.value = true;
  failure.value = "";
  try {
    await files.loaded;
    const attached = files.list.value;
    if (command === undefined) {
      if (attached.length === 0 && ["", start.trim()].includes(message.trim())) return undefined;
      showLatest(place);
      id = await say(place, message, attached);
      if (attached.length > 0)
        await files.change((all) => all.filter((it) => !attached.includes(it)));
    } else if ((await order("/api/commands", place, { text: command }))?.isRefusal) {
      return undefined;
    }
    if (text.value.startsWith(typed)) {
      const typedSince = text.value.slice(typed.length);
      text.value = typedSince && start + typedSince;
    }
  } catch (error) {
    failure.value = `Not sent. ${messageOf(error)}`;
  } finally {
    isSending.value = false;
  }
  return id;
}
