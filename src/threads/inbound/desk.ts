import type { HeldThread } from "../../ports/store.ts";
import type { Event, Notice } from "../../team/log/events.ts";
import type { ThreadState } from "../../team/log/state.ts";
import type { Message, Person } from "../../team/message.ts";
import type { Check } from "../access/lookups.ts";
import type { Visitor } from "../access/policy.ts";
import type { Host } from "../host.ts";

/** Where a thread's mail is opened. */
export interface Desk {
  host: Host;
  held: HeldThread;
  state: ThreadState;
  /** Aborts when whatever takes time must be given up. */
  hurry: AbortSignal;
}

/** Whoever sent a message, a command or a click. */
export interface Asker {
  /** Of the message, the command or the click. */
  id: string;
  author: Person;
  visitor: Visitor;
  check: Check;
}

/**
 * Mail is handled in two steps, because the team carries on meanwhile: first whatever takes time,
 * then this, which sees the state at the moment of the append.
 */
export type Decide = () => Event[];

export type NewMessage = Omit<Message, "seq">;

export function observe(message: NewMessage): Event {
  return { type: "message", message };
}

export function notice(text: string, extras: Omit<Notice, "type" | "text"> = {}): Notice {
  return { type: "notice", text, ...extras };
}
