/** What the local Slack holds, and the events that changes to it raise. */
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import type { Shown, Upload, User } from "../platform.ts";
import { buttonsOf, type Content, displayed } from "./blocks.ts";

export const manifest = parse(
  readFileSync(new URL("../../../config/slack-manifest.yaml", import.meta.url), "utf8"),
);
export const TEAM = "T0LOCAL";
/** Another workspace of our Enterprise Grid organisation, and one of another organisation. */
const SIBLING_TEAM = "T0SIBLING";
const OUTSIDE_TEAM = "T0OUTSIDE";
/** The type of a canvas, whose bytes are the HTML inside its root. */
export const CANVAS = "application/vnd.slack-docs";
export type Payload = Record<string, unknown>;

export interface Traits {
  admin?: boolean;
  outsider?: boolean;
  /** Of another workspace in the same Enterprise Grid organisation. */
  sibling?: boolean;
  /** Can read only the channels that they are in. */
  guest?: boolean;
  groups?: string[];
  zone?: string;
}

interface Member extends User {
  bot: boolean;
  admin: boolean;
  guest: boolean;
  team: string;
  groups: string[];
  zone?: string | undefined;
}

export interface Bot {
  token: string;
  user: User;
  botId: string;
  scopes: Set<string>;
}

export interface Channel {
  id: string;
  name: string;
  personas: boolean;
  archived: boolean;
  /** With another organisation: so from when one of its people first acts here. */
  shared: boolean;
  /** The user ids of the bots that are not members. */
  absent: Set<string>;
  kind?: "private" | "group message";
  /** Left out, all the workspace's people but its guests. */
  members?: User[];
}

export interface File extends Upload {
  id: string;
  length: number;
  state: "reserved" | "uploaded" | "completed";
}

export interface Message extends Content {
  channel: string;
  ts: string;
  threadTs?: string;
  user: User;
  via: Shown["via"];
  botId?: string;
  username?: string;
  avatar?: string;
  metadata?: unknown;
  files: File[];
  notified: string[];
  edits: number;
  editedAt?: string;
  reactions?: string[];
  tombstone?: boolean;
  wasPersona?: boolean;
  /** More fields, as they go on the wire. */
  raw?: Payload;
  /** The fields that name another app. */
  app?: Payload;
}

type Draft = Pick<Message, "channel" | "text" | "user" | "via"> & Partial<Message>;

export class Workspace {
  url = "";
  readonly appToken = "xapp-1-local-app-token";
  readonly users = new Map<string, Member>();
  readonly groups = new Map<string, string>();
  readonly bots = new Map<string, Bot>();
  readonly channels = new Map<string, Channel>();
  readonly files = new Map<string, File>();
  readonly messages: Message[] = [];
  readonly ephemerals: { to: string; message: Message }[] = [];
  readonly responseUrls = new Map<string, { channel: string; user: string; uses: number }>();
  readonly violations: string[] = [];
  readonly personaPosts = { deletable: false, editable: true };
  enterprise: string | undefined;
  /** How long after its upload a file's message appears. */
  shareDelayMs = 0;
  /** Hands an event to the app. */
  emit: (event: Payload) => Promise<void> = async () => {};
  private counter = 0;
  private lastMicros = 0;
  readonly app = this.addBot("Troupe", manifest.oauth_config.scopes.bot);
  readonly system = this.addUser("Slack", { id: "USLACK" });

  nextId(prefix: string): string {
    return `${prefix}${String(++this.counter).padStart(8, "0")}`;
  }

  nextTs(): string {
    this.lastMicros = Math.max(this.lastMicros + 1, Date.now() * 1000);
    const digits = String(this.lastMicros);
    return `${digits.slice(0, -6)}.${digits.slice(-6)}`;
  }

  addUser(name: string, traits: Traits & { bot?: boolean; id?: string } = {}): User {
    const { bot = false, admin = false, guest = false, groups = [] } = traits;
    let team = traits.outsider ? OUTSIDE_TEAM : TEAM;
    if (traits.sibling) team = SIBLING_TEAM;
    const user = { id: traits.id ?? this.nextId("U"), name };
    this.users.set(user.id, { ...user, bot, admin, guest, team, groups, zone: traits.zone });
    return user;
  }

  teamOf({ id }: User): string {
    return this.users.get(id)?.team ?? TEAM;
  }

  enterpriseOf(user: User): string | undefined {
    return this.teamOf(user) === OUTSIDE_TEAM ? undefined : this.enterprise;
  }

  enter(id: string, user: User): void {
    const channel = this.channels.get(id);
    if (channel && this.teamOf(user) === OUTSIDE_TEAM) channel.shared = true;
  }

  addBot(name: string, scopes: string[]): Bot {
    const user = this.addUser(name, { bot: true });
    const token = `xoxb-local-${user.id}-token`;
    const bot = { token, user, botId: this.nextId("B"), scopes: new Set(scopes) };
    this.bots.set(token, bot);
    return bot;
  }

  addChannel(id: string, personas = true): Channel {
    const name = `room-${this.channels.size + 1}`;
    const channel = {
      id,
      name,
      personas,
      archived: false,
      shared: false,
      absent: new Set<string>(),
    };
    this.channels.set(id, channel);
    return channel;
  }

  compose(draft: Draft): Message {
    return { ts: this.nextTs(), files: [], notified: [], edits: 0, ...draft };
  }

  add(draft: Draft): Message {
    const message = this.compose(draft);
    this.messages.push(message);
    return message;
  }

  find(channel: string, ts: string | undefined): Message | undefined {
    return this.messages.find((message) => message.channel === channel && message.ts === ts);
  }

  /** A thread with its root, or the channel's top level. */
  list(channel: string, thread?: string): Message[] {
    return this.messages.filter(
      (message) =>
        message.channel === channel &&
        (message.threadTs === thread || (thread !== undefined && message.ts === thread)),
    );
  }

  wireFile(file: File): Payload {
    const path = `${this.url}/files-pri/${file.id}`;
    return {
      id: file.id,
      name: file.name,
      title: file.name,
      size: file.bytes.length,
      mimetype: file.mediaType ?? "text/plain",
      // A canvas's size is not that of the page that it downloads as.
      ...(file.mediaType === CANVAS && { filetype: "quip", mode: "quip", size: 1 }),
      url_private: `${path}/${encodeURIComponent(file.name)}`,
      url_private_download: `${path}/download/${encodeURIComponent(file.name)}`,
    };
  }

  wire(message: Message, withMetadata = true): Payload {
    const { ts, text, blocks, files, username } = message;
    const replies = message.threadTs
      ? []
      : this.list(message.channel, ts).filter((one) => one.threadTs);
    const latest_reply = replies.at(-1)?.ts;
    const thread = latest_reply ? { thread_ts: ts, reply_count: replies.length, latest_reply } : {};
    const base = { type: "message", ts, text, thread_ts: message.threadTs, ...thread };
    if (message.tombstone) return { ...base, subtype: "tombstone", user: "USLACKBOT" };
    // A message with files names no workspace.
    const team = files.length > 0 ? undefined : this.teamOf(message.user);
    const author = { user: message.user.id, team, user_team: team === TEAM ? undefined : team };
    return {
      ...base,
      ...(username ? { subtype: "bot_message", username } : author),
      ...(files.length > 0 && { subtype: "file_share", files: files.map((f) => this.wireFile(f)) }),
      blocks,
      bot_id: message.botId,
      metadata: withMetadata ? message.metadata : undefined,
      edited: message.editedAt && { user: message.user.id, ts: message.editedAt },
      ...message.app,
      ...message.raw,
    };
  }

  private event(channel: string, fields: Payload): Payload {
    const ts = fields.ts ?? this.nextTs();
    const channel_type = channel.startsWith("D") ? "im" : "channel";
    return { type: "message", channel, channel_type, ts, event_ts: ts, ...fields };
  }

  posted(message: Message): Payload {
    return this.event(message.channel, this.wire(message));
  }

  changed(message: Message, previous_message: Payload): Payload {
    const fields = { subtype: "message_changed", hidden: true, previous_message };
    return this.event(message.channel, { ...fields, message: this.wire(message) });
  }

  /** A root with replies stays behind as a tombstone, until the last of them goes. */
  remove(message: Message): Payload[] {
    const previous_message = this.wire(message);
    if (previous_message.reply_count) {
      Object.assign(message, { tombstone: true, text: "This message was deleted.", files: [] });
      return [this.changed(message, previous_message)];
    }
    this.messages.splice(this.messages.indexOf(message), 1);
    const fields = { subtype: "message_deleted", hidden: true, deleted_ts: message.ts };
    const deleted = this.event(message.channel, { ...fields, previous_message });
    const root = this.find(message.channel, message.threadTs);
    const isBare = root?.tombstone && !this.wire(root).reply_count;
    return isBare ? [deleted, ...this.remove(root)] : [deleted];
  }
}

export function show(message: Message): Shown {
  return {
    id: `${message.channel}:${message.ts}`,
    author: message.username ?? message.user.name,
    via: message.via,
    ...(message.avatar && { avatar: message.avatar }),
    text: displayed(message),
    notified: [...message.notified],
    buttons: buttonsOf(message).map((button) => button.text.text),
    files: message.files.map(({ name, bytes, mediaType }) => ({ name, bytes, mediaType })),
    edits: message.edits,
    reactions: message.reactions,
  };
}
