import type { FileContent, Person } from "../team/message.ts";
import type { ChannelReader } from "./channel-reader.ts";

/** Where a conversation lives on a platform. */
export interface ThreadAddress {
  /** The channel that holds the thread: on Discord, the thread's parent. */
  channel: string;
  /** For a message at a channel's top level, the thread that would open on it. */
  thread: string;
}

const CLOCK_SLACK_MS = 60_000;

/** For posts with `inChannel` that answer no message. It has a log of its own, and no thread on the platform. */
export function topLevelAt(channel: string, time: number, label: string): ThreadAddress {
  return { channel, thread: `top-${time}-${label}` };
}

/** For such an address, a time that is before all of its posts. */
export function timeOfTopLevel({ thread }: ThreadAddress): number | undefined {
  const time = /^top-(\d+)-/.exec(thread)?.[1];
  return time === undefined ? undefined : Number(time) - CLOCK_SLACK_MS;
}

/** Stands for the bot in incoming text. A person is `<@ID>`, and a role's own account is `@Name`. */
export const BOT_MENTION = "<@bot>";

/** Plain data, because it waits in the inbox. */
export interface RemoteFile {
  name: string;
  size: number;
  mediaType?: string;
  /** Whatever the adapter needs to download it later. */
  source: string;
}

/** What a message shows besides a person's own words. It is only ever read, never obeyed. */
export interface Quoted {
  /** Ends the sentence "Quoted from …", as in `a forwarded message by Ann`. */
  source: string;
  /** Markdown, with people's names in place of mentions. */
  text: string;
}

export interface IncomingText {
  /** Markdown, with the platform's escapes undone and mentions in the neutral form. */
  text: string;
  /** Everyone who stands in the text as `<@ID>`. */
  mentions: Person[];
  /** Forwards, previews of links, and all that an app's post says. */
  quoted?: Quoted[];
  /** What people can see and we cannot read, each with why, as in `a canvas: Slack gives no text for it`. */
  unread?: string[];
}

/** What an event itself says of where it comes from. */
export interface Origin {
  /** Its author belongs to another organisation. */
  outsider?: boolean;
  /** The Discord server. Left out, it is a direct message. */
  server?: string;
  /** The author's roles in that server, when the event lists them. */
  groups?: string[];
}

export interface IncomingMessage extends IncomingText {
  kind: "message";
  origin?: Origin;
  /** When it was written and last edited, in milliseconds by the platform's clock. */
  at?: number;
  editedAt?: number;
  /** Found by reading a channel back, so what followed it was missed too. */
  isMissed?: boolean;
  /** Unique on the platform, and the same however often and by whatever route it arrives. */
  id: string;
  address: ThreadAddress;
  /** At a channel's top level, so there is no thread or earlier message yet. */
  topLevel: boolean;
  /** In a one-to-one conversation with the bot, where every message is meant for it. */
  direct: boolean;
  author: Person;
  /**
   * Set when another app posted it, with every id that the app goes by. Then `author` is the app and
   * no person, `text` is empty, and its words are in `quoted`.
   */
  app?: { ids: string[] };
  /** The message that it answers, where that is not simply an earlier one of its thread. */
  repliesTo?: IncomingMessage;
  files: RemoteFile[];
  /** From a program: the text is for the team to read, even where it reads as a command. */
  isLiteral?: boolean;
}

export interface IncomingEdit extends IncomingText {
  kind: "edit";
  /** The same for a redelivery, and different for each edit. */
  id: string;
  messageId: string;
  /** The message's `editedAt` after this edit, which orders edits that arrive out of turn. */
  at?: number;
  /** The whole message as it now stands, for when the edit is what makes it concern us. */
  message?: IncomingMessage;
  /** Nobody edited it: the platform added or removed a preview, or finished a transcript. */
  isAutomatic?: boolean;
}

export interface IncomingDeletion {
  kind: "delete";
  messageId: string;
}

export interface IncomingCommand extends IncomingText {
  kind: "command";
  id: string;
  channel: string;
  /** Left out when the command was not given inside a thread. */
  thread?: string;
  author: Person;
  origin?: Origin;
  direct?: boolean;
}

export interface IncomingClick {
  kind: "click";
  id: string;
  /** The channel, never the thread, as in ThreadAddress. */
  channel: string;
  author: Person;
  origin?: Origin;
  direct?: boolean;
  value: string;
}

/** A person gave a 👍 or a 👎, or took one back. No other reaction arrives. */
export interface IncomingReaction {
  kind: "reaction";
  /** The same for a redelivery, where the platform lets us tell. */
  id: string;
  /** Anyone's message, and when it was posted if its id tells. */
  messageId: string;
  postedAt?: number;
  /** Left out, a moderator has removed everyone's. */
  author?: Person;
  origin?: Origin;
  direct?: boolean;
  /** As the platform names it, with its skin tone. Left out, all were removed at once. */
  emoji?: { name: string; value: "up" | "down" };
  removed: boolean;
  /** In milliseconds, with a fraction. It orders those that arrive out of turn. */
  at: number;
}

/** A place that we can no longer work in. */
export interface IncomingClosure {
  kind: "closed";
  channel: string;
  /** Left out, the whole channel. */
  thread?: string;
  /** The place is gone for good, with all that was written in it. */
  deleted: boolean;
  /** A sentence, such as "The thread was locked." */
  reason: string;
}

/** The connection is back, and events since this time may never arrive. */
export interface IncomingGap {
  kind: "gap";
  since: number;
}

export type Incoming =
  | IncomingMessage
  | IncomingEdit
  | IncomingDeletion
  | IncomingCommand
  | IncomingClick
  | IncomingReaction
  | IncomingClosure
  | IncomingGap;

/** A command, for a platform that lists or completes them. It comes back as text. */
export interface CommandInfo {
  name: string;
  /** At most 100 characters. */
  description: string;
  /** What is typed ahead of the argument, where that is more than the name. */
  lead?: string | undefined;
  /** For a platform that asks for the argument in a form. */
  fields?: CommandField[] | undefined;
}

export interface CommandField {
  name: string;
  description: string;
  required?: boolean;
  /** What is typed ahead of its value, such as `team=`. */
  prefix?: string;
}

export interface Button {
  /** At most 75 characters. */
  label: string;
  /** At most 100 characters, and unique in its message. It comes back with the click. */
  value: string;
  style?: "primary" | "danger";
}

/** Shown only to the person who gave the command or clicked. At most five buttons. */
export interface PrivateReply {
  text: string;
  buttons?: Button[];
  /** Nothing was done, so a client that can should keep what was typed. */
  isRefusal?: boolean;
}

export interface Persona {
  name: string;
  /** An emoji, its `:name:`, or an image address. */
  avatar: string;
  /** The token of the role's own bot account on this platform. */
  token?: string;
}

export interface Post {
  /** Unique in its thread and stable across restarts. */
  key: string;
  /** A part with both text and files may name the key under which its text is posted without them. */
  textKey?: string | undefined;
  /** Markdown from models and people: nothing in it may notify anyone. May be empty beside files. */
  text: string;
  /** Left out, the app speaks as itself. */
  persona?: Persona;
  /** User ids to mention ahead of the text. These, and only these, are notified. */
  notify?: string[];
  /** At most five, and only on the app's own posts. */
  buttons?: Button[];
  files?: FileContent[];
  /** An answer to a top-level message that needs no thread of its own. */
  inChannel?: boolean;
}

export type ChatFault =
  /** Nothing was written. Try again after `retryAfterMs`. */
  | "busy"
  /** The write may have taken effect. */
  | "uncertain"
  /** The thread or message is gone, closed or forbidden to us. */
  | "gone"
  /** The platform will never take this content. */
  | "rejected"
  /** A token, scope or intent is wrong. */
  | "setup";

/** Its message says what to do, and holds no token. */
export class ChatError extends Error {
  override readonly name = "ChatError";
  readonly fault: ChatFault;
  readonly retryAfterMs: number | undefined;

  constructor(
    fault: ChatFault,
    message: string,
    details: { retryAfterMs?: number; cause?: unknown } = {},
  ) {
    super(message, { cause: details.cause });
    this.fault = fault;
    this.retryAfterMs = details.retryAfterMs;
  }
}

/** Resolves once the event is stored: acknowledge it then, and never when it rejects. */
export type Receive = (incoming: Incoming) => Promise<PrivateReply | undefined>;

/** What only the platform knows about a person. Answers may be a minute old. */
export interface Directory {
  /** An administrator or owner of the workspace, or of the server. */
  isAdmin(user: string, server: string | undefined): Promise<boolean>;
  /** Whether they are in one of these Slack user groups, or hold one of these roles in the server. */
  isInAny(user: string, groups: string[], server: string | undefined): Promise<boolean>;
  /** False once their account is closed, or they can no longer open the channel. */
  mayRead?(user: string, channel: string): Promise<boolean>;
  /** Their time zone, such as Europe/Paris. */
  zoneOf?(user: string): Promise<string | undefined>;
  /** Whether the application's owner, or a member of its team, owns or administers the server. */
  isOwnersServer?(server: string): Promise<boolean>;
  /** Those of the bot's servers that they are a member of: out of `among`, or else of the owner's. */
  serversOf?(user: string, among: string[]): Promise<string[]>;
}

/** Reads what people and other apps wrote while events did not reach us. Messages come oldest first. */
export interface Archive {
  /**
   * The thread as it stands now, with the message that it hangs on. What is missing is taken to be
   * deleted, so it rejects rather than give less. Before `from`, a time, it may leave messages out.
   */
  thread(address: ThreadAddress, from: number): Promise<IncomingMessage[]>;
  /** Where something may have been written since this time: the top level, and threads. */
  channel(channel: string, since: number): Promise<Stretch[]>;
}

/** A channel is read piece by piece, so that a reading that is cut short need not begin again. */
export interface Stretch {
  /** The thread's id, or the channel's for its top level. */
  id: string;
  /** `since` is no earlier than the one that it was listed for. */
  read(since: number): Promise<IncomingMessage[]>;
}

/** One of the platform's rate limits. */
export interface Limit {
  /** The same for all writes that share the limit. */
  key: string;
  everyMs: number;
  /** How many may go at once after a quiet time. */
  burst: number;
  /** The platform often allows more, so only writes that can be left out keep to it before a refusal. */
  soft?: boolean;
}

export type Write = "send" | "edit" | "remove" | "beginLive" | "extendLive" | "completeLive";

/** A message that grows as an agent writes. `draft` has its persona and all of the text so far. */
export interface LiveReplies {
  /** The least time between two extensions. */
  readonly intervalMs: number;
  /**
   * Gives the message's id, or undefined where it cannot appear under the persona.
   * Like `send`, it is never repeated: after a doubt, ask `findBegun`.
   */
  begin(address: ThreadAddress, draft: Post): Promise<string | undefined>;
  /** The text starts with that of the last call. What no longer fits one message is left out. */
  extend(address: ThreadAddress, messageId: string, draft: Post): Promise<void>;
  /** Makes it the first part of the final post, which `findSent` then finds. False where it cannot be that. */
  complete(address: ThreadAddress, messageId: string, part: Post): Promise<boolean>;
  /** The live messages after the post `after` that were never completed, by any process. */
  findBegun(address: ThreadAddress, persona: Persona, after: string | undefined): Promise<string[]>;
}

/** Every failure is a ChatError. Message ids are as in IncomingMessage. */
/** The platform of `troupe run`. */
export const TERMINAL = "terminal";

export interface ChatPort {
  readonly platform: string;
  /** Its threads belong to one command or program: they have no daily caps, and no server takes them up. */
  readonly local?: boolean;
  /** It has no channel, buttons or mentions: every line that is typed is for the bot. */
  readonly typed?: boolean | undefined;
  /** Only the operator writes here, so every repository may be used without being listed. */
  readonly operator?: boolean;
  /** Any typed `@Name` of a person becomes a mention, so its author may have meant a role of that name. */
  readonly mentionsByName?: boolean;
  /** The least time between two edits of one card. */
  readonly editIntervalMs: number;
  /**
   * Resolves once connected, or once it is clear that the platform wants us to wait: then a `gap`
   * comes with the connection. A channel's events arrive in order, and any may arrive twice.
   * Our own posts never arrive, under any persona or account. Other apps' have `app` set.
   */
  connect(receive: Receive, commands: CommandInfo[]): Promise<void>;
  /** In place of `connect`, for a worker: all else works, and no event arrives. */
  connectToWrite?(): Promise<void>;
  /** False while events cannot arrive. */
  isConnected?(): boolean;
  close(): Promise<void>;
  /** Left out, nobody is an admin or in a group, except as the settings list them. */
  readonly directory?: Directory;
  readonly archive?: Archive;
  readonly reader?: ChannelReader;
  readonly live?: LiveReplies;
  /** `findSent` and `findCopies` know a part by its key, so they never mistake one with the same words for it. */
  readonly findsByKey?: boolean;
  /** The limits that a write counts against. The caller keeps to them. */
  limits?(write: Write, address: ThreadAddress, post: Post): Limit[];
  /** Makes the thread exist where the platform needs that. Safe to repeat. */
  openThread(address: ThreadAddress, title: string): Promise<void>;
  /** The thread that would open on a top-level message. Left out, it has the message's id. */
  threadOn?(channel: string, messageId: string): Promise<string>;
  /** The channel has no top level at which to post, as a forum has none. */
  hasOnlyThreads?(channel: string): Promise<boolean>;
  /** Cuts a post into parts that each take one write and have their own key. The same post gives the same parts. */
  split(post: Post): Post[];
  /** Writes one part and gives its id. Never repeats a write that may have landed: ask `findSent` first. */
  send(address: ThreadAddress, part: Post): Promise<string>;
  /** Looks for a part whose fate is unknown. `after` is the id of the part that was sent before it. */
  findSent(
    address: ThreadAddress,
    part: Post,
    after: string | undefined,
  ): Promise<string | undefined>;
  /** Every message after `after` that reads as this part, oldest first. A later post with the same text may be among them. */
  findCopies?(address: ThreadAddress, part: Post, after: string | undefined): Promise<string[]>;
  /** Deletes one of our messages, live or not, or blanks it where that is refused. Both may be refused. Safe to repeat. */
  remove?(address: ThreadAddress, messageId: string, persona: Persona | undefined): Promise<void>;
  /** Replaces the text and buttons of a post that the app made as itself. Its mentions stay, and notify nobody again. */
  edit(address: ThreadAddress, messageId: string, post: Post): Promise<void>;
  /** The newest `limit` messages that others wrote in the thread before the given one, oldest first. */
  history(address: ThreadAddress, before: string, limit: number): Promise<IncomingMessage[]>;
  /** The web address of a message in the thread or, with no id, of the thread. Left out where there are none. */
  linkTo?(address: ThreadAddress, messageId?: string): Promise<string>;
  /** Refuses a file that turns out larger than `maxBytes`. */
  download(file: RemoteFile, maxBytes: number, signal: AbortSignal): Promise<Uint8Array>;
  /** Whether fewer people can read the thread than its channel. Left out, that is never so. */
  isPrivate?(address: ThreadAddress): Promise<boolean>;
  /** Puts 👀 on a person's message in the thread. Left out where the platform cannot. */
  react?(address: ThreadAddress, messageId: string): Promise<void>;
  /** Shows a short text to one person alone. Left out where the platform cannot. */
  whisper?(address: ThreadAddress, user: string, text: string, topLevel: boolean): Promise<void>;
  /** Shows a reply while it is being written. Best effort; `send` follows with the final text. */
  draft?(address: ThreadAddress, persona: Persona, text: string): void;
}
