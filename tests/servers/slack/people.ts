/** What people do in the local Slack, and the payloads that it causes. */
import type { Content, Emoji, Place, Said, Shown, Upload, User } from "../platform.ts";
import { buttonsOf, notifiedBy } from "./blocks.ts";
import type { Delivery } from "./delivery.ts";
import type { Web } from "./web.ts";
import {
  type File,
  type Message,
  manifest,
  type Payload,
  TEAM,
  type Workspace,
} from "./workspace.ts";

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

const EMOJI_NAMES = { "👍": "+1", "👍🏽": "+1::skin-tone-4", "👎": "-1", "🎉": "tada" };

/** As Slack's composer stores it: mentions stay, addresses become links, the rest is escaped. */
function typed(text: string): string {
  const encode = (plain: string) => plain.replace(/[&<>]/g, (sign) => ENTITIES[sign] ?? sign);
  return text.replace(/<@U[A-Z0-9]+>|https?:\/\/[^\s<>`|]*[\w/]|[&<>]/g, (found) => {
    if (found.startsWith("<@")) return found;
    return found.startsWith("http") ? `<${encode(found)}>` : encode(found);
  });
}

function channelOf({ channel, item }: Payload): string {
  return String(channel ?? (item as Payload | undefined)?.channel);
}

function said({ channel, ts, threadTs }: Message): Said {
  return { id: `${channel}:${ts}`, thread: { channel, thread: threadTs ?? ts } };
}

export function rawOf({ card, raw }: Content): Payload {
  const fields = Object.entries(card?.fields ?? {}).map(([title, value]) => ({ title, value }));
  return { ...(card && { attachments: [{ ...card, fields }] }), ...raw };
}

export class People {
  /** Asked once for all the events that one message, edit or deletion causes. */
  delays: (() => number[]) | undefined;
  private mentionFirst = false;

  constructor(
    private readonly workspace: Workspace,
    private readonly web: Web,
    private readonly delivery: Delivery,
  ) {}

  /** Only to a member of the channel. */
  async emit(event: Payload): Promise<void> {
    await this.deliver([event]);
  }

  private wrap(event: Payload): Payload {
    const { workspace } = this;
    return {
      type: "event_callback",
      team_id: TEAM,
      enterprise_id: workspace.enterprise,
      api_app_id: "A0LOCAL",
      event_id: workspace.nextId("Ev"),
      event_time: Math.floor(Date.now() / 1000),
      is_ext_shared_channel: workspace.channels.get(channelOf(event))?.shared ?? false,
      event,
    };
  }

  /** Waits for what goes at once, but for only one event that the bot leaves unanswered. */
  private async deliver(events: Payload[], delays = [0]): Promise<void> {
    const { channels, app } = this.workspace;
    const heard = events.filter(
      (event) => !channels.get(channelOf(event))?.absent.has(app.user.id),
    );
    let answers = true;
    for (const payload of heard.map((event) => this.wrap(event))) {
      for (const delay of delays) {
        if (delay > 0) setTimeout(() => void this.delivery.event(payload), delay).unref();
        else if (answers) answers = await this.delivery.event(payload);
        else void this.delivery.event(payload);
      }
    }
  }

  /** The event and, for a mention outside a DM, its `app_mention` twin. */
  private withTwin(event: Payload, message: Message): Payload[] {
    const mentioned = message.text.includes(`<@${this.workspace.app.user.id}>`);
    if (!mentioned || message.channel.startsWith("D")) return [event];
    const fields = { type: "app_mention", subtype: undefined, channel_type: undefined };
    const twin = { ...this.workspace.posted(message), ...fields };
    this.mentionFirst = !this.mentionFirst;
    return this.mentionFirst ? [event, twin] : [twin, event];
  }

  /** An event about a channel, which reaches the app only if its manifest asks for it. */
  async notify(type: string, channel: string): Promise<void> {
    if (!manifest.settings.event_subscriptions.bot_events.includes(type)) return;
    await this.delivery.event(this.wrap({ type, channel, event_ts: this.workspace.nextTs() }));
  }

  async deleteThread({ channel, thread }: Place): Promise<void> {
    const messages = this.workspace.list(channel, thread).filter(({ tombstone }) => !tombstone);
    await this.deliver(
      messages.flatMap((message) => this.workspace.remove(message)),
      this.delays?.(),
    );
  }

  private find(id: string): Message {
    const { messages, ephemerals } = this.workspace;
    const all = [...messages, ...ephemerals.map(({ message }) => message)];
    const message = all.find(({ channel, ts }) => `${channel}:${ts}` === id);
    if (!message) throw new Error(`There is no message ${id}.`);
    return message;
  }

  private store(upload: Upload): File {
    const id = this.workspace.nextId("F");
    const file: File = { ...upload, id, length: upload.bytes.length, state: "completed" };
    this.workspace.files.set(id, file);
    return file;
  }

  async say(
    place: Place,
    user: User,
    text: string,
    options: { files?: Upload[]; deliveries?: number } & Pick<
      Message,
      "botId" | "app" | "raw"
    > = {},
  ): Promise<Said> {
    const { workspace } = this;
    workspace.enter(place.channel, user);
    const content = { text: typed(text) };
    const message = workspace.add({
      ...content,
      channel: place.channel,
      threadTs: place.thread,
      user,
      via: workspace.users.get(user.id)?.bot ? "otherBot" : "person",
      botId: options.botId,
      app: options.app,
      raw: options.raw,
      files: (options.files ?? []).map((upload) => this.store(upload)),
      notified: notifiedBy(content),
    });
    const events = this.withTwin(workspace.posted(message), message);
    // A root that gains a reply is announced as changed, with the same text.
    const root = workspace.find(place.channel, place.thread);
    if (root) events.push(workspace.changed(root, workspace.wire(root)));
    const { deliveries } = options;
    await this.deliver(
      events,
      deliveries === undefined ? this.delays?.() : Array(deliveries).fill(0),
    );
    return said(message);
  }

  async edit({ id }: Said, text: string): Promise<void> {
    const message = this.find(id);
    const before = this.workspace.wire(message);
    const editedAt = this.workspace.nextTs();
    Object.assign(message, { text: typed(text), edits: message.edits + 1, editedAt });
    const changed = this.workspace.changed(message, before);
    await this.deliver(this.withTwin(changed, message), this.delays?.());
  }

  async update({ id }: Said, content: Content): Promise<void> {
    const message = this.find(id);
    const before = this.workspace.wire(message);
    message.raw = rawOf(content);
    await this.deliver([this.workspace.changed(message, before)], this.delays?.());
  }

  async delete({ id }: Said): Promise<void> {
    await this.deliver(this.workspace.remove(this.find(id)), this.delays?.());
  }

  /** The event names no thread, and no poster for a post under a persona. It needs its scope. */
  async react(id: string, user: User, emoji: Emoji, remove: boolean): Promise<void> {
    const { workspace } = this;
    const { channel, ts, via, user: poster } = this.find(id);
    const type = remove ? "reaction_removed" : "reaction_added";
    const isSubscribed = manifest.settings.event_subscriptions.bot_events.includes(type);
    if (!isSubscribed || !workspace.app.scopes.has("reactions:read")) return;
    workspace.enter(channel, user);
    const event = {
      type,
      user: user.id,
      reaction: EMOJI_NAMES[emoji],
      item: { type: "message", channel, ts },
      item_user: via === "persona" ? undefined : poster.id,
      event_ts: workspace.nextTs(),
    };
    await this.deliver([event], this.delays?.());
  }

  backdate({ id }: Said, ms: number): Said {
    const message = this.find(id);
    const [seconds, fraction] = message.ts.split(".");
    message.ts = `${Number(seconds) - Math.round(ms / 1000)}.${fraction}`;
    this.workspace.messages.sort((one, other) => one.ts.localeCompare(other.ts));
    return said(message);
  }

  private interaction(channel: string, user: User): Payload {
    this.workspace.enter(channel, user);
    const trigger_id = this.workspace.nextId("trigger");
    this.workspace.responseUrls.set(trigger_id, { channel, user: user.id, uses: 0 });
    const response_url = `${this.workspace.url}/respond/${trigger_id}`;
    return { api_app_id: "A0LOCAL", trigger_id, response_url };
  }

  async command({ channel }: Place, user: User, text: string, command = "/troupe"): Promise<void> {
    const nameOf = (id: string) => this.workspace.users.get(id)?.name.toLowerCase();
    const answer = await this.delivery.interaction("slash_commands", {
      ...this.interaction(channel, user),
      command,
      text: typed(text).replace(/<@(\w+)>/g, (_, id) => `<@${id}|${nameOf(id)}>`),
      team_id: this.workspace.teamOf(user),
      channel_id: channel,
      user_id: user.id,
      user_name: user.name.toLowerCase(),
    });
    if (answer?.text || answer?.blocks)
      this.web.answerPrivately({ channel, user: user.id }, answer);
  }

  async click({ id }: Shown, label: string, user: User): Promise<void> {
    const message = this.find(id);
    const button = buttonsOf(message).find(({ text }) => text.text === label);
    if (!button) throw new Error(`Message ${id} has no button "${label}" now.`);
    const is_ephemeral = !this.workspace.messages.includes(message);
    const { channel, ts, threadTs } = message;
    await this.delivery.interaction("interactive", {
      ...this.interaction(channel, user),
      type: "block_actions",
      team: { id: TEAM },
      user: {
        id: user.id,
        username: user.name.toLowerCase(),
        team_id: this.workspace.teamOf(user),
      },
      channel: { id: channel },
      container: {
        type: "message",
        channel_id: channel,
        message_ts: ts,
        thread_ts: threadTs,
        is_ephemeral,
      },
      message: is_ephemeral ? undefined : this.workspace.wire(message),
      actions: [{ ...button, block_id: "buttons", action_ts: this.workspace.nextTs() }],
    });
  }
}
