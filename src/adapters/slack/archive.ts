import type { WebClient } from "@slack/web-api";
import type { Archive, IncomingMessage, Stretch, ThreadAddress } from "../../ports/chat.ts";
import { refusalOf } from "./errors.ts";
import { isEarlier, timeOf, tsAt, tsOf } from "./ids.ts";
import type { Translator } from "./incoming.ts";
import { readOne, readPages } from "./pages.ts";
import type { SlackMessage } from "./payloads.ts";

/** A reply shows only on its root, so older roots are read too: this many, and this far back. */
const OLDER_ROOTS = 600;
const OLDER_ROOTS_MS = 14 * 24 * 60 * 60_000;

function writtenSince(messages: SlackMessage[], since: number): SlackMessage[] {
  return messages.filter(({ ts }) => ts && timeOf(ts) >= since);
}

/** Reads what people wrote. */
export class SlackArchive implements Archive {
  readonly #client: WebClient;
  readonly #translator: () => Promise<Translator>;

  constructor(client: WebClient, translator: () => Promise<Translator>) {
    this.#client = client;
    this.#translator = translator;
  }

  async thread(address: ThreadAddress, from: number): Promise<IncomingMessage[]> {
    const { channel, thread } = address;
    const messages = await this.#replies(address, from);
    if (messages && !messages.some(({ ts }) => ts === thread)) {
      const root = await readOne(this.#client, address, thread);
      if (root) messages.unshift(root);
    }
    return this.#written(channel, messages ?? []);
  }

  async channel(channel: string, since: number): Promise<Stretch[]> {
    const top = await this.#topLevel(channel, since);
    const threads = top.flatMap(({ ts: thread, latest_reply: latest }): Stretch[] => {
      if (!thread || !latest || timeOf(latest) < since) return [];
      const read = async (from: number): Promise<IncomingMessage[]> => {
        if (timeOf(latest) < from) return [];
        const all = (await this.#replies({ channel, thread }, from)) ?? [];
        const replies = all.filter(({ ts }) => ts !== thread);
        return this.#written(channel, writtenSince(replies, from));
      };
      return [{ id: thread, read }];
    });
    // A reply that was also sent to the channel is read with its thread.
    const listed = new Set(threads.map(({ id }) => id));
    const own = top.filter(({ ts, thread_ts: root }) => !root || root === ts || !listed.has(root));
    const read = (from: number): Promise<IncomingMessage[]> =>
      this.#written(channel, writtenSince(own, from).toReversed());
    return [{ id: channel, read }, ...threads];
  }

  async history(address: ThreadAddress, before: string, limit: number): Promise<IncomingMessage[]> {
    const { channel, thread } = address;
    const latest = tsOf(before);
    const earlier: SlackMessage[] = [];
    for await (const message of readPages(this.#client, { channel, ts: thread, latest })) {
      if (!latest || isEarlier(message.ts, latest)) earlier.push(message);
    }
    return (await this.#written(channel, earlier.toReversed(), limit)).toReversed();
  }

  /** Undefined when the root and all its replies are deleted. */
  async #replies(address: ThreadAddress, from: number): Promise<SlackMessage[] | undefined> {
    const { channel, thread } = address;
    const bounds = from > timeOf(thread) ? { oldest: tsAt(from), inclusive: true } : {};
    const messages: SlackMessage[] = [];
    try {
      for await (const message of readPages(this.#client, { channel, ts: thread, ...bounds })) {
        messages.push(message);
      }
    } catch (error) {
      if (refusalOf(error) === "thread_not_found") return undefined;
      throw error;
    }
    return messages;
  }

  async #topLevel(channel: string, since: number): Promise<SlackMessage[]> {
    const messages: SlackMessage[] = [];
    let older = 0;
    for await (const message of readPages(this.#client, { channel })) {
      const at = timeOf(message.ts);
      if (at < since - OLDER_ROOTS_MS) break;
      messages.push(message);
      if (at < since && ++older === OLDER_ROOTS) break;
    }
    return messages;
  }

  /** One at a time, so that a long thread's look-ups do not all go at once. */
  async #written(
    channel: string,
    messages: SlackMessage[],
    limit = messages.length,
  ): Promise<IncomingMessage[]> {
    const translator = await this.#translator();
    const written: IncomingMessage[] = [];
    for (const message of messages) {
      if (written.length >= limit) break;
      const incoming = await translator.message(channel, message);
      if (incoming) written.push(incoming);
    }
    return written;
  }
}
