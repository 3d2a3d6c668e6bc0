import { type APIOverwrite, PermissionFlagsBits } from "discord.js";
import type { ThreadAddress } from "../../ports/chat.ts";
import type { Attempt } from "./errors.ts";
import type { Server } from "./servers.ts";
import type { Session } from "./session.ts";

/** Every permission that the adapter uses, under the name that Discord's settings give it. */
const PERMISSIONS = {
  "View Channel": PermissionFlagsBits.ViewChannel,
  "Send Messages": PermissionFlagsBits.SendMessages,
  "Send Messages in Threads": PermissionFlagsBits.SendMessagesInThreads,
  "Create Public Threads": PermissionFlagsBits.CreatePublicThreads,
  "Read Message History": PermissionFlagsBits.ReadMessageHistory,
  "Attach Files": PermissionFlagsBits.AttachFiles,
  "Embed Links": PermissionFlagsBits.EmbedLinks,
  "Add Reactions": PermissionFlagsBits.AddReactions,
  "Manage Webhooks": PermissionFlagsBits.ManageWebhooks,
} as const;

type Permission = keyof typeof PERMISSIONS;

/** Whether the bot has a permission in one channel. */
export type Grants = (permission: Permission) => boolean;

export function inviteLink(applicationId: string): string {
  const permissions = Object.values(PERMISSIONS).reduce((all, bit) => all | bit);
  const query = `client_id=${applicationId}&scope=bot+applications.commands&permissions=${permissions}`;
  return `https://discord.com/oauth2/authorize?${query}`;
}

export function toWriteIn(address: ThreadAddress, target: string): Permission {
  return target === address.channel ? "Send Messages" : "Send Messages in Threads";
}

export function isAdministrator(server: Server, user: string, roles: string[]): boolean {
  const isGranted = (fromRoles(server, roles) & PermissionFlagsBits.Administrator) !== 0n;
  return isGranted || user === server.ownerId;
}

/** A channel changes what the roles grant: first for everyone, then for the roles, then for the member. */
export function permissionsOf(
  server: Server,
  user: string,
  roles: string[],
  overwrites: APIOverwrite[],
): bigint {
  if (isAdministrator(server, user, roles)) return ~0n;
  let bits = fromRoles(server, roles);
  for (const ids of [[server.id], roles, [user]]) {
    const layer = overwrites.filter(({ id }) => ids.includes(id));
    bits &= ~union(layer.map(({ deny }) => BigInt(deny)));
    bits |= union(layer.map(({ allow }) => BigInt(allow)));
  }
  return bits;
}

export function grantsIn(server: Server, botId: string, overwrites: APIOverwrite[]): Grants {
  const bits = permissionsOf(server, botId, server.botRoles, overwrites);
  const has: Grants = (permission) => (bits & PERMISSIONS[permission]) !== 0n;
  return (permission) => has("View Channel") && has(permission);
}

/** `channel` is never a thread, which has its parent's permissions. */
export async function permissionsIn(
  { places, servers, botId }: Session,
  channel: string,
  { fresh = false } = {},
): Promise<Grants> {
  const { guildId } = await places.find(channel);
  if (!guildId) return () => true;
  const mirrored = fresh ? undefined : servers.current(guildId);
  const overwrites =
    mirrored?.channels.get(channel)?.overwrites ??
    (await places.describe(channel, { fresh })).permission_overwrites;
  const server = await (fresh ? servers.refresh(guildId) : servers.get(guildId));
  return grantsIn(server, botId, overwrites ?? []);
}

/** Discord does not say which permission is missing. When we cannot tell either, all are named. */
export function writing(
  session: Session,
  action: string,
  channel: string,
  needed: Permission[],
): Attempt {
  const lacking = async (): Promise<string[]> => {
    if (needed.length === 1) return needed;
    const may = await permissionsIn(session, channel, { fresh: true });
    const missing = needed.filter((permission) => !may(permission));
    return missing.length > 0 ? missing : needed;
  };
  return { action, writes: true, lacking };
}

/** The role of everyone has the server's id. */
function fromRoles(server: Server, roles: string[]): bigint {
  return union([server.id, ...roles].map((id) => server.roles.get(id)?.permissions ?? 0n));
}

function union(sets: bigint[]): bigint {
  return sets.reduce((all, bits) => all | bits, 0n);
}
