import { type APIMessage, Routes } from "discord.js";
import type {
  ChannelListing,
  ChannelReader,
  MessageLink,
  PastMessage,
  Period,
} from "../../ports/channel-reader.ts";
import type { ThreadAddress } from "../../ports/chat.ts";
import { mayShow } from "./audience.ts";
import { attempt } from "./errors.ts";
import { isFromOthers, toIncomingMessage } from "./incoming.ts";
import { linksIn } from "./links.ts";
import { idBefore, pagesBefore, READING, timeOf } from "./pages.ts";
import { addressOf, type Place } from "./places.ts";
import { requireHistory, threadsOf } from "./reader.ts";
import type { Session } from "./session.ts";

/** Of a hundred messages each. */
const MOST_PAGES = 10;
const MOST_MESSAGES = 1000;

export class DiscordChannelReader implements ChannelReader {
  /** Each thread has a limit of its own, and the bot may make fifty requests a second. */
  readonly threadsPerMinute = 120;
  readonly linksIn = linksIn;
  readonly #session: () => Session;

  constructor(session: () => Session) {
    this.#session = session;
  }

  async locate({ place: id, message }: MessageLink): ReturnType<ChannelReader["locate"]> {
    const place = await this.#session().places.find(id);
    if (place.isPrivate) return undefined;
    return message || place.kind === "thread" ? addressOf(place, message ?? id) : "channel";
  }

  mayShow(there: ThreadAddress, here: ThreadAddress, asker?: string): Promise<boolean> {
    return mayShow(this.#session(), there, here, asker);
  }

  async message({ place: id, message }: MessageLink): Promise<PastMessage | undefined> {
    const { places, rest } = this.#session();
    const linked = await places.find(id);
    // The message that a thread was opened on has the thread's id, and stays in the channel.
    const isStarter = (message ?? id) === id && !linked.isForumPost;
    const place = isStarter ? await places.find(linked.channel) : linked;
    const found = await attempt(READING, () =>
      rest.get(Routes.channelMessage(place.id, message ?? id)),
    );
    return (await this.#translate(place, [found as APIMessage]))[0];
  }

  async list(channel: string, { since, until }: Period): Promise<ChannelListing> {
    const session = this.#session();
    const place = await session.places.find(channel);
    await requireHistory(session, place, { fresh: false });
    const top = place.kind === "forum" ? [] : await this.#newest(place, { since, until });
    const threads = (await threadsOf(session, place, since)).flatMap((thread) => {
      const { id, isPrivate } = session.places.note(thread, place.guildId);
      const lastAt = timeOf(thread.last_message_id ?? id);
      return isPrivate || lastAt < since || timeOf(id) > until ? [] : { id, lastAt };
    });
    const oldest = top.at(MOST_MESSAGES - 1);
    const cutAt = oldest && timeOf(oldest.id) > since ? timeOf(oldest.id) : undefined;
    return { messages: await this.#translate(place, top), threads, cutAt };
  }

  async thread({ thread }: ThreadAddress): ReturnType<ChannelReader["thread"]> {
    const place = await this.#session().places.find(thread);
    const found = place.isPrivate ? [] : await this.#newest(place);
    return {
      messages: await this.#translate(place, found.reverse()),
      isWhole: found.length < MOST_MESSAGES,
    };
  }

  async #newest(place: Place, period?: Period): Promise<APIMessage[]> {
    const found: APIMessage[] = [];
    const bounds = { before: period && idBefore(period.until + 1), mostPages: MOST_PAGES };
    for await (const page of pagesBefore(this.#session(), place.id, bounds)) {
      found.push(...page);
      if (period && page.some(({ id }) => timeOf(id) < period.since)) break;
    }
    return found;
  }

  async #translate(place: Place, messages: APIMessage[]): Promise<PastMessage[]> {
    const session = this.#session();
    const past: PastMessage[] = [];
    for (const message of messages) {
      const isOurs = isOwnPost(session, message);
      if (!isOurs && !isFromOthers(session, message)) continue;
      const read = await toIncomingMessage(session, place, message);
      past.push({ ...read, at: timeOf(message.id), isOurs });
    }
    return past;
  }
}

function isOwnPost({ botId, applicationId, accounts }: Session, message: APIMessage): boolean {
  const { author, webhook_id, application_id, content } = message;
  if (!content && message.attachments.length === 0) return false;
  if (webhook_id) return application_id === applicationId;
  return author.id === botId || accounts.withId(author.id) !== undefined;
}
