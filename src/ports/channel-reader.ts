import type { IncomingMessage, ThreadAddress } from "./chat.ts";

/** A message that is read back, whoever wrote it. */
export interface PastMessage extends IncomingMessage {
  at: number;
  /** One of our own posts. `author` has the name that it appears under. */
  isOurs?: boolean;
}

export interface Period {
  since: number;
  until: number;
}

/** What a channel holds of a period. */
export interface ChannelListing {
  /** Its top level, in any order. It may hold earlier messages, on which threads hang. */
  messages: PastMessage[];
  /** Those that may have had replies in the period. No private one is among them. */
  threads: ListedThread[];
  /** Set when the channel is too busy to list whole: nothing before this time was looked at. */
  cutAt?: number | undefined;
}

export interface ListedThread {
  id: string;
  /** The time of its last reply. */
  lastAt: number;
}

/** What a link points to, by its own account. */
export interface MessageLink {
  url: string;
  /** A channel or a thread, as the platform names it. */
  place: string;
  thread?: string | undefined;
  /** The message's id. Left out, it is a link to a thread. */
  message?: string | undefined;
}

/** Reads messages outside the thread at hand. Every failure is a ChatError. */
export interface ChannelReader {
  /** How many threads this process may read in a minute, and leave room for its other requests. */
  readonly threadsPerMinute: number;
  /** The links to this platform's messages and threads. */
  linksIn(text: string): MessageLink[];
  /** The thread that a link points to or into, or that it is a link to a channel. Undefined for a private thread. */
  locate(link: MessageLink): Promise<ThreadAddress | "channel" | undefined>;
  /**
   * Whether everyone who can read `here`, can read `there` too, and `asker` can. False when
   * in doubt. It rejects only for reasons that say nothing of `there`.
   */
  mayShow(there: ThreadAddress, here: ThreadAddress, asker?: string): Promise<boolean>;
  /** The linked message. Undefined when it is gone. */
  message(link: MessageLink): Promise<PastMessage | undefined>;
  list(channel: string, period: Period): Promise<ChannelListing>;
  /** Oldest first, and never of a private thread. It may lack the message that the thread hangs on. */
  thread(address: ThreadAddress): Promise<{ messages: PastMessage[]; isWhole: boolean }>;
}
