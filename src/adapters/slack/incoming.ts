import {
  BOT_MENTION,
  type Incoming,
  type IncomingClick,
  type IncomingCommand,
  type IncomingMessage,
  type IncomingText,
  type Origin,
  type RemoteFile,
} from "../../ports/chat.ts";
import type { Person } from "../../team/message.ts";
import { remoteFile } from "./files.ts";
import type { Identity } from "./identity.ts";
import { isDirect, messageId, timeOf } from "./ids.ts";
import type { Lookups } from "./lookups.ts";
import { referencesIn, toMarkdown } from "./mrkdwn.ts";
import { isOutsider } from "./outsiders.ts";
import type {
  ClickPayload,
  CommandPayload,
  SlackEvent,
  SlackFile,
  SlackMessage,
} from "./payloads.ts";
import { readThumb } from "./reactions.ts";

/** Other subtypes are notices, such as a person joining. */
const WRITTEN_SUBTYPES = [undefined, "file_share", "thread_broadcast", "me_message"];

/** Slack's own accounts, which send reminders and system notices, and are not listed as bots. */
const SLACK_USERS = ["USLACKBOT", "USLACK"];

const ARCHIVED = { deleted: false, reason: "The channel was archived." };
const DELETED = { deleted: true, reason: "The channel was deleted." };
const LEFT = { deleted: false, reason: "The bot was removed from the channel." };
/** A private channel is a `group`. */
const CLOSURES = new Map([
  ["channel_archive", ARCHIVED],
  ["group_archive", ARCHIVED],
  ["channel_deleted", DELETED],
  ["group_deleted", DELETED],
  ["channel_left", LEFT],
  ["group_left", LEFT],
]);

/** Turns Slack's payloads into the port's events. Undefined means that there is nothing to tell. */
export class Translator {
  readonly #identity: Identity;
  readonly #lookups: Lookups;

  constructor(identity: Identity, lookups: Lookups) {
    this.#identity = identity;
    this.#lookups = lookups;
  }

  /** `shared` is what the event's wrapper says: that the channel is shared with another organisation. */
  async event(event: SlackEvent, shared: boolean): Promise<Incoming | undefined> {
    const { type, channel, subtype } = event;
    if (type === "reaction_added" || type === "reaction_removed")
      return this.#reaction(event, shared);
    if (typeof channel !== "string") return undefined;
    const isOurLeaving = type === "member_left_channel" && event.user === this.#identity.userId;
    const closure = isOurLeaving ? LEFT : CLOSURES.get(type);
    if (closure) return { kind: "closed", channel, ...closure };
    // An edited mention fires again under its old `ts`; `message_changed` tells of the edit.
    if (type === "app_mention" && !event.edited) return this.message(channel, event, shared);
    if (type !== "message") return undefined;
    if (subtype === "message_changed") return this.#change(channel, event, shared);
    if (subtype === "message_deleted") return this.#removal(channel, event);
    return this.message(channel, event, shared);
  }

  async message(
    channel: string,
    message: SlackMessage,
    shared?: boolean,
  ): Promise<IncomingMessage | undefined> {
    const { ts, user, thread_ts: thread = ts, edited } = message;
    if (!ts || !thread || !user || !(await this.#mayBeWritten(message))) return undefined;
    const [member, origin, text, files] = await Promise.all([
      this.#lookups.member(user),
      this.#origin(channel, { user, team: message.user_team ?? message.team, shared }),
      this.#text(message.text),
      this.#files(message.files),
    ]);
    if (member?.bot) return undefined;
    return {
      kind: "message",
      id: messageId(channel, ts),
      origin,
      at: timeOf(ts),
      ...(edited?.ts && { editedAt: timeOf(edited.ts) }),
      address: { channel, thread },
      topLevel: thread === ts,
      direct: isDirect(channel),
      author: { id: user, name: member?.name ?? user },
      files,
      ...text,
    };
  }

  async command(payload: CommandPayload): Promise<IncomingCommand> {
    const { channel_id: channel, user_id: user } = payload;
    const [author, origin, text] = await Promise.all([
      this.#person(user, payload.user_name),
      this.#origin(channel, { user, team: payload.team_id }),
      this.#text(payload.text),
    ]);
    const id = `${channel}:${payload.trigger_id}`;
    return { kind: "command", id, channel, author, origin, direct: isDirect(channel), ...text };
  }

  async click(channel: string, payload: ClickPayload): Promise<IncomingClick | undefined> {
    const { user, actions: [action] = [] } = payload;
    if (action?.value === undefined) return undefined;
    return {
      kind: "click",
      id: `${channel}:${user.id}:${action.action_ts ?? payload.trigger_id}`,
      channel,
      author: await this.#person(user.id, user.username),
      origin: await this.#origin(channel, { user: user.id, team: user.team_id }),
      direct: isDirect(channel),
      value: action.value,
    };
  }

  async #reaction(event: SlackEvent, shared: boolean): Promise<Incoming | undefined> {
    const thumb = readThumb(event, this.#identity);
    if (!thumb) return undefined;
    const { user, channel, ...reaction } = thumb;
    const member = await this.#lookups.member(user);
    if (member?.bot) return undefined;
    return {
      ...reaction,
      author: { id: user, name: member?.name ?? user },
      origin: await this.#origin(channel, { user, team: undefined, shared }),
      direct: isDirect(channel),
    };
  }

  /** A user whose organisation is unknown is an outsider, unless the channel is known not to be shared. */
  async #origin(
    channel: string,
    told: { user: string; team: string | undefined; shared?: boolean },
  ): Promise<Origin> {
    const placed = isOutsider(this.#identity, told.team, await this.#lookups.member(told.user));
    const outsider = placed ?? told.shared;
    if (outsider !== undefined) return { outsider };
    // Only our own people can write to the app.
    if (isDirect(channel)) return { outsider: false };
    return { outsider: (await this.#lookups.channel(channel)).shared ?? true };
  }

  async #change(
    channel: string,
    event: SlackEvent,
    shared: boolean,
  ): Promise<Incoming | undefined> {
    const { message, previous_message: previous } = event;
    if (message?.subtype === "tombstone") return this.#deletion(channel, message.ts, previous);
    // Unfurls and new replies are announced as changes too.
    const sameText = previous ? previous.text === message?.text : !message?.edited;
    if (!message || sameText) return undefined;
    const edited = await this.message(channel, { ...message, files: [] }, shared);
    if (!edited) return undefined;
    const { id, text, mentions, editedAt: at } = edited;
    return { kind: "edit", id: `${id}:${event.ts}`, messageId: id, at, text, mentions };
  }

  /** A deleted root stays as a tombstone while it has replies. When that goes, so has the thread. */
  async #removal(channel: string, event: SlackEvent): Promise<Incoming | undefined> {
    const { deleted_ts: ts, previous_message: previous } = event;
    if (!ts || previous?.subtype !== "tombstone") return this.#deletion(channel, ts, previous);
    if (!(await this.#lookups.isThreadGone(channel, ts)))
      return this.#deletion(channel, ts, undefined);
    return {
      kind: "closed",
      channel,
      thread: ts,
      deleted: true,
      reason: "The thread was deleted.",
    };
  }

  async #deletion(
    channel: string,
    ts: string | undefined,
    previous: SlackMessage | undefined,
  ): Promise<Incoming | undefined> {
    if (!ts || (previous && !(await this.#mayBeWritten(previous)))) return undefined;
    return { kind: "delete", messageId: messageId(channel, ts) };
  }

  async #mayBeWritten({ subtype, bot_id, user = "" }: SlackMessage): Promise<boolean> {
    const { userId, roles } = this.#identity;
    if (user === userId || roles.has(user) || SLACK_USERS.includes(user)) return false;
    if (!WRITTEN_SUBTYPES.includes(subtype)) return false;
    // What an app posts with a person's token has a `bot_id` too, so only the account tells.
    return !bot_id || (user !== "" && (await this.#lookups.isPerson(user)));
  }

  async #person(id: string, knownAs: string | undefined): Promise<Person> {
    const member = await this.#lookups.member(id);
    return { id, name: member?.name ?? (knownAs || id) };
  }

  async #text(mrkdwn = ""): Promise<IncomingText> {
    const { userId, roles } = this.#identity;
    const names = new Map([...roles].map(([id, role]) => [id, `@${role}`]));
    names.set(userId, BOT_MENTION);
    const { users, channels } = referencesIn(mrkdwn);
    const people = [...users].filter(([id]) => !names.has(id));
    const [mentions] = await Promise.all([
      Promise.all(people.map(([id, label]) => this.#person(id, label))),
      ...channels.map(async (id) => names.set(id, (await this.#lookups.channel(id)).name ?? id)),
    ]);
    return { text: toMarkdown(mrkdwn, names), mentions };
  }

  #files(files: SlackFile[] = []): Promise<RemoteFile[]> {
    const present = files.filter((file) => file.mode !== "tombstone");
    return Promise.all(present.map((file) => this.#file(file)));
  }

  /** A file in a shared channel may come as a bare id. If it stays one, the download asks again. */
  async #file(listed: SlackFile): Promise<RemoteFile> {
    const { id = "" } = listed;
    const isStub = !listed.url_private_download && !listed.url_private;
    return remoteFile((isStub && (await this.#lookups.file(id))) || listed);
  }
}
