import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import PQueue from "p-queue";
import type { ChannelReader, ListedThread, Period } from "../../ports/channel-reader.ts";
import { ChatError, type ThreadAddress } from "../../ports/chat.ts";
import { quoteOutside } from "../../team/text/quote-outside.ts";
import { paragraphs, plural } from "../../team/text/text.ts";
import { failure, type ToolResult } from "../../team/tool.ts";
import type { History, Reporter } from "../../team/workbench.ts";
import type { Host } from "../host.ts";
import { deletedLately, sourcesOf } from "./deletions.ts";
import { type Readable, ReadableFilter } from "./readable.ts";
import { Reads, unlessGone } from "./reads.ts";
import {
  byStart,
  type Conversation,
  excerpt,
  highlights,
  lastAt,
  ranked,
  termsIn,
  termsOf,
} from "./search.ts";
import { fitting, showMessage, timeText } from "./show.ts";

const READING_MS = 40_000;
/** Authors are looked up after the last read, which may have used all of its time. */
const CHECKING_MS = 60_000;
const THREADS_AT_ONCE = 4;
/** In characters. */
const RESULT_LENGTH = 30_000;
const LENGTH_IN_SEARCH = 1000;
const LENGTH_IN_THREAD = 8000;
/** A role tries several searches in a row, and each would read the same threads. */
const KEPT_MS = 3 * 60_000;

const NOT_FOR_ALL =
  "Not everyone who can read this thread may read the channel's earlier messages.";
const NOT_HERE =
  "That is no link to a thread of this channel that you may read. Give one that read_history showed.";
const UNCHECKED = "Some messages are left out, because their authors could not be looked up.";
const OTHER_WORDS =
  "Messages in other words are not shown, and a later one may overturn these. To check, call again with no words.";
const TOO_LONG = "A thread was too long to read whole.";

/** What one call has read, and what it could not. */
interface Reading {
  reads: Reads;
  filter: ReadableFilter;
  gaps: Set<string>;
}

/** Answers the `history` tools of one run. It reads the run's own channel, and asks nothing about who started it. */
export class ChannelHistory implements History {
  readonly #host: Host;
  readonly #reader: ChannelReader;
  readonly #here: ThreadAddress;
  readonly #report: Reporter;
  readonly #threads = new LRUCache<string, ReturnType<Reads["thread"]>>({ max: 500, ttl: KEPT_MS });

  constructor(host: Host, reader: ChannelReader, here: ThreadAddress, report: Reporter) {
    this.#host = host;
    this.#reader = reader;
    this.#here = here;
    this.#report = report;
  }

  search(words: string | undefined, period: Period, signal: AbortSignal): Promise<ToolResult> {
    return this.#read(signal, async (reading) => {
      const terms = termsOf(words);
      const all = await this.#conversations(reading, period, terms);
      const found = ranked(all, terms);
      const shown = await fitting(found, RESULT_LENGTH, (each) => this.#show(each, terms));
      const next = found[shown.length];
      const advice =
        terms.length > 0 || !next
          ? "Use rarer words or a shorter period."
          : `They are older: call again with until ${timeText(lastAt(next) + 1000)}.`;
      const span = `from ${timeText(period.since)} to ${timeText(period.until)}`;
      const inOrder = shown.sort((a, b) => byStart(a.item, b.item));
      const caveat = terms.length > 0 && shown.length < all.length ? ` ${OTHER_WORDS}` : "";
      return this.#result(reading, {
        lead: `${found.length === 0 ? "Nothing was found" : "This is what was found"} ${span}.${caveat}`,
        texts: inOrder.map(({ text }) => text),
        messages: shown.flatMap(({ item }) => highlights(item, terms)),
        rest: next && `Not shown, for want of room: ${found.length - shown.length} more. ${advice}`,
      });
    });
  }

  thread(url: string, skip: number, signal: AbortSignal): Promise<ToolResult> {
    return this.#read(signal, async (reading) => {
      const { reads, filter } = reading;
      const [link] = this.#reader.linksIn(url);
      const there = link && (await unlessGone(reads.ask((reader) => reader.locate(link))));
      if (typeof there !== "object" || there.channel !== this.#here.channel)
        return failure(NOT_HERE);
      if (there.thread === this.#here.thread) return failure("That is this thread.");
      const replies = await this.#replies(reading, there.thread);
      const hasRoot = replies.some(({ id, topLevel }) => topLevel || id === there.thread);
      const root = !hasRoot && (await reads.root(there));
      const all = [...(await filter.keep(root ? [root] : [])), ...replies];
      const [conversation] = await this.#grouped(all);
      const messages = conversation?.messages.slice(skip) ?? [];
      const shown = await fitting(messages, RESULT_LENGTH, (each) =>
        showMessage(this.#host.chat, each, excerpt(each.content, [], LENGTH_IN_THREAD)),
      );
      return this.#result(reading, {
        lead: `The thread has ${plural(conversation?.messages.length ?? 0, "message")} that you may read.`,
        texts: shown.map(({ text }) => text),
        messages: shown.map(({ item }) => item),
        rest:
          shown.length < messages.length &&
          `For the rest, call again with skip ${skip + shown.length}.`,
      });
    });
  }

  async #read(
    signal: AbortSignal,
    read: (reading: Reading) => Promise<ToolResult>,
  ): Promise<ToolResult> {
    const here = this.#here;
    const reads = new Reads(this.#reader, signal, READING_MS);
    const checking = AbortSignal.any([signal, AbortSignal.timeout(CHECKING_MS)]);
    const filter = new ReadableFilter(this.#host, here.channel, checking);
    try {
      const mayShow = await reads.ask((reader) => reader.mayShow(here, here));
      if (!mayShow) throw new ChatError("rejected", NOT_FOR_ALL);
      return await read({ reads, filter, gaps: new Set() });
    } catch (error) {
      if (!(error instanceof ChatError) || signal.aborted) throw error;
      const text = `The team could not read this channel's history. ${error.message}`;
      await this.#report.notice(text);
      return failure(`${text} The people have been told.`);
    }
  }

  async #conversations(reading: Reading, period: Period, terms: string[]): Promise<Conversation[]> {
    const { reads, filter, gaps } = reading;
    const listing = await reads.ask((reader) => reader.list(this.#here.channel, period));
    if (listing.cutAt) gaps.add(`Nothing from before ${timeText(listing.cutAt)} was read.`);
    const top = await filter.keep(listing.messages);
    const promising = new Set(
      top.filter((each) => termsIn([each], terms).length > 0).map(({ address }) => address.thread),
    );
    const rank = ({ id }: ListedThread): number => Number(promising.has(id));
    const threads = listing.threads
      .filter(({ id }) => id !== this.#here.thread)
      .sort((a, b) => rank(b) - rank(a) || b.lastAt - a.lastAt);
    const unread: ChatError[] = [];
    const replies = await new PQueue({ concurrency: THREADS_AT_ONCE }).addAll(
      threads.map(({ id }) => async () => {
        return this.#replies(reading, id).catch((error: unknown) => {
          if (!(error instanceof ChatError)) throw error;
          unread.push(error);
          return [];
        });
      }),
    );
    if (unread[0]) {
      const count = `${unread.length} of ${plural(threads.length, "thread")}`;
      gaps.add(`The replies in ${count} were not read. ${unread[0].message}`);
    }
    const isInPeriod = ({ at }: Readable): boolean => at >= period.since && at <= period.until;
    return (await this.#grouped([...top, ...replies.flat()])).flatMap(({ thread, messages }) => {
      // An older message that a thread hangs on says what its replies are about.
      const kept = messages.filter((each) => each.topLevel || isInPeriod(each));
      return kept.some(isInPeriod) ? { thread, messages: kept } : [];
    });
  }

  async #replies({ reads, filter, gaps }: Reading, thread: string): Promise<Readable[]> {
    const reading = this.#threads.get(thread) ?? reads.thread({ ...this.#here, thread });
    this.#threads.set(thread, reading, { noUpdateTTL: true });
    const { messages, isWhole } = await reading.catch((error: unknown) => {
      this.#threads.delete(thread);
      throw error;
    });
    if (!isWhole) gaps.add(TOO_LONG);
    return filter.keep(messages);
  }

  /** The run's own thread is left out: roles have it already, less what they may not hear. */
  async #grouped(messages: Readable[]): Promise<Conversation[]> {
    const isDeleted = await deletedLately(this.#host);
    const threads = new Map<string, Readable[]>();
    const unique = new Map(messages.map((each) => [each.id, each]));
    for (const message of [...unique.values()].sort((a, b) => a.at - b.at)) {
      const { thread } = message.address;
      if (thread === this.#here.thread || isDeleted(sourcesOf([message]))) continue;
      const group = threads.get(thread) ?? [];
      threads.set(thread, group);
      group.push(message);
    }
    return [...threads].map(([thread, group]) => ({ thread, messages: group }));
  }

  async #show(conversation: Conversation, terms: string[]): Promise<string> {
    const chosen = highlights(conversation, terms);
    const texts = await Promise.all(
      chosen.map((each) =>
        showMessage(this.#host.chat, each, excerpt(each.content, terms, LENGTH_IN_SEARCH)),
      ),
    );
    const more = conversation.messages.length - chosen.length;
    return [...texts, ...(more > 0 ? [`↳ ${more} more, which read_thread shows.`] : [])].join("\n");
  }

  async #result(
    { filter, gaps }: Reading,
    found: { lead: string; texts: string[]; messages: Readable[]; rest?: string | false },
  ): Promise<ToolResult> {
    const { lead, texts, messages, rest } = found;
    if (filter.hasUnchecked) gaps.add(UNCHECKED);
    const missed = [...gaps].join(" ");
    // One line for all cases comes first, so that a run says this once.
    const told = `The team could not read all of this channel's history, so it may miss something.\n${missed}`;
    if (missed) await this.#report.notice(told);
    const text = paragraphs(
      `It is now ${timeText(Date.now())}. ${lead}`,
      texts.length > 0 && quoteOutside("this channel's history", paragraphs(...texts)),
      rest,
      missed && `The reading was cut short. ${missed} Say so, if your answer may suffer from it.`,
    );
    if (messages.length === 0) return { text };
    return { text, quotes: `history:${randomUUID()}`, copies: sourcesOf(messages) };
  }
}
