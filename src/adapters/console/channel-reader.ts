import type {
  ChannelListing,
  ChannelReader,
  MessageLink,
  PastMessage,
  Period,
} from "../../ports/channel-reader.ts";
import type { ThreadAddress } from "../../ports/chat.ts";
import { isDirectChannel, toIncoming } from "./incoming.ts";
import type { ConsoleRecords, MessageRecord } from "./records.ts";

const MOST_MESSAGES = 1000;
/** On any host, since the page may be reached through a proxy or a tunnel. */
const LINK = /https?:\/\/[^\s#()<>[\]]+#\/chat\/([^\s/()<>[\]]+)\/(\d+)(?:\/(\d+))?/g;

export class ConsoleChannelReader implements ChannelReader {
  readonly threadsPerMinute = Number.POSITIVE_INFINITY;
  readonly #records: ConsoleRecords;

  constructor(records: ConsoleRecords) {
    this.#records = records;
  }

  linksIn(text: string): MessageLink[] {
    return [...text.matchAll(LINK)].map(([url, place = "", thread, message = thread]) => ({
      url,
      place,
      thread,
      message,
    }));
  }

  async locate({ message = "" }: MessageLink): Promise<ThreadAddress | undefined> {
    const found = await this.#records.message(message);
    return found && { channel: found.channel, thread: found.thread ?? found.id };
  }

  /** Every operator can read every channel, but not the others' direct messages. */
  async mayShow(there: ThreadAddress, here: ThreadAddress): Promise<boolean> {
    return there.channel === here.channel || !isDirectChannel(there.channel);
  }

  async message({ message = "" }: MessageLink): Promise<PastMessage | undefined> {
    const found = await this.#records.message(message);
    return (await this.#translate(found ? [found] : []))[0];
  }

  async list(channel: string, { since, until }: Period): Promise<ChannelListing> {
    const top = await this.#records.topLevel(channel, MOST_MESSAGES);
    const threads = top.flatMap(({ id, at, replies }) =>
      replies > 0 && at <= until ? { id, lastAt: until } : [],
    );
    const oldest = top.at(-MOST_MESSAGES)?.at ?? 0;
    return {
      messages: await this.#translate(top),
      threads,
      cutAt: oldest > since ? oldest : undefined,
    };
  }

  async thread({ thread }: ThreadAddress): ReturnType<ChannelReader["thread"]> {
    return { messages: await this.#translate(await this.#records.replies(thread)), isWhole: true };
  }

  async #translate(messages: MessageRecord[]): Promise<PastMessage[]> {
    const people = await this.#records.people();
    return messages
      .filter(({ deleted }) => !deleted)
      .map((message) => ({
        ...toIncoming(message, people),
        at: message.at,
        isOurs: message.author.kind !== "person",
      }));
  }
}
