import type { Place, User } from "../platform.ts";
import type { Gateway } from "./gateway.ts";
import { botRoleJson, channelJson, guildEvent, guildJson, guildOf, roleJson } from "./payloads.ts";
import { type Channel, ChannelType, type Permission, type World } from "./world.ts";

/** What a server's moderators can do, each with the events that Discord sends for it. */
export function moderation(world: World, gateway: Gateway, channelAt: (place: Place) => Channel) {
  function guild(id: string) {
    const found = world.guilds.get(id);
    if (!found) throw new Error(`There is no server ${id}.`);
    return found;
  }

  function updateThread(place: Place, fields: Partial<Channel>): void {
    const thread = Object.assign(channelAt(place), fields, { archivedAt: Date.now() });
    gateway.channelEvent("THREAD_UPDATE", thread);
  }

  /** Replaces what the app is denied in a channel. No event tells of the threads that it loses. */
  function deny(place: Place, ...denied: Permission[]): void {
    const channel = world.channel(place.channel);
    const couldSee = world.may(world.bot, channel, "ViewChannel");
    channel.denied = denied;
    gateway.channelEvent("CHANNEL_UPDATE", channel);
    if (couldSee || !world.may(world.bot, channel, "ViewChannel")) return;
    const active = world.threadsOf(channel).filter(({ archived }) => !archived);
    const threads = active.map((thread) => channelJson(world, thread));
    const sync = { ...guildOf(channel), channel_ids: [channel.id], threads, members: [] };
    gateway.dispatch("THREAD_LIST_SYNC", sync);
  }

  function remove(channel: Channel): void {
    world.removeChannel(channel);
    const { id, type, parent } = channel;
    if (!parent) gateway.channelEvent("CHANNEL_DELETE", channel);
    else if (world.may(world.bot, parent, "ViewChannel")) {
      gateway.dispatch("THREAD_DELETE", { id, type, parent_id: parent.id, ...guildOf(channel) });
    }
  }

  return {
    deny,
    archive: async (place: Place, { locked = false } = {}) =>
      updateThread(place, { archived: true, locked }),
    deleteThread: async (place: Place) => remove(channelAt(place)),
    deleteChannel: (place: Place) => remove(world.channel(place.channel)),

    /** `removeBot` hides the one channel from it. `kickBot` removes it from a server. */
    async shut(place: Place, how: "lock" | "deleteThread" | "removeBot"): Promise<void> {
      if (how === "lock") updateThread(place, { archived: true, locked: true });
      else if (how === "deleteThread") remove(channelAt(place));
      else deny(place, ...world.channel(place.channel).denied, "ViewChannel");
    },

    async reopen(place: Place): Promise<void> {
      const { denied } = world.channel(place.channel);
      if (denied.includes("ViewChannel")) {
        deny(place, ...denied.filter((permission) => permission !== "ViewChannel"));
      }
      if (world.channels.get(place.thread ?? "")?.locked) {
        updateThread(place, { archived: false, locked: false });
      }
    },

    deleteWebhooks(place: Place): void {
      for (const { id } of world.webhooksOf(world.channel(place.channel))) {
        world.webhooks.delete(id);
      }
    },

    addGroup(name: string): string {
      const role = { id: world.nextId(), name, permissions: 0n };
      world.home.roles.push(role);
      gateway.dispatch("GUILD_ROLE_CREATE", { guild_id: world.home.id, role: roleJson(role) });
      return role.id;
    },

    /** Changes what the app's role grants in the first server. */
    setBotPermissions(permissions: bigint): void {
      world.home.botPermissions = permissions;
      const role = botRoleJson(world.bot, world.home);
      gateway.dispatch("GUILD_ROLE_UPDATE", { guild_id: world.home.id, role });
    },

    /** Another server that the bot is in, with one channel. Its first member owns it. */
    addServer(name: string, members: User[] = []): { id: string; channel: Place } {
      const added = world.addGuild(name);
      for (const { id } of members) added.members.set(id, []);
      added.ownerId = members[0]?.id ?? added.ownerId;
      const channel = world.addChannel({ type: ChannelType.text, guild: added });
      gateway.dispatch("GUILD_CREATE", guildEvent(world, added));
      return { id: added.id, channel: { channel: channel.id } };
    },

    transferServer(serverId: string, to: User): void {
      const server = Object.assign(guild(serverId), { ownerId: to.id });
      server.members.set(to.id, []);
      gateway.dispatch("GUILD_UPDATE", guildJson(world, server));
    },

    /** Without the Server Members intent, no event tells of it. */
    makeAdmin(serverId: string, user: User): void {
      const { members, roles } = guild(serverId);
      members.set(user.id, [roles[0].id]);
    },

    kickBot(serverId = world.home.id): void {
      guild(serverId).botRemoved = true;
      gateway.dispatch("GUILD_DELETE", { id: serverId });
    },
  };
}
