import {
  GatewayDispatchEvents as Event,
  type GatewayDispatchPayload,
  type GatewayGuildCreateDispatchData,
  type GatewayReadyDispatchData,
} from "discord.js";
import type { IncomingClosure } from "../../ports/chat.ts";
import { describeRefused } from "./owners.ts";
import { grantsIn, inviteLink } from "./permissions.ts";
import { type ChannelData, type Server, setChannel, setRole, toServer } from "./servers.ts";
import type { Session } from "./session.ts";

const HIDDEN = "The bot can no longer see the channel.";
const REMOVED = "The bot was removed from the server.";
/** Checking a server can take requests, and anyone may invite a public bot. */
const MOST_SERVERS_REPORTED = 100;

/** Keeps what we know of servers and places up to date, and gives the places that an event closes. */
export function mirror(session: Session, { t, d }: GatewayDispatchPayload): IncomingClosure[] {
  const { places, botId } = session;
  switch (t) {
    case Event.Ready:
      return startAnew(session, d);
    case Event.GuildCreate:
      return d.unavailable ? [] : enter(session, d);
    case Event.GuildDelete:
      // An unavailable server is an outage, and comes back.
      return d.unavailable ? [] : leave(session, d.id);
    case Event.GuildUpdate:
      return change(session, d.id, (server) => Object.assign(server, { ownerId: d.owner_id }));
    case Event.GuildRoleCreate:
    case Event.GuildRoleUpdate:
      return change(session, d.guild_id, (server) => setRole(server, d.role));
    case Event.GuildRoleDelete:
      return change(session, d.guild_id, (server) => server.roles.delete(d.role_id));
    case Event.GuildMemberUpdate:
      if (d.user.id !== botId) return [];
      return change(session, d.guild_id, (server) => Object.assign(server, { botRoles: d.roles }));
    case Event.ChannelCreate:
    case Event.ChannelUpdate:
      places.note(d);
      return change(session, d.guild_id, (server) => setChannel(server, d));
    case Event.ChannelDelete:
      places.forget(d.id);
      session.servers.mirrored.get(d.guild_id)?.channels.delete(d.id);
      return [{ kind: "closed", channel: d.id, deleted: true, reason: "The channel was deleted." }];
    case Event.ThreadListSync:
      for (const thread of d.threads) places.note(thread, d.guild_id);
      return [];
    case Event.ThreadCreate:
    case Event.ThreadUpdate: {
      const wasLocked = places.peek(d.id)?.locked;
      const { locked } = places.note(d);
      return locked && !wasLocked ? closeThread(d, false, "The thread was locked.") : [];
    }
    case Event.ThreadDelete:
      places.forget(d.id);
      return closeThread(d, true, "The thread was deleted.");
    // Discord adds events of its own accord, so this switch cannot list them all.
    default:
      return [];
  }
}

/** A server that a new session leaves out has removed the bot meanwhile. */
function startAnew(session: Session, ready: GatewayReadyDispatchData): IncomingClosure[] {
  const [shard, shards] = ready.shard ?? [0, 1];
  if (ready.guilds.length === 0 && shards === 1) {
    const link = inviteLink(session.applicationId);
    session.warnOnce(`The Discord bot is in no server yet. Invite it: ${link}`);
  }
  const listed = new Set(ready.guilds.map(({ id }) => id));
  const isOnShard = (id: string): boolean => Number((BigInt(id) >> 22n) % BigInt(shards)) === shard;
  return [...session.servers.mirrored.keys()]
    .filter((id) => isOnShard(id) && !listed.has(id))
    .flatMap((id) => leave(session, id));
}

function enter(session: Session, guild: GatewayGuildCreateDispatchData): IncomingClosure[] {
  const { servers, places, botId } = session;
  const bot = guild.members.find(({ user }) => user.id === botId);
  for (const place of [...guild.channels, ...guild.threads]) places.note(place, guild.id);
  servers.forgetList();
  const server = toServer(guild, guild.channels, bot?.roles ?? []);
  // Only for the log: each message is checked by itself, and reports a lookup that fails.
  if (servers.mirrored.size < MOST_SERVERS_REPORTED)
    reportIfRefused(session, server, guild.name).catch(() => undefined);
  return watch(session, guild.id, HIDDEN, () => servers.mirrored.set(guild.id, server));
}

async function reportIfRefused(session: Session, server: Server, name: string): Promise<void> {
  const { listedServers: listed, owners, warnOnce } = session;
  const isServed = listed.length > 0 ? listed.includes(server.id) : await owners.administer(server);
  if (!isServed) warnOnce(describeRefused({ id: server.id, name }, listed));
}

function leave(session: Session, id: string): IncomingClosure[] {
  session.servers.forgetList();
  return watch(session, id, REMOVED, () => session.servers.mirrored.delete(id));
}

function change(session: Session, id: string, apply: (server: Server) => void): IncomingClosure[] {
  const server = session.servers.mirrored.get(id);
  return server ? watch(session, id, HIDDEN, () => apply(server)) : [];
}

/** Discord has no event for losing sight of a channel, so what is visible is compared. */
function watch(session: Session, id: string, reason: string, apply: () => void): IncomingClosure[] {
  const before = visibleChannels(session, id);
  apply();
  const after = new Set(visibleChannels(session, id));
  return before
    .filter((channel) => !after.has(channel))
    .map((channel) => ({ kind: "closed", channel, deleted: false, reason }));
}

function visibleChannels({ servers, botId }: Session, id: string): string[] {
  const server = servers.mirrored.get(id);
  if (!server) return [];
  return [...server.channels]
    .filter(([, { overwrites }]) => grantsIn(server, botId, overwrites)("View Channel"))
    .map(([channel]) => channel);
}

function closeThread(thread: ChannelData, deleted: boolean, reason: string): IncomingClosure[] {
  const { id, parent_id: channel } = thread;
  return channel ? [{ kind: "closed", channel, thread: id, deleted, reason }] : [];
}
