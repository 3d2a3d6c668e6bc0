import { isDeepStrictEqual } from "node:util";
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
import { editOf } from "../../ports/edits.ts";
import type { Person } from "../../team/message.ts";
import { ifAny, withPlainMentions } from "../shared/quoted.ts";
import { remoteFile } from "./files.ts";
import type { Identity } from "./identity.ts";
import { isDirect, messageId, timeOf } from "./ids.ts";
import type { Lookups } from "./lookups.ts";
import { markOn } from "./marks.ts";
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
import { type Shown, shownByApp, shownByPerson } from "./shown.ts";

/** Other subtypes are notices, such as a person joining. */
const WRITTEN_SUBTYPES = [undefined, "file_share", "thread_broadcast", "me_message", "bot_message"];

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
    const { ts, user, thread_ts: thread = ts, edited, bot_id, bot_profile: bot } = message;
    const id = user ?? bot_id;
    if (!ts || !thread || !id || !this.#isOthers(channel, message)) return undefined;
    const team = message.user_team ?? message.team ?? bot?.team_id;
    const [member, origin] = await Promise.all([
      user ? this.#lookups.member(user) : undefined,
      this.#origin(channel, { user, team, shared }),
      // The names that the text needs are looked up meanwhile.
      this.#text(message.text),
    ]);
    const isApp = member?.bot || (await this.#isApp(message));
    const name = (isApp && (message.username ?? bot?.name)) || (member?.name ?? id);
    const ids = [bot_id, message.app_id ?? bot?.app_id, user].filter((each) => each !== undefined);
    const whole = { ...message, files: await this.#described(message.files) };
    return {
      kind: "message",
      id: messageId(channel, ts),
      origin,
      at: timeOf(ts),
      ...(edited?.ts && { editedAt: timeOf(edited.ts) }),
      address: { channel, thread },
      topLevel: thread === ts,
      direct: isDirect(channel),
      author: { id, name },
      ...(isApp && { app: { ids } }),
      ...(await this.#content(isApp ? shownByApp(whole, name) : shownByPerson(whole))),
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
    told: { user: string | undefined; team: string | undefined; shared?: boolean },
  ): Promise<Origin> {
    const member = told.user ? await this.#lookups.member(told.user) : undefined;
    const placed = isOutsider(this.#identity, told.team, member);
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
    if (message?.subtype === "tombstone") return this.#deletion(channel, message.ts);
    // A new reply is announced as a change too.
    const isSame = previous ? isSameContent(previous, message) : !message?.edited;
    if (!message || isSame) return undefined;
    const edited = await this.message(channel, message, shared);
    if (!edited) return undefined;
    const isAutomatic = previous !== undefined && previous.text === message.text;
    return editOf(edited, `${edited.id}:${event.ts}`, isAutomatic);
  }

  /** A deleted root stays as a tombstone while it has replies. When that goes, so has the thread. */
  async #removal(channel: string, event: SlackEvent): Promise<Incoming | undefined> {
    const { deleted_ts: ts, previous_message: previous } = event;
    if (!ts || previous?.subtype !== "tombstone") return this.#deletion(channel, ts);
    if (!(await this.#lookups.isThreadGone(channel, ts))) return this.#deletion(channel, ts);
    return {
      kind: "closed",
      channel,
      thread: ts,
      deleted: true,
      reason: "The thread was deleted.",
    };
  }

  /** Of our own posts too, since other threads may hold copies of them. */
  #deletion(channel: string, ts: string | undefined): Incoming | undefined {
    return ts ? { kind: "delete", messageId: messageId(channel, ts) } : undefined;
  }

  /** Whether a person or another app wrote it. */
  #isOthers(channel: string, message: SlackMessage): boolean {
    const { subtype, bot_id = "", user = "" } = message;
    const { userId, botIds, roles } = this.#identity;
    if (user === userId || roles.has(user)) return false;
    if (!user && (botIds.includes(bot_id) || markOn(message))) return false;
    return WRITTEN_SUBTYPES.includes(subtype) && !(SLACK_USERS.includes(user) && isDirect(channel));
  }

  async #isApp({ subtype, bot_id, user }: SlackMessage): Promise<boolean> {
    if (!user || SLACK_USERS.includes(user) || subtype === "bot_message") return true;
    // What an app posts with a person's token has a `bot_id` too, so only the account tells.
    return Boolean(bot_id) && !(await this.#lookups.isPerson(user));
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

  async #content(shown: Shown): Promise<IncomingText & { files: RemoteFile[] }> {
    const quoted = await Promise.all(
      shown.quoted.map(async ({ source, text }) => ({
        source,
        text: withPlainMentions(await this.#text(text)),
      })),
    );
    const files = shown.files.map((file) => remoteFile(file));
    return { ...(await this.#text(shown.text)), files, ...ifAny(quoted, shown.unread) };
  }

  /**
   * A file in a shared channel may come as a bare id, and a clip before its transcript. If an id stays
   * bare, the download asks again.
   */
  #described(files: SlackFile[] = []): Promise<SlackFile[]> {
    const described = files.map(async (file) => {
      const { id = "", mode, transcription } = file;
      const isStub = !file.url_private_download && !file.url_private && mode !== "tombstone";
      const isPartial = isStub || (transcription && !transcription.preview);
      return (isPartial && (await this.#lookups.file(id))) || file;
    });
    return Promise.all(described);
  }
}

function isSameContent(before: SlackMessage, after: SlackMessage = {}): boolean {
  const read = (message: SlackMessage): unknown => ({ ...shownByPerson(message), files: [] });
  return isDeepStrictEqual(read(before), read(after));
}
