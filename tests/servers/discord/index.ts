import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Content, Place, RealPlatformServer, Said, Shown, Upload, User } from "../platform.ts";
import { channelRoutes, erase, openThreadOn, unarchive } from "./channel-routes.ts";
import { notifiedBy } from "./content.ts";
import { Gateway } from "./gateway.ts";
import { guildRoutes } from "./guild-routes.ts";
import { type Routes, serveHttp, type Traffic } from "./http.ts";
import { Interactions } from "./interactions.ts";
import { Limits } from "./limits.ts";
import { moderation } from "./moderation.ts";
import { botRoleJson, guildOf, memberJson, userJson } from "./payloads.ts";
import { webhookRoutes } from "./webhook-routes.ts";
import {
  type Account,
  type Channel,
  ChannelType,
  type Message,
  MessageType,
  newToken,
  type Permission,
  World,
} from "./world.ts";

const EXECUTE_WEBHOOK = "POST /webhooks/{webhook_id}/{webhook_token}";

function rawOf({ card, raw }: Content): Message["raw"] {
  const fields = Object.entries(card?.fields ?? {}).map(([name, value]) => ({ name, value }));
  const embed = { type: "rich", title: card?.title, description: card?.text, fields };
  return { ...(card && { embeds: [embed] }), ...raw };
}

/** A local Discord that speaks the real gateway and REST protocols. */
export async function startDiscord() {
  const world = new World();
  const http = createServer({ keepAliveTimeout: 120_000 });
  const gateway = new Gateway(world, http);
  const interactions = new Interactions(world, gateway);
  const traffic: Traffic = { violations: [], requests: [], writes: [] };
  const limits = new Limits();
  const byWebhooks = webhookRoutes(world, gateway);
  const routes: Routes = {
    // First, because a webhook's `{message_id}` would also match `@original`.
    ...interactions.routes(),
    ...guildRoutes(world, gateway),
    ...channelRoutes(world, gateway),
    ...byWebhooks,
    [EXECUTE_WEBHOOK]: (call) =>
      interactions.owns(call.params[1])
        ? interactions.followUp(call)
        : byWebhooks[EXECUTE_WEBHOOK](call),
  };
  http.on("request", serveHttp(world, routes, traffic, limits));
  await once(http.listen(0, "127.0.0.1"), "listening");
  world.origin = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  const otherBot = world.addBot("Other Bot");
  const otherBots = new Set([otherBot]);

  const accountOf = (user: User): Account => world.accounts.get(user.id) ?? user;

  /** A person who writes in a thread that is not there yet opens it. */
  function channelAt({ channel, thread = channel }: Place): Channel {
    return (
      world.channels.get(thread) ?? openThreadOn(world, gateway, world.message(thread), "Talk")
    );
  }

  function addChannel(type: number, denied: Permission[] = []): Place {
    const channel = world.addChannel({ type, denied });
    gateway.channelEvent("CHANNEL_CREATE", channel);
    return { channel: channel.id };
  }

  async function write(
    place: Place,
    author: Account,
    content: string,
    options: Partial<Message> & { files?: Upload[]; deliveries?: number } = {},
  ): Promise<Said> {
    const { files = [], deliveries = 1, ...fields } = options;
    const channel = channelAt(place);
    unarchive(gateway, channel);
    const attachments = files.map((file) => ({ ...file, id: world.nextId() }));
    const notified = notifiedBy(content);
    const message = world.addMessage({
      channel,
      author,
      content,
      attachments,
      notified,
      ...fields,
    });
    for (let delivery = 0; delivery < deliveries; delivery++) {
      gateway.messageEvent("MESSAGE_CREATE", message);
    }
    const thread = channel.type === ChannelType.text ? message.id : channel.id;
    return { id: message.id, thread: { channel: (channel.parent ?? channel).id, thread } };
  }

  function viaOf({ author, webhook }: Message): Shown["via"] {
    if (webhook) return "persona";
    if (author === world.bot) return "app";
    if (otherBots.has(author)) return "otherBot";
    return author.token ? "account" : "person";
  }

  function shown(message: Message): Shown {
    return {
      id: message.id,
      author: message.author.name,
      via: viaOf(message),
      avatar: message.avatar,
      text: message.content,
      notified: [...message.notified],
      buttons: message.components.flatMap((row) => row.components.map(({ label }) => label)),
      files: message.attachments.map(({ name, bytes, mediaType }) => ({ name, bytes, mediaType })),
      edits: message.edits,
      reactions: message.reactions,
    };
  }

  const moderator = moderation(world, gateway, channelAt);
  const platform: RealPlatformServer = {
    name: "discord",
    env: { DISCORD_TOKEN: String(world.bot.token), DISCORD_API_URL: `${world.origin}/api` },
    violations: traffic.violations,
    mention: (user = world.bot) => `<@${user.id}>`,
    writes: traffic.writes,
    serverId: world.home.id,
    addUser(name, { admin = false, outsider = false, groups = [] } = {}) {
      const { id } = world.addAccount(name);
      const { members, roles } = world.home;
      if (!outsider) members.set(id, admin ? [...groups, roles[0].id] : groups);
      return { id, name };
    },
    addGroup: moderator.addGroup,
    shut: moderator.shut,
    reopen: moderator.reopen,
    onWrite(decide) {
      world.decideMishap = decide;
    },
    onEvent(delays) {
      gateway.decideDelays = delays;
    },
    dropSockets: ({ resumable = false } = {}) => gateway.drop({ resumable }),
    enforceLimits: () => limits.enforce(),
    addChannel: (options) =>
      addChannel(ChannelType.text, options?.personas === false ? ["ManageWebhooks"] : []),
    addAccount(name) {
      const bot = world.addBot(name);
      const role = botRoleJson(bot, world.home);
      gateway.dispatch("GUILD_ROLE_CREATE", { guild_id: world.home.id, role });
      return String(bot.token);
    },
    directMessage(user) {
      const recipient = accountOf(user);
      const known = [...world.channels.values()].find((one) => one.recipient === recipient);
      return { channel: (known ?? world.addChannel({ type: ChannelType.direct, recipient })).id };
    },
    async startThread(channel, user, text) {
      const said = await write(channel, accountOf(user), text);
      channelAt(said.thread);
      return said;
    },
    say: (place, user, text, options) => write(place, accountOf(user), text, options),
    sayAsOtherBot: (place, text) => write(place, otherBot, text),
    addApp(name, { webhook: isFromWebhook = false } = {}) {
      const bot = isFromWebhook
        ? { id: world.nextId(), name, token: newToken() }
        : world.addBot(name);
      otherBots.add(bot);
      return {
        name,
        ids: [bot.id],
        post: (place, { text = "", files, ...content }) =>
          write(place, bot, text, { files, isFromWebhook, raw: rawOf(content) }),
      };
    },
    sayWith: (place, user, { text = "", files, ...content }) =>
      write(place, accountOf(user), text, { files, raw: rawOf(content) }),
    async update({ id }, content) {
      const message = Object.assign(world.message(id), { raw: rawOf(content) });
      gateway.messageEvent("MESSAGE_UPDATE", message);
    },
    async edit({ id }, content) {
      const message = world.message(id);
      // Two edits never share a time.
      const time = Math.max(Date.now(), Date.parse(message.editedAt ?? "2015") + 1);
      const editedAt = new Date(time).toISOString();
      Object.assign(message, { content, editedAt, edits: message.edits + 1 });
      gateway.messageEvent("MESSAGE_UPDATE", message);
    },
    delete: async ({ id }) => erase(world, gateway, world.message(id)),
    async react({ id }, by, name, { remove = false } = {}) {
      const message = world.message(id);
      const account = by === "app" ? world.bot : by === "otherBot" ? otherBot : accountOf(by);
      const { guild } = message.channel;
      const reaction = { user_id: account.id, emoji: { id: null, name }, burst: false, type: 0 };
      if (remove) return gateway.reactionEvent(message, "REMOVE", reaction);
      const member = guild && { ...memberJson(account, guild), user: userJson(account) };
      gateway.reactionEvent(message, "ADD", {
        ...reaction,
        member,
        message_author_id: message.author.id,
      });
    },
    command: (place, user, text) => interactions.command(channelAt(place), accountOf(user), text),
    click: async ({ id }, label, user) =>
      interactions.click(world.message(id), label, accountOf(user)),
    messages(place) {
      const channel = world.channels.get(place.thread ?? place.channel);
      return (channel ? world.messagesIn(channel) : [])
        .filter(({ type }) => type === MessageType.plain || type === MessageType.reply)
        .map(shown);
    },
    privateReplies: (user) =>
      [...world.messages.values()]
        .filter(({ onlyFor }) => onlyFor?.id === user.id)
        .filter(({ content, components }) => content !== "" || components.length > 0)
        .map(shown),
    inject: (fault) => void world.faults.push(fault),
    async close() {
      world.stop();
      gateway.close();
      const closed = new Promise((resolve) => http.close(resolve));
      http.closeAllConnections();
      await closed;
    },
  };

  return {
    ...moderator,
    ...platform,
    world,
    gateway,
    interactions,
    requests: traffic.requests,
    refuseGateway: (ms: number) => limits.refuseGateway(ms),
    /** Writes a message with any fields, such as a reply or a system message. */
    write: (place: Place, user: User, text: string, fields: Partial<Message>) =>
      write(place, accountOf(user), text, fields),
    addChannelWithout: (...denied: Permission[]) => addChannel(ChannelType.text, denied),
    addPrivateThread({ channel }: Place): Place {
      const thread = world.addChannel({
        type: ChannelType.privateThread,
        parent: world.channel(channel),
      });
      gateway.channelEvent("THREAD_CREATE", thread);
      return { channel, thread: thread.id };
    },
    /** As a moderator does: everyone's of one emoji, or all. */
    clearReactions({ id }: { id: string }, name?: string): void {
      if (name)
        gateway.reactionEvent(world.message(id), "REMOVE_EMOJI", { emoji: { id: null, name } });
      else gateway.reactionEvent(world.message(id), "REMOVE_ALL");
    },
    addVoiceChannel: () => addChannel(ChannelType.voice),
    addForum: () => addChannel(ChannelType.forum),
    /** A forum post is a thread whose first message has the thread's id. */
    async postInForum(forum: Place, user: User, title: string, text: string): Promise<Said> {
      const parent = world.channel(forum.channel);
      const post = world.addChannel({ type: ChannelType.thread, name: title, parent });
      gateway.channelEvent("THREAD_CREATE", post);
      return write({ ...forum, thread: post.id }, accountOf(user), text, { id: post.id });
    },
    async deleteInBulk(said: Said[]): Promise<void> {
      const messages = said.map(({ id }) => world.message(id));
      for (const message of messages) world.removeMessage(message);
      const [{ channel }] = messages;
      const event = { ids: said.map(({ id }) => id), channel_id: channel.id, ...guildOf(channel) };
      gateway.eventAbout(messages[0], "MESSAGE_DELETE_BULK", event);
    },
    expireFileAddresses(): void {
      world.signature = newToken();
    },
  };
}
