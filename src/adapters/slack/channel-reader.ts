import type { WebClient } from "@slack/web-api";
import type {
  ChannelListing,
  ChannelReader,
  MessageLink,
  PastMessage,
  Period,
} from "../../ports/channel-reader.ts";
import { ChatError, type ThreadAddress } from "../../ports/chat.ts";
import { Audiences } from "./audience.ts";
import { remoteFile } from "./files.ts";
import type { Identity } from "./identity.ts";
import { isDirect, messageId, timeOf, tsAt, tsOf } from "./ids.ts";
import type { Translator } from "./incoming.ts";
import { linksIn } from "./links.ts";
import { markOn } from "./marks.ts";
import { toMarkdown } from "./mrkdwn.ts";
import { readOne, readPages } from "./pages.ts";
import type { SlackMessage } from "./payloads.ts";

/** Five pages of a channel or a thread. */
const MOST_MESSAGES = 1000;
/** A reply shows only on its root, so this many roots from before the period are looked at too. */
const OLDER_ROOTS = 100;

export class SlackChannelReader implements ChannelReader {
  /** Slack allows about fifty, and delivery and catching up need some. */
  readonly threadsPerMinute = 35;
  readonly linksIn = linksIn;
  readonly #client: WebClient;
  readonly #identity: () => Promise<Identity>;
  readonly #translator: () => Promise<Translator>;
  readonly #audiences: Audiences;

  constructor(
    client: WebClient,
    identity: () => Promise<Identity>,
    translator: () => Promise<Translator>,
  ) {
    this.#client = client;
    this.#identity = identity;
    this.#translator = translator;
    this.#audiences = new Audiences(client, identity);
  }

  async locate({ place, thread, message }: MessageLink): Promise<ThreadAddress> {
    return { channel: place, thread: thread ?? tsOf(message) ?? "" };
  }

  mayShow(there: ThreadAddress, here: ThreadAddress, asker?: string): Promise<boolean> {
    return this.#audiences.mayShow(there.channel, here.channel, asker);
  }

  async message({
    place: channel,
    message,
    thread,
  }: MessageLink): Promise<PastMessage | undefined> {
    const ts = tsOf(message) ?? "";
    const found = await readOne(this.#client, { channel, thread: thread ?? ts }, ts);
    return (await this.#translate(channel, found ? [found] : []))[0];
  }

  async list(channel: string, { since, until }: Period): Promise<ChannelListing> {
    const top: (SlackMessage & { ts: string })[] = [];
    let [count, older] = [0, 0];
    let isCut = false;
    let reached = until;
    try {
      for await (const message of readPages(this.#client, { channel, latest: tsAt(until + 1) })) {
        reached = timeOf(message.ts);
        if (timeOf(message.latest_reply ?? message.ts) >= since) top.push(message);
        if (reached < since && ++older === OLDER_ROOTS) break;
        isCut = ++count === MOST_MESSAGES;
        if (isCut) break;
      }
    } catch (error) {
      // Some apps may ask only once a minute, and to start again would never get further.
      if (count === 0 || !(error instanceof ChatError) || error.fault !== "busy") throw error;
      isCut = true;
    }
    const cutAt = isCut && reached > since ? reached : undefined;
    const threads = top.flatMap(({ ts: id, latest_reply: last }) =>
      last ? { id, lastAt: timeOf(last) } : [],
    );
    return { messages: await this.#translate(channel, top), threads, cutAt };
  }

  async thread({ channel, thread: ts }: ThreadAddress): ReturnType<ChannelReader["thread"]> {
    const found: SlackMessage[] = [];
    for await (const message of readPages(this.#client, { channel, ts })) {
      if (found.push(message) === MOST_MESSAGES) break;
    }
    return {
      messages: await this.#translate(channel, found),
      isWhole: found.length < MOST_MESSAGES,
    };
  }

  /** One at a time, so that the look-ups of many authors do not all go at once. */
  async #translate(channel: string, messages: SlackMessage[]): Promise<PastMessage[]> {
    const [us, translator] = [await this.#identity(), await this.#translator()];
    const past: PastMessage[] = [];
    for (const message of messages) {
      const read = ownPost(us, channel, message) ?? (await translator.message(channel, message));
      if (read) past.push({ ...read, at: timeOf(message.ts ?? "") });
    }
    return past;
  }
}

function ownPost(
  us: Identity,
  channel: string,
  message: SlackMessage,
): Omit<PastMessage, "at"> | undefined {
  const { ts = "", thread_ts: thread = ts, user, username, files = [] } = message;
  // A post under a persona names no user.
  if (user ? user !== us.userId && !us.roles.has(user) : !markOn(message)) return undefined;
  return {
    kind: "message",
    isOurs: true,
    id: messageId(channel, ts),
    address: { channel, thread },
    topLevel: thread === ts,
    direct: isDirect(channel),
    author: { id: us.userId, name: username ?? us.roles.get(user ?? "") ?? "Troupe" },
    text: toMarkdown(message.text ?? "", new Map()),
    mentions: [],
    files: files.filter(({ mode }) => mode !== "tombstone").map((file) => remoteFile(file)),
  };
}
