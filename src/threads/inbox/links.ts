import { randomUUID } from "node:crypto";
import type { ChannelReader, MessageLink } from "../../ports/channel-reader.ts";
import { ChatError, type IncomingMessage } from "../../ports/chat.ts";
import type { InboxItem } from "../../ports/store.ts";
import type { Event } from "../../team/log/events.ts";
import { findMessage, type ThreadState } from "../../team/log/state.ts";
import type { StoredFile } from "../../team/message.ts";
import { quoteOutside } from "../../team/text/quote-outside.ts";
import { plural } from "../../team/text/text.ts";
import { deletedLately, sourcesOf } from "../history/deletions.ts";
import { type Readable, ReadableFilter } from "../history/readable.ts";
import { Reads, unlessGone } from "../history/reads.ts";
import { excerpt } from "../history/search.ts";
import { fitting, showMessage } from "../history/show.ts";
import { type Decide, messageFrom, notice, quietly, type ThreadContext } from "../runs/context.ts";
import { storeFiles } from "./attachments.ts";
import { unreadNotices } from "./content.ts";

const MOST_LINKS = 5;
const READING_MS = 30_000;
/** In characters, for a linked message and again for its replies. */
const QUOTE_LENGTH = 20_000;

/** One reason for all of these, or the answer would tell whether a hidden message exists. */
const HIDDEN =
  "It is gone, or I cannot see it, or not everyone here may read it. If it is in a channel that I am not in, add me there.";
const UNHEARD = "It is an aside, or its author has no access to me.";
const UNCHECKED = "I could not check who wrote it.";

interface Found {
  link: MessageLink;
  /** The id of the message that holds the link. */
  holder: string;
}

interface Linked extends Found {
  context: ThreadContext;
  reads: Reads;
  /** Whoever asks now. */
  asker: Pick<IncomingMessage, "author" | "direct">;
}

/**
 * Adds what the messages that `decide` logs link to. Each quotation is a quiet message of its own,
 * so that it can be erased with the original, or with the message that holds the link.
 */
export async function withLinks(
  context: ThreadContext,
  item: InboxItem,
  decide: Decide,
): Promise<Decide> {
  const { reader } = context.host.chat;
  const asker = askerOf(context.state, item);
  if (!reader || !asker) return decide;
  const links = newLinks(reader, context.state, decide());
  if (links.length === 0) return decide;
  const linked = await readLinks(context, reader, asker, links);
  return () => {
    const events = decide();
    return textsOf(events).length > 0 ? [...events, ...linked] : events;
  };
}

/** Only a person can have a link followed. */
function askerOf(state: ThreadState, item: InboxItem): Linked["asker"] | undefined {
  if (item.kind === "message") return item.app ? undefined : item;
  if (item.kind !== "edit") return undefined;
  const { person, isFromApp } = findMessage(state, item.messageId) ?? {};
  return person && !isFromApp
    ? { author: person, direct: item.message?.direct ?? false }
    : undefined;
}

function textsOf(events: Event[]): { id: string; text: string }[] {
  return events.flatMap((event) => {
    if (event.type === "message.edited") return event;
    return event.type === "message" && event.message.person ? event.message : [];
  });
}

/** Each once, the newest message's first. Those to messages that the roles have are left out. */
function newLinks(reader: ChannelReader, state: ThreadState, events: Event[]): Found[] {
  const texts = textsOf(events);
  const seen = new Set(texts.map(({ id }) => id));
  return texts.toReversed().flatMap(({ id: holder, text }) => {
    const before = findMessage(state, holder)?.text ?? "";
    return reader.linksIn(text).flatMap((link) => {
      const target = link.message ?? link.place;
      if (seen.has(target) || findMessage(state, target) || before.includes(link.url)) return [];
      seen.add(target);
      return { link, holder };
    });
  });
}

async function readLinks(
  context: ThreadContext,
  reader: ChannelReader,
  asker: Linked["asker"],
  links: Found[],
): Promise<Event[]> {
  const { host, signal } = context;
  const reads = new Reads(reader, signal, READING_MS);
  const events: Event[] = [];
  for (const each of links.slice(0, MOST_LINKS)) {
    const linked = { context, reads, asker, ...each };
    const read = await readLink(linked).catch((error: unknown) => {
      if (!(error instanceof ChatError)) throw error;
      return [leftOut(linked, error.message)];
    });
    events.push(...read);
  }
  if (links.length > MOST_LINKS) {
    const rest = plural(links.length - MOST_LINKS, "more link");
    events.push(notice(`The team has not read ${rest}: I follow ${MOST_LINKS} at a time.`));
  }
  const isDeleted = await deletedLately(host);
  return events.filter(
    (event) => event.type !== "message" || !isDeleted(event.message.copies ?? []),
  );
}

async function readLink(linked: Linked): Promise<Event[]> {
  const { context, reads, asker, link } = linked;
  const { host, held, signal } = context;
  const here = held.thread.address;
  const there = await unlessGone(reads.ask((reader) => reader.locate(link)));
  if (there === "channel") return [];
  const mayShow =
    there &&
    (await unlessGone(reads.ask((reader) => reader.mayShow(there, here, asker.author.id))));
  if (!there || !mayShow) return [leftOut(linked, HIDDEN)];

  const message = await reads.message(link);
  // A link to a thread's first message is how people point at the thread.
  const isRoot = !link.message || link.message === there.thread || message?.topLevel;
  const isThread = isRoot && there.thread !== here.thread;
  const thread = isThread ? await reads.thread(there) : undefined;
  const others = thread?.messages.filter(({ id }) => id !== message?.id) ?? [];
  if (!message && others.length === 0) return [leftOut(linked, HIDDEN)];

  // Who is admitted in a direct message says nothing about a channel's people.
  const filter = new ReadableFilter(host, (asker.direct ? there : here).channel, reads.signal);
  const [first] = await filter.keep(message ? [message] : []);
  const events: Event[] = [];
  if (first) {
    const id = `link:${randomUUID()}`;
    const { files, notices } = await storeFiles(host, held.blobs, { ...first, id }, signal);
    const text = await showMessage(host.chat, first, excerpt(first.content, [], QUOTE_LENGTH));
    events.push(quotation(linked, { id, what: "a linked message", text, files }, [first]));
    events.push(...unreadNotices(id, first), ...notices);
  } else if (message) {
    events.push(leftOut(linked, filter.hasUnchecked ? UNCHECKED : UNHEARD));
  }
  const replies = await filter.keep(others);
  const isWhole = thread?.isWhole !== false && !(first && filter.hasUnchecked);
  return [...events, ...(await quoteReplies(linked, replies, isWhole))];
}

async function quoteReplies(
  linked: Linked,
  replies: Readable[],
  isWhole: boolean,
): Promise<Event[]> {
  const { chat } = linked.context.host;
  const newest = await fitting(replies.toReversed(), QUOTE_LENGTH, (each) =>
    showMessage(chat, each, excerpt(each.content, [], QUOTE_LENGTH)),
  );
  const shown = newest.reverse();
  const isCut = !isWhole || shown.length < replies.length;
  const part = `The team has read only ${shown.length} of the replies to [a linked message](${linked.link.url}).`;
  const notices = isCut ? [notice(part)] : [];
  if (shown.length === 0) return notices;
  const quote = {
    id: `link:${randomUUID()}`,
    what: `${isCut ? "some of the" : "the"} replies in a linked thread`,
    text: shown.map(({ text }) => text).join("\n"),
  };
  const sources = shown.map(({ item }) => item);
  return [quotation(linked, quote, sources), ...notices];
}

function quotation(
  { asker, holder }: Linked,
  { id, what, text, files }: { id: string; what: string; text: string; files?: StoredFile[] },
  sources: Readable[],
): Event {
  const message = messageFrom({ id, author: asker.author }, quoteOutside(what, text), files);
  return quietly({ ...message, copies: [holder, ...sourcesOf(sources)] });
}

function leftOut({ link }: Linked, reason: string): Event {
  return notice(`The team has not read [a linked message](${link.url}). ${reason}`);
}
