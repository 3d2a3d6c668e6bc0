/** What a test sees and does on a local Slack or Discord, so that one suite drives both. */

export interface User {
  id: string;
  name: string;
}

export interface Upload {
  name: string;
  bytes: Uint8Array;
  mediaType?: string;
}

/** A place to write in. */
export interface Place {
  channel: string;
  thread?: string;
}

/** A message as the platform holds it now. */
export interface Shown {
  id: string;
  /** The name that people see above it. */
  author: string;
  via: "person" | "app" | "persona" | "account" | "otherBot";
  avatar?: string;
  /** What the message displays, in the platform's markup, with entities decoded. */
  text: string;
  /** User ids, "everyone", "here" or "role:ID": whoever the real service would have notified. */
  notified: string[];
  buttons: string[];
  files: Upload[];
  edits: number;
  /** Those that the app has added, as emoji. Left out, there are none. */
  reactions?: string[];
}

export interface Said {
  id: string;
  /** The thread that the message is in, or that would open on it. */
  thread: Place;
}

export interface Fault {
  /** `lost` answers 500 after the write took effect; `failed` answers 500 before. */
  kind: "lost" | "failed" | "rateLimit";
  /** Hits the next message write whose text contains this. */
  containing: string;
}

/** What can go wrong with one write of a message: a post, an edit, an upload or a step of a live reply. */
export type Mishap =
  | { kind: "lost" | "failed" | "rateLimit" }
  /** Takes effect at once, and is answered after this time. */
  | { kind: "slow"; ms: number }
  /** Is answered with 500 at once, and takes effect after this time. */
  | { kind: "late"; ms: number };

export type Emoji = "👍" | "👍🏽" | "👎" | "🎉";

/** Another app. `ids` are those that it goes by: its bot's and its own, or its webhook's. */
export interface App {
  name: string;
  ids: string[];
  /** `card` goes in an attachment or an embed. `raw` adds fields of the platform's own format. */
  post(place: Place, content: Content): Promise<Said>;
}

export interface Content {
  text?: string;
  card?: { title?: string; text?: string; fields?: Record<string, string> };
  files?: Upload[];
  raw?: Record<string, unknown>;
}

/** What only the local Slack and Discord can do. */
export interface RealPlatformServer extends PlatformServer {
  /** `outsider` is of another organisation on Slack, and in none of the bot's servers on Discord. */
  addUser(name: string, traits?: { admin?: boolean; outsider?: boolean; groups?: string[] }): User;
  /** With `webhook`, it posts through an incoming webhook, and so as no user. */
  addApp(name: string, options?: { webhook?: boolean }): App;
  /** A person's message that has more than text. */
  sayWith(place: Place, user: User, content: Content): Promise<Said>;
  /** Replaces a message's card and raw fields with no edit time, as when a preview is added. */
  update(message: Said, content: Content): Promise<void>;
  /** Adds a reaction, or takes it back. */
  react(
    message: { id: string },
    user: User | "app" | "otherBot",
    emoji: Emoji,
    options?: { remove?: boolean },
  ): Promise<void>;
  /** Makes a Slack user group or a Discord role, and gives its id. */
  addGroup(name: string): string;
  /** Discord's server, or Slack's workspace. */
  readonly serverId: string;
  /** Asked at every write of a message, until it is replaced. */
  onWrite(decide: ((text: string) => Mishap | undefined) | undefined): void;
  /**
   * Asked for every event of a message, an edit, a deletion or a reaction: it is sent once after each of these
   * delays, so `[0, 50]` redelivers it, `[300]` lets later ones overtake it, and `[]` loses it.
   */
  onEvent(delays: (() => number[]) | undefined): void;
  /** Cuts the bot's connections. With `resumable`, Discord replays what the bot missed. */
  dropSockets(options?: { resumable?: boolean }): void;
  /** Starts to answer 429 wherever the real service's documented limits would. */
  enforceLimits(): void;
  /** Every write that was asked for, refused ones too, by the platform's own name for it. */
  readonly writes: { at: number; method: string; channel: string; status: number }[];
  /** With the events that the real service sends. Slack locks no thread, so there `lock` archives the channel. */
  shut(place: Place, how: "lock" | "deleteThread" | "removeBot"): Promise<void>;
  /** Undoes `lock` and `removeBot`. */
  reopen(place: Place): Promise<void>;
}

export interface PlatformServer {
  readonly name: "slack" | "discord" | "console";
  /** Points `troupe serve` at this server. */
  readonly env: Record<string, string>;
  /** Requests that the real service would have refused as malformed. */
  readonly violations: string[];
  /** The text that mentions the bot, or a person. */
  mention(user?: User): string;
  addUser(name: string): User;
  /** `personas: false` withholds the permission to post under other names. */
  addChannel(options?: { personas?: boolean }): Place;
  /** Registers a role's own bot account and gives its token. */
  addAccount(name: string): string;
  directMessage(user: User): Place;
  /** A thread that people started, on a new message from `user`. */
  startThread(channel: Place, user: User, text: string): Promise<Said>;
  /** Resolves once the event has been handed to the bot, if one is connected. */
  say(
    place: Place,
    user: User,
    text: string,
    options?: { files?: Upload[]; deliveries?: number },
  ): Promise<Said>;
  sayAsOtherBot(place: Place, text: string): Promise<Said>;
  edit(message: Said, text: string): Promise<void>;
  delete(message: Said): Promise<void>;
  /** `/troupe TEXT`. Slack allows none in a thread, so there it is given in the channel. */
  command(place: Place, user: User, text: string): Promise<void>;
  /** Presses a button that the message, or the private reply, shows now. */
  click(message: Shown, label: string, user: User): Promise<void>;
  messages(place: Place): Shown[];
  privateReplies(user: User): Shown[];
  inject(fault: Fault): void;
  close(): Promise<void>;
}
