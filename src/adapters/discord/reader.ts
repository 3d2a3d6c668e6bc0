import {
  type APIMessage,
  type RESTGetAPIChannelUsersThreadsArchivedResult,
  type RESTGetAPIGuildThreadsResult,
  Routes,
} from "discord.js";
import {
  ChatError,
  type IncomingMessage,
  type Stretch,
  type ThreadAddress,
} from "../../ports/chat.ts";
import { attempt, Code, hasCode, isFault } from "./errors.ts";
import { isFromOthers, isFromPerson, toIncomingMessage } from "./incoming.ts";
import type { Member } from "./members.ts";
import { idBefore, isAfter, pagesAfter, pagesBefore, READING, warnIfUnreadable } from "./pages.ts";
import { permissionsIn } from "./permissions.ts";
import type { Place } from "./places.ts";
import type { ChannelData } from "./servers.ts";
import type { Session } from "./session.ts";

/** Bounds the search for others' words in a place that is very busy, or nearly all ours. */
const MOST_PAGES = 20;
const MOST_PAGES_OF_A_WHOLE_THREAD = 200;
/** Each costs a request. The others' roles are left for the directory to find, if they matter. */
const MOST_AUTHORS_LOOKED_UP = 50;

interface Written {
  place: Place;
  message: APIMessage;
}

export async function history(
  session: Session,
  address: ThreadAddress,
  before: string,
  limit: number,
): Promise<IncomingMessage[]> {
  if (before === address.thread || limit <= 0) return [];
  const place = await session.places.find(address.thread);
  await warnIfUnreadable(session, address.channel);
  const found: Written[] = [];
  for await (const page of pagesBefore(session, place.id, { before, mostPages: MOST_PAGES })) {
    found.push(...byOthers(session, place, page));
    if (found.length >= limit) break;
  }
  if (found.length < limit) found.push(...(await starterOf(session, place).catch(noneIfGone)));
  return toIncoming(session, found.slice(0, limit));
}

export async function readThread(
  session: Session,
  address: ThreadAddress,
  from: number,
): Promise<IncomingMessage[]> {
  const place = await session.places.find(address.thread);
  const found: Written[] = [];
  let pages = 0;
  for await (const page of pagesAfter(session, place.id, idBefore(from))) {
    if (page.length === 0) await requireHistory(session, place, { fresh: true });
    if (++pages > MOST_PAGES_OF_A_WHOLE_THREAD) {
      throw new ChatError("rejected", "The thread is too long to be read back whole.");
    }
    found.push(...byOthers(session, place, page));
  }
  return toIncoming(session, [...found, ...(await starterOf(session, place))]);
}

export async function readChannel(
  session: Session,
  channel: string,
  since: number,
): Promise<Stretch[]> {
  const place = await session.places.find(channel);
  await requireHistory(session, place, { fresh: false });
  const read = async (from: number): Promise<IncomingMessage[]> =>
    toIncoming(session, await newestIn(session, place, idBefore(from)));
  const threads = (await threadsOf(session, place, since))
    .filter((thread) => hasMessagesSince(thread, since))
    .map((thread): Stretch => ({ id: thread.id, read: (from) => newsOf(session, thread, from) }));
  return place.kind === "forum" ? threads : [{ id: channel, read }, ...threads];
}

function hasMessagesSince(thread: ChannelData, since: number): boolean {
  return isAfter(thread.last_message_id ?? "0", idBefore(since));
}

async function newsOf(
  session: Session,
  thread: ChannelData,
  since: number,
): Promise<IncomingMessage[]> {
  if (!hasMessagesSince(thread, since)) return [];
  const place = session.places.note(thread);
  // A thread that has just been deleted must not hide the others.
  return toIncoming(session, await newestIn(session, place, idBefore(since)).catch(noneIfGone));
}

async function newestIn(session: Session, place: Place, after: string): Promise<Written[]> {
  const found: Written[] = [];
  for await (const page of pagesBefore(session, place.id, { mostPages: MOST_PAGES })) {
    const recent = page.filter(({ id }) => isAfter(id, after));
    found.push(...byOthers(session, place, recent));
    if (recent.length < page.length) break;
  }
  return found;
}

/** The active ones, and the public ones that were archived since. */
export async function threadsOf(
  session: Session,
  place: Place,
  since: number,
): Promise<ChannelData[]> {
  const { id, kind, guildId } = place;
  if (!guildId || (kind !== "channel" && kind !== "forum")) return [];
  return attempt(READING, async () => {
    const active = await session.rest.get(Routes.guildActiveThreads(guildId));
    const threads: ChannelData[] = (active as RESTGetAPIGuildThreadsResult).threads;
    const query = new URLSearchParams({ limit: "100" });
    for (let pages = 0; pages < MOST_PAGES; pages++) {
      const route = Routes.channelThreads(id, "public");
      const page = await session.rest.get(route, { query });
      const archived = page as RESTGetAPIChannelUsersThreadsArchivedResult;
      threads.push(...archived.threads);
      const oldest = threads.at(-1)?.thread_metadata?.archive_timestamp;
      if (!archived.has_more || !oldest || Date.parse(oldest) < since) break;
      query.set("before", oldest);
    }
    // One that is archived between the two requests is in both.
    const here = threads.filter(({ parent_id }) => parent_id === id);
    return [...new Map(here.map((thread) => [thread.id, thread])).values()];
  });
}

/** The message that a thread was opened on stays in the parent channel, if there is one at all. */
async function starterOf(session: Session, thread: Place): Promise<Written[]> {
  if (thread.kind !== "thread" || thread.isForumPost) return [];
  const parent = await session.places.find(thread.channel);
  return attempt(READING, async () => {
    try {
      const message = await session.rest.get(Routes.channelMessage(parent.id, thread.id));
      return byOthers(session, parent, [message as APIMessage]);
    } catch (error) {
      if (hasCode(error, Code.unknownMessage)) return [];
      throw error;
    }
  });
}

/** Discord lists nothing to those who may not read, which must not pass for an emptied thread. */
export async function requireHistory(
  session: Session,
  { channel }: Place,
  options: { fresh: boolean },
): Promise<void> {
  if ((await permissionsIn(session, channel, options))("Read Message History")) return;
  throw new ChatError(
    "gone",
    "Could not read back on Discord: grant the bot View Channel and Read Message History in that channel.",
  );
}

function byOthers(session: Session, place: Place, messages: APIMessage[]): Written[] {
  return messages
    .filter((message) => isFromOthers(session, message))
    .map((message) => ({ place, message }));
}

function noneIfGone(error: unknown): Written[] {
  if (isFault(error, "gone")) return [];
  throw error;
}

/** Oldest first, and with their authors' roles and nicknames, which REST leaves out. */
async function toIncoming(session: Session, found: Written[]): Promise<IncomingMessage[]> {
  const newestFirst = found.toSorted((a, b) => (isAfter(a.message.id, b.message.id) ? -1 : 1));
  const members = new Map<string, Member>();
  const messages: IncomingMessage[] = [];
  for (const { place, message } of newestFirst) {
    const { id } = message.author;
    const isNew = isFromPerson(message) && !members.has(id);
    if (place.guildId && isNew && members.size < MOST_AUTHORS_LOOKED_UP) {
      members.set(id, (await session.members.find(place.guildId, id)) ?? { roles: [] });
    }
    messages.push(await toIncomingMessage(session, place, { ...message, member: members.get(id) }));
  }
  return messages.reverse();
}
