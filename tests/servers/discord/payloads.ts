import {
  type Account,
  type Channel,
  type Guild,
  type Message,
  PERMISSIONS,
  type Permission,
  type Role,
  timeOf,
  type Webhook,
  type World,
} from "./world.ts";

const LONG_AGO = "2024-01-01T00:00:00.000000+00:00";

const bits = (names: string[]) =>
  String(names.reduce((sum, name) => sum | PERMISSIONS[name as Permission], 0n));

export function userJson(account: Account) {
  const common = { id: account.id, discriminator: "0", avatar: null };
  return account.token
    ? { ...common, username: account.name, global_name: null, bot: true }
    : { ...common, username: account.name.toLowerCase(), global_name: account.name };
}

/** A team's application names a stand-in account as its owner. */
export function ownershipJson({ owner, team, accounts }: World) {
  if (!team) return { owner: userJson(owner), team: null };
  const members = team.map(({ id, accepted }) => ({
    user: userJson(accounts.get(id) as Account),
    team_id: "7",
    membership_state: accepted ? 2 : 1,
    role: "developer",
  }));
  return {
    owner: userJson({ id: "7", name: "team7" }),
    team: { id: "7", name: "Makers", icon: null, owner_user_id: team[0].id, members },
  };
}

export function memberJson(account: Account, guild: Guild) {
  const roles = account.roleId ? [account.roleId] : (guild.members.get(account.id) ?? []);
  return { nick: null, roles, joined_at: LONG_AGO, deaf: false, mute: false, flags: 0 };
}

export function guildOf({ guild }: Channel) {
  return guild ? { guild_id: guild.id } : {};
}

export function channelJson(world: World, channel: Channel) {
  const { id, type, name, parent, recipient } = channel;
  const last_message_id = channel.lastMessageId ?? null;
  if (recipient) return { id, type, last_message_id, recipients: [userJson(recipient)] };
  const common = { id, type, name, ...guildOf(channel), last_message_id, flags: 0 };
  if (parent) {
    const thread_metadata = {
      archived: channel.archived ?? false,
      locked: channel.locked ?? false,
      auto_archive_duration: 1440,
      archive_timestamp: new Date(channel.archivedAt ?? timeOf(id)).toISOString(),
    };
    return { ...common, parent_id: parent.id, thread_metadata };
  }
  const overwrite = { id: world.bot.roleId, type: 0, allow: "0", deny: bits(channel.denied) };
  const permission_overwrites = [overwrite, ...(channel.overwrites ?? [])];
  return { ...common, parent_id: null, position: 0, permission_overwrites };
}

export function roleJson({ id, name, permissions }: Role) {
  return { id, name, permissions: String(permissions), position: 1, managed: false };
}

export function botRoleJson(bot: Account, guild: Guild) {
  const role = { id: String(bot.roleId), name: bot.name, permissions: guild.botPermissions };
  return { ...roleJson(role), managed: true, tags: { bot_id: bot.id } };
}

/** As REST gives it: with no channels or members. */
export function guildJson(world: World, guild: Guild) {
  const bots = [...world.accounts.values()].filter((one) => one.token && world.isIn(one, guild));
  const permissions = String(guild.everyone ?? 0n);
  const everyone = { id: guild.id, name: "@everyone", permissions, position: 0 };
  return {
    id: guild.id,
    name: guild.name,
    owner_id: guild.ownerId,
    roles: [everyone, ...guild.roles.map(roleJson), ...bots.map((bot) => botRoleJson(bot, guild))],
    emojis: [],
    features: [],
  };
}

export function activeThreadsJson(world: World, guild: Guild) {
  return [...world.channels.values()]
    .filter((channel) => channel.guild === guild && channel.parent && !channel.archived)
    .filter((thread) => world.may(world.bot, thread, "ViewChannel"))
    .map((thread) => channelJson(world, thread));
}

export function channelsJson(world: World, guild: Guild) {
  const channels = [...world.channels.values()].filter((one) => one.guild === guild && !one.parent);
  return channels.map((channel) => channelJson(world, channel));
}

export function guildEvent(world: World, guild: Guild) {
  return {
    ...guildJson(world, guild),
    unavailable: false,
    joined_at: LONG_AGO,
    members: [{ ...memberJson(world.bot, guild), user: userJson(world.bot) }],
    channels: channelsJson(world, guild),
    threads: activeThreadsJson(world, guild),
  };
}

export function mentionedIn(world: World, text: string): Account[] {
  const ids = new Set([...text.matchAll(/<@!?(\d+)>/g)].map((match) => match[1]));
  return [...ids].flatMap((id) => world.accounts.get(id) ?? []);
}

/** As REST gives it: with no server, member or nonce. */
export function messageJson(world: World, message: Message) {
  const { id, channel, webhook, repliesTo } = message;
  const pingedByReply = repliesTo && message.notified.includes(repliesTo.author.id);
  const mentions = mentionedIn(world, message.content).concat(
    pingedByReply ? repliesTo.author : [],
  );
  return {
    id,
    channel_id: channel.id,
    type: message.type,
    author: userJson(message.author),
    content: message.content,
    timestamp: new Date(timeOf(id)).toISOString(),
    edited_timestamp: message.editedAt ?? null,
    flags: message.flags,
    mentions: mentions.map(userJson),
    mention_roles: [...message.content.matchAll(/<@&(\d+)>/g)].map((match) => match[1]),
    mention_everyone: message.notified.includes("everyone"),
    components: message.components,
    embeds: [],
    pinned: false,
    tts: false,
    attachments: message.attachments.map((file) => ({
      id: file.id,
      filename: file.name.replaceAll(" ", "_"),
      size: file.bytes.length,
      content_type: file.mediaType,
      url: `${world.origin}/attachments/${id}/${file.id}?hm=${world.signature}`,
    })),
    ...(webhook && { webhook_id: webhook.id, application_id: webhook.owner.id }),
    ...(repliesTo && {
      message_reference: { type: 0, message_id: repliesTo.id, channel_id: repliesTo.channel.id },
    }),
    ...(message.isFromWebhook && { webhook_id: message.author.id }),
    ...message.raw,
  };
}

export function messageEvent(world: World, message: Message) {
  const { guild } = message.channel;
  return {
    ...messageJson(world, message),
    ...guildOf(message.channel),
    ...(guild &&
      !message.webhook &&
      !message.isFromWebhook && { member: memberJson(message.author, guild) }),
    nonce: message.nonce,
  };
}

/** Only its owner is shown a webhook's token. */
export function webhookJson(webhook: Webhook, reader: Account) {
  const { id, name, channel, owner, token } = webhook;
  const common = { id, type: 1, name, channel_id: channel.id, application_id: owner.id };
  return owner === reader ? { ...common, token } : common;
}
