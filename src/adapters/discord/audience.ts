import { type APIOverwrite, OverwriteType, PermissionFlagsBits } from "discord.js";
import type { ThreadAddress } from "../../ports/chat.ts";
import { permissionsOf } from "./permissions.ts";
import type { Server } from "./servers.ts";
import type { Session } from "./session.ts";

const { Administrator, Connect, ReadMessageHistory, ViewChannel } = PermissionFlagsBits;
const DECIDING = Administrator | Connect | ReadMessageHistory | ViewChannel;
/** Each costs a request. */
const MOST_NAMED_MEMBERS = 50;

interface Reader {
  user: string;
  roles: string[];
}

/** Whether everyone who can see `here` can read back in `there`. A thread has its channel's permissions. */
export async function mayShow(
  session: Session,
  there: ThreadAddress,
  here: ThreadAddress,
  asker: string | undefined,
): Promise<boolean> {
  const { places, servers, members } = session;
  const [from, to] = [await places.find(there.channel), await places.find(here.channel)];
  if (!from.guildId) return from.id === to.id;
  if (to.guildId && to.guildId !== from.guildId) return false;

  const [server, source, shown] = await Promise.all([
    servers.get(from.guildId),
    places.describe(from.id),
    to.guildId ? places.describe(to.id) : undefined,
  ]);
  if (source.nsfw && !shown?.nsfw) return false;
  const [theirs, ours] = [source.permission_overwrites ?? [], shown?.permission_overwrites ?? []];
  // The chat of a voice channel is for those who may join it.
  const needed = ViewChannel | ReadMessageHistory | (from.kind === "flat" ? Connect : 0n);
  const has = (bits: bigint, overwrites: APIOverwrite[], { user, roles }: Reader): boolean =>
    (permissionsOf(server, user, roles, overwrites) & bits) === bits;
  if (asker !== undefined && from.id !== to.id) {
    const member = await members.find(server.id, asker);
    if (!member || !has(needed, theirs, { user: asker, roles: member.roles })) return false;
  }
  if (!shown) return asker !== undefined;
  // The usual case, which needs no look-up however many members the channel names.
  const isKeptFromNobody =
    ours.every(({ deny }) => (BigInt(deny) & needed & ~ViewChannel) === 0n) &&
    has(needed & ~ViewChannel, [], { user: "", roles: [] });
  if (from.id === to.id && isKeptFromNobody) return true;
  const readers = await possibleReaders(session, server, [...theirs, ...ours]);
  return (
    readers?.every((each) => !has(ViewChannel, ours, each) || has(needed, theirs, each)) ?? false
  );
}

/**
 * Stands for every member, as listing them takes a privileged intent. If some set of roles sees one
 * channel and not another, then so do two of them: one that lets in, and one that keeps out.
 */
async function possibleReaders(
  { botId, members }: Session,
  server: Server,
  overwrites: APIOverwrite[],
): Promise<Reader[] | undefined> {
  const named = new Set(overwrites.map(({ id }) => id));
  const kinds = new Map<unknown, string>();
  for (const [id, role] of server.roles) {
    // Roles that no overwrite names differ only in what they grant.
    const kind = named.has(id) ? id : role.permissions & DECIDING;
    if (id !== server.id && !role.botId) kinds.set(kind, id);
  }
  const roles = [...kinds.values()];
  const sets = roles.flatMap((role, index) => roles.slice(index).map((other) => [role, other]));
  const readers = [[], ...sets].map((set) => ({ user: "", roles: set }));

  const people = overwrites.filter(({ id, type }) => type === OverwriteType.Member && id !== botId);
  const ids = new Set(people.map(({ id }) => id));
  if (ids.size > MOST_NAMED_MEMBERS) return undefined;
  for (const user of ids) {
    readers.push({ user, roles: (await members.find(server.id, user))?.roles ?? [] });
  }
  return readers;
}
