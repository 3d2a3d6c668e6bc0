import { randomBytes } from "node:crypto";
import type { Fault, Mishap, Upload } from "../platform.ts";

export const ChannelType = {
  text: 0,
  direct: 1,
  voice: 2,
  thread: 11,
  privateThread: 12,
  forum: 15,
} as const;
export const MessageType = { plain: 0, pinned: 6, reply: 19, threadStarter: 21 } as const;

export const PERMISSIONS = {
  AddReactions: 1n << 6n,
  ViewChannel: 1n << 10n,
  SendMessages: 1n << 11n,
  ManageMessages: 1n << 13n,
  EmbedLinks: 1n << 14n,
  AttachFiles: 1n << 15n,
  ReadMessageHistory: 1n << 16n,
  ManageWebhooks: 1n << 29n,
  CreatePublicThreads: 1n << 35n,
  SendMessagesInThreads: 1n << 38n,
};
export type Permission = keyof typeof PERMISSIONS;

const ADMINISTRATOR = 1n << 3n;
/** What the invite link grants. */
const INVITED_WITH = 309774634048n;

export interface Role {
  id: string;
  name: string;
  permissions: bigint;
}

export interface Guild {
  id: string;
  name: string;
  ownerId: string;
  roles: Role[];
  /** The roles of each person who is in it. Bots are in every server. */
  members: Map<string, string[]>;
  botPermissions: bigint;
  /** What @everyone may do. Left out, nothing. */
  everyone?: bigint;
  /** The app has been kicked. */
  botRemoved?: boolean;
}

export interface Account {
  id: string;
  name: string;
  /** Only bots have a token and a managed role. */
  token?: string;
  roleId?: string;
  outsideServer?: boolean;
}

export interface Channel {
  id: string;
  type: number;
  name: string;
  /** Left out for a direct conversation. */
  guild?: Guild;
  parent?: Channel;
  recipient?: Account;
  /** What the app may not do here. Threads inherit it. */
  denied: Permission[];
  /** For other roles, and for people. */
  overwrites?: { id: string; type: 0 | 1; allow: string; deny: string }[];
  archived?: boolean;
  archivedAt?: number;
  locked?: boolean;
  /** Oldest first. */
  messages: Map<string, Message>;
  lastMessageId?: string;
}

export interface Webhook {
  id: string;
  token: string;
  name: string;
  channel: Channel;
  owner: Account;
}

export interface Attachment extends Upload {
  id: string;
}

export interface ButtonRow {
  type: number;
  components: { type: number; label: string; custom_id: string; style: number }[];
}

export interface Message {
  id: string;
  channel: Channel;
  author: Account;
  content: string;
  type: number;
  flags: number;
  components: ButtonRow[];
  attachments: Attachment[];
  notified: string[];
  edits: number;
  editedAt?: string;
  webhook?: Webhook;
  avatar?: string;
  reactions?: string[];
  nonce?: string;
  repliesTo?: Message;
  /** More fields, as they go on the wire. */
  raw?: Record<string, unknown>;
  /** Another app's incoming webhook posted it, and `author` is that webhook. */
  isFromWebhook?: boolean;
  /** Set on an ephemeral message. */
  onlyFor?: Account;
}

/** An answer that is not a success. */
export class Refusal extends Error {
  readonly status: number;
  readonly code: number;
  retryAfter?: number;
  scope: "user" | "global" | "shared" = "user";
  /** A sound client can earn this one. */
  blameless = false;

  constructor(status: number, code: number, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

export const malformed = (why: string) => new Refusal(400, 50035, `Invalid Form Body: ${why}`);
export const newToken = () => randomBytes(24).toString("base64url");

const DISCORD_EPOCH = 1_420_070_400_000n;

export const timeOf = (id: string) => Number((BigInt(id) >> 22n) + DISCORD_EPOCH);

export function rateLimited(retryAfter: number, scope: Refusal["scope"] = "user"): Refusal {
  return Object.assign(new Refusal(429, 0, "You are being rate limited."), { retryAfter, scope });
}

/** Everything that the service remembers: servers, and direct messages. */
export class World {
  private lastId = 0n;
  readonly accounts = new Map<string, Account>();
  readonly channels = new Map<string, Channel>();
  readonly messages = new Map<string, Message>();
  readonly webhooks = new Map<string, Webhook>();
  readonly faults: (Fault & { retryAfter?: number })[] = [];
  readonly guilds = new Map<string, Guild>();
  /** Owns the application, and each server that is given no other owner. */
  readonly owner = this.addAccount("Operator");
  /** When set, it owns the application in the owner's place. The first member leads it. */
  team: { id: string; accepted: boolean }[] | undefined;
  readonly home = this.addGuild("Local");
  private readonly timers = new Set<NodeJS.Timeout>();
  readonly bot = this.addBot("Troupe");
  origin = "";
  /** Addresses of files carry this, and only the current one is served. */
  signature = newToken();
  /** Whether the privileged intent is switched on in the Developer Portal. */
  messageContent = true;
  memberLookupsFail = false;
  /** How many more times the bot may identify, and when that is 1,000 again. */
  sessionStarts = { remaining: 1000, resetAt: Date.now() + 86_400_000 };
  decideMishap?: (text: string) => Mishap | undefined;

  /** Never after `stop`. */
  later(ms: number, work: () => void): void {
    const timer = setTimeout(() => {
      this.timers.delete(timer);
      work();
    }, ms);
    this.timers.add(timer);
  }

  stop(): void {
    for (const timer of this.timers) clearTimeout(timer);
  }

  addGuild(name: string): Guild {
    const id = this.nextId();
    const roles = [{ id: this.nextId(), name: "Admins", permissions: ADMINISTRATOR }];
    const members = new Map<string, string[]>([[this.owner.id, []]]);
    const ownerId = this.owner.id;
    const guild = { id, name, ownerId, roles, members, botPermissions: INVITED_WITH };
    this.guilds.set(id, guild);
    return guild;
  }

  isIn(account: Account, guild: Guild): boolean {
    if (account.outsideServer) return false;
    if (account === this.bot) return !guild.botRemoved;
    return account.token !== undefined || guild.members.has(account.id);
  }

  guildsOf(account: Account): Guild[] {
    return [...this.guilds.values()].filter((guild) => this.isIn(account, guild));
  }

  nextId(): string {
    const now = (BigInt(Date.now()) - DISCORD_EPOCH) << 22n;
    this.lastId = now > this.lastId ? now : this.lastId + 1n;
    return String(this.lastId);
  }

  addAccount(name: string): Account {
    const account = { id: this.nextId(), name };
    this.accounts.set(account.id, account);
    return account;
  }

  addBot(name: string): Account {
    return Object.assign(this.addAccount(name), { token: newToken(), roleId: this.nextId() });
  }

  addChannel(fields: Partial<Channel> & { type: number }): Channel {
    const channel = {
      id: this.nextId(),
      name: `place-${this.channels.size}`,
      denied: [],
      messages: new Map(),
      guild: fields.recipient ? undefined : (fields.parent?.guild ?? this.home),
      ...fields,
    };
    this.channels.set(channel.id, channel);
    return channel;
  }

  addMessage(fields: Partial<Message> & Pick<Message, "channel" | "author">): Message {
    const blank = { content: "", type: 0, flags: 0, components: [], attachments: [], notified: [] };
    const message = { id: this.nextId(), edits: 0, ...blank, ...fields };
    this.messages.set(message.id, message);
    if (!message.onlyFor) {
      message.channel.messages.set(message.id, message);
      message.channel.lastMessageId = message.id;
    }
    return message;
  }

  removeMessage({ id, channel }: Message): void {
    this.messages.delete(id);
    channel.messages.delete(id);
  }

  /** With its messages, threads and webhooks. */
  removeChannel(channel: Channel): void {
    for (const message of this.messagesIn(channel)) this.removeMessage(message);
    for (const thread of this.threadsOf(channel)) this.removeChannel(thread);
    for (const webhook of this.webhooksOf(channel)) this.webhooks.delete(webhook.id);
    this.channels.delete(channel.id);
  }

  threadsOf(channel: Channel): Channel[] {
    return [...this.channels.values()].filter(({ parent }) => parent === channel);
  }

  webhooksOf(channel: Channel): Webhook[] {
    return [...this.webhooks.values()].filter((webhook) => webhook.channel === channel);
  }

  channel(id: string): Channel {
    const channel = this.channels.get(id);
    if (!channel) throw new Refusal(404, 10003, "Unknown Channel");
    return channel;
  }

  message(id: string, channel?: Channel): Message {
    const message = this.messages.get(id);
    if (!message || (channel && message.channel !== channel)) {
      throw new Refusal(404, 10008, "Unknown Message");
    }
    return message;
  }

  /** Oldest first. */
  messagesIn(channel: Channel): Message[] {
    return [...channel.messages.values()];
  }

  may(account: Account, channel: Channel, permission: Permission): boolean {
    const { guild } = channel;
    if (!guild) return account === this.bot;
    if (!this.isIn(account, guild)) return false;
    const granted = account === this.bot ? guild.botPermissions : INVITED_WITH;
    if (!(granted & PERMISSIONS[permission])) return false;
    return account !== this.bot || !(channel.parent ?? channel).denied.includes(permission);
  }

  require(account: Account, channel: Channel, ...permissions: Permission[]): void {
    if (!this.may(account, channel, "ViewChannel")) throw new Refusal(403, 50001, "Missing Access");
    if (!permissions.every((permission) => this.may(account, channel, permission))) {
      throw new Refusal(403, 50013, "Missing Permissions");
    }
  }
}
