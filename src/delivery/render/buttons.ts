import type { Button } from "../../ports/chat.ts";
import type { Thread } from "../../ports/store.ts";

/** What a button stands for. It travels in the button, so it outlives the process. */
interface Press {
  /** A button outlives the database too, and a new one gives out the same ids again. */
  thread: Pick<Thread, "id" | "uid">;
  /** The run, pause or question that it was made for. */
  scope: number;
  /** A command, or `changes` or `refuse`, which only buttons give. */
  text: string;
}

export function buttonValue({ thread, scope, text }: Press): string {
  return `${thread.id}:${thread.uid}:${scope}:${text}`;
}

const IN_CHANNEL = "channel:";

/** A button for a command about the channel, which needs no thread. */
export function channelButton(label: string, text: string, style?: Button["style"]): Button {
  return { label, value: IN_CHANNEL + text, style };
}

export function channelCommandIn(value: string): string | undefined {
  return value.startsWith(IN_CHANNEL) ? value.slice(IN_CHANNEL.length) : undefined;
}

export function parseButtonValue(value: string): Press | undefined {
  const [, id, uid = "", scope, text] = /^(\d{1,15}):(\w+):(\d{1,15}):(.+)$/.exec(value) ?? [];
  return text ? { thread: { id: Number(id), uid }, scope: Number(scope), text } : undefined;
}
