import type { IncomingMessage } from "../../ports/chat.ts";
import type { HeldThread } from "../../ports/store.ts";
import type { Event, Notice } from "../../team/log/events.ts";
import type { ThreadState } from "../../team/log/state.ts";
import type { Message } from "../../team/message.ts";
import { HUMAN_MESSAGE } from "../../team/message.ts";
import type { Host } from "../host.ts";

/** What the code that handles one inbox item works with. */
export interface ThreadContext {
  host: Host;
  held: HeldThread;
  state: ThreadState;
  /** Aborts when whatever takes time must be given up. */
  signal: AbortSignal;
}

/**
 * An inbox item is handled in two steps, because the team carries on meanwhile: first whatever takes
 * time, then this, which sees the state at the moment of the append.
 */
export type Decide = () => Event[];

export type NewMessage = Omit<Message, "seq">;

/** A person's message in a thread that has a run. */
export interface Reply {
  incoming: IncomingMessage;
  message: NewMessage;
  /** Its text, after any roles that it names. */
  words: string;
  /** It mentions the bot, or needs no mention. */
  isMention: boolean;
  /** It is a mention, names a role, or follows its author's press of Request changes. */
  isAddressed: boolean;
}

export function observe(message: NewMessage): Event {
  return { type: "message", message };
}

/** Roles read it at their next turn, but it wakes and calls on nobody. */
export function quietly(message: NewMessage): Event {
  return observe({ ...message, quiet: true, calls: undefined, alsoCalls: undefined });
}

export function notice(text: string, extras: Omit<Notice, "type" | "text"> = {}): Notice {
  return { type: "notice", text, ...extras };
}

export function messageFrom(
  { id, author, at, editedAt }: Pick<IncomingMessage, "id" | "author" | "at" | "editedAt">,
  text: string,
  files: NewMessage["files"] = [],
): NewMessage {
  return {
    id,
    from: author.name,
    person: author,
    causeBy: HUMAN_MESSAGE,
    text,
    files: files.length > 0 ? files : undefined,
    writtenAt: at,
    editedAt,
  };
}
