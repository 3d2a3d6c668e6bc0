/** Puts a role's asks and the thread's messages in the order that it met them, within the window. */

import { imagesIn, UNSEEN_IMAGE, withoutImages } from "../images.ts";
import type { Exchange, LoggedAsk } from "../log/kept-asks.ts";
import type { Message } from "../message.ts";
import type { Image, Model } from "../model.ts";
import { type Entry, isOwn } from "../prompt/transcript.ts";
import { estimateMessage, TOKENS_PER_IMAGE } from "../requests/estimate.ts";
import { clip, estimateTokens, findJsonObject } from "../text/text.ts";
import { onceFor } from "../util/once-for.ts";
import { sizeOf } from "./compaction.ts";

export const YOUR_TURN = "[Your turn]";
/** Of the input, what messages must leave to tools' results. One round may take all of it. */
export const WORK_SHARE = 0.35;
/** A cold cache pays for all of it again, and models read worse near the end of a large window. */
const MOST_WORK_TOKENS = 150_000;
/** Each cut loses the provider's cache, so it leaves little and the next is far off. */
const LEFT_BY_A_CUT = 1 / 8;
const LEFT_WITHOUT_IMAGES = 3 / 4;
const NOTES_SHARE = 0.1;
const NOTE_TOKENS = 50;
const PROMPT_FRAME_TOKENS = 12;
/** Of tools' images in one request. Providers limit its size in bytes too. */
const MOST_IMAGES = 12;
const DROPPED_IMAGE = "[An image is left out here, to fit. Make the call again to see it.]";

export interface Ask
  extends Pick<LoggedAsk, "turn" | "start" | "unseen" | "position" | "seen" | "exchanges"> {
  prompt: string;
  /** The prompt holds the earlier messages itself, and these are their images. */
  whole?: { images: Image[] } | undefined;
}

export type Item =
  /** `said.in` is the exchange whose call or result already has the message's words, but for `said.rest`. */
  | { kind: "message"; entry: Entry; said?: { in: Item; rest: string } | undefined }
  /** What the action's code added to the words that the role submitted. */
  | { kind: "addition"; text: string }
  | { kind: "prompt"; ask: Ask }
  /** Of one that is cut, only a note of its calls is left. */
  | { kind: "exchange"; ask: Ask; exchange: Exchange; isCut?: boolean };

interface Layout {
  role: string;
  model: Model;
  /** The tokens of the whole input, and those that are left for the items. */
  input: number;
  room: number;
  entries: Entry[];
  /** The last is the current one. */
  asks: Ask[];
}

export function layOut(layout: Layout): Item[] {
  const items = cutToFit(inOrder(layout), layout);
  const whole = new Set(items.filter((item) => item.kind === "exchange" && !item.isCut));
  return items.flatMap((item): Item[] => {
    if (item.kind !== "message" || !item.said || !whole.has(item.said.in as never)) return [item];
    return item.said.rest ? [{ kind: "addition", text: item.said.rest }] : [];
  });
}

function hadHeard(ask: Ask, { person, turn, seq }: Message): boolean {
  if (turn !== undefined && ask.unseen?.includes(turn)) return false;
  return seq <= (person ? ask.seen : turn === ask.turn ? ask.position : ask.start);
}

function inOrder({ role, model, entries, asks, input }: Layout): Item[] {
  const items: Item[] = [];
  let waiting: Entry[] = [];
  let next = 0;
  const take = (upTo: number, isDue: (message: Message) => boolean): Entry[] => {
    for (let entry = entries[next]; entry && entry.message.seq <= upTo; entry = entries[++next]) {
      waiting.push(entry);
    }
    const due = waiting.filter(({ message }) => isDue(message));
    waiting = waiting.filter(({ message }) => !isDue(message));
    return due;
  };
  let previous: { turn: number; work: Item[] } | undefined;
  for (const ask of asks) {
    const isCurrent = ask === asks.at(-1);
    const heard = take(Math.max(ask.seen, ask.position), (message) => hadHeard(ask, message));
    // Its posts answer the last prompt, though others may have written while it worked.
    const isPost = ({ message }: Entry): boolean =>
      isOwn(message, role) && message.turn === previous?.turn;
    const posts = heard.filter(isPost);
    const last = items.at(-1);
    const [reply, answer] = last?.kind === "exchange" ? last.exchange.messages : [];
    if (reply && !answer && posts.some(({ body }) => body.includes(reply.text.trim()))) items.pop();
    for (const entry of [...posts, ...heard.filter((each) => !isPost(each))]) {
      const said = previous?.work.flatMap((item) => {
        const rest = unsaid(item, entry, role);
        return rest === undefined ? [] : { in: item, rest };
      });
      items.push({ kind: "message", entry, said: said?.at(-1) });
    }
    items.push({ kind: "prompt", ask });
    previous = { turn: ask.turn, work: [] };
    for (const [index, exchange] of ask.exchanges.entries()) {
      const item: Item = { kind: "exchange", ask, exchange: clipped(exchange, model, input) };
      previous.work.push(item);
      const until = ask.exchanges[index + 1]?.seen ?? (isCurrent ? Number.POSITIVE_INFINITY : 0);
      const people = take(until, ({ person, seq }) => person !== undefined && seq <= until);
      items.push(item, ...people.map((entry) => ({ kind: "message" as const, entry })));
    }
  }
  return items;
}

/**
 * A post that was submitted, a sub-task and its result are each in a call or in its answer too. This
 * gives what the message holds besides, or undefined if it is not in this item.
 */
function unsaid(item: Item, { message, body }: Entry, role: string): string | undefined {
  if (item.kind !== "exchange" || message.person) return undefined;
  const [reply, ...answers] = item.exchange.messages;
  if (!isOwn(message, role)) {
    return answers.some(({ text }) => message.resultOf && text === body) ? "" : undefined;
  }
  const calls = (reply?.role === "assistant" && reply.toolCalls) || [];
  const whole = JSON.stringify(message.subtask?.text ?? body);
  if (calls.some((call) => call.arguments.includes(whole))) return "";
  const words = calls
    .map((call) => findJsonObject(call.arguments)?.text)
    .findLast((text) => typeof text === "string" && text !== "" && body.startsWith(text));
  return typeof words === "string" ? body.slice(words.length).trim() : undefined;
}

const tokensOf = onceFor(({ messages }: Exchange): number =>
  messages.reduce((sum, message) => sum + estimateMessage(message), 0),
);

function imageCount(item: Item): number {
  return item.kind === "exchange" ? item.exchange.messages.flatMap(imagesIn).length : 0;
}

/** Keeps the first `most` images, and leaves the note where there were more. */
function withImagesUpTo(exchange: Exchange, most: number, note: string): Exchange {
  if (exchange.messages.flatMap(imagesIn).length <= most) return exchange;
  let left = most;
  const messages = exchange.messages.map((message) => {
    const images = imagesIn(message).slice(0, left);
    left -= images.length;
    if (images.length === imagesIn(message).length) return message;
    return { ...withoutImages(message, note), ...(images.length > 0 && { images }) };
  });
  return { ...exchange, messages };
}

function clipped(whole: Exchange, model: Model, input: number): Exchange {
  const most = Math.min(input * WORK_SHARE, MOST_WORK_TOKENS / 2);
  const mostImages = Math.min(MOST_IMAGES, Math.ceil(most / 2 / TOKENS_PER_IMAGE));
  const exchange = model.vision
    ? withImagesUpTo(whole, mostImages, DROPPED_IMAGE)
    : withImagesUpTo(whole, 0, UNSEEN_IMAGE);
  if (tokensOf(exchange) <= most) return exchange;
  const share = most / Math.max(1, exchange.messages.length - 1);
  const messages = exchange.messages.map((message) =>
    message.role === "tool" ? { ...message, text: clip(message.text, share) } : message,
  );
  return { ...exchange, messages };
}

/**
 * Goes through the items as they came, and cuts most of the work whenever it no longer fits. So
 * where a cut falls depends only on what preceded it, and each later request finds the same one.
 */
function cutToFit(items: Item[], { model, room, asks }: Layout): Item[] {
  const whole: { item: Item; tokens: number }[] = [];
  const notes: typeof whole = [];
  const dropped = new Set<Item>();
  const sum = (list: typeof whole): number => list.reduce((all, { tokens }) => all + tokens, 0);
  let [fixed, work, images] = [0, 0, 0];
  for (const item of items) {
    const tokens = tokensIn(item, model);
    if (item.kind === "message" || (item.kind === "prompt" && item.ask === asks.at(-1))) {
      fixed += tokens;
    } else {
      whole.push({ item, tokens });
      work += tokens;
    }
    const most = Math.min(MOST_WORK_TOKENS, room - fixed);
    images += imageCount(item);
    const isOver = work > most;
    if (item.kind === "message" || (!isOver && images <= MOST_IMAGES)) continue;
    // Earlier images go first, and the words stay if that makes room enough.
    for (const each of whole) {
      if (each.item.kind !== "exchange" || each.item === item) continue;
      each.item.exchange = withImagesUpTo(each.item.exchange, 0, DROPPED_IMAGE);
      each.tokens = tokensOf(each.item.exchange);
    }
    images = imageCount(item);
    work = sum(whole) + sum(notes);
    if (!isOver || work <= most * LEFT_WITHOUT_IMAGES) continue;
    // The model has yet to read the newest results.
    const spared = item.kind === "exchange" ? 1 : 0;
    for (let left = sum(whole); whole.length > spared && left > most * LEFT_BY_A_CUT; ) {
      const [oldest] = whole.splice(0, 1);
      if (!oldest) break;
      left -= oldest.tokens;
      const calls = oldest.item.kind === "exchange" ? oldest.item.exchange.messages.length - 1 : 0;
      if (oldest.item.kind === "exchange") oldest.item.isCut = true;
      if (calls > 0) notes.push({ item: oldest.item, tokens: calls * NOTE_TOKENS });
      else dropped.add(oldest.item);
    }
    const forNotes = Math.min(most * NOTES_SHARE, most - sum(whole));
    while (notes.length > 0 && sum(notes) > forNotes) {
      for (const note of notes.splice(0, 1)) dropped.add(note.item);
    }
    work = sum(whole) + sum(notes);
  }
  return items.filter((item) => !dropped.has(item));
}

function tokensIn(item: Item, model: Model): number {
  if (item.kind === "message") return sizeOf([item.entry], model);
  if (item.kind === "addition") return estimateTokens(item.text);
  if (item.kind === "exchange") return tokensOf(item.exchange);
  return PROMPT_FRAME_TOKENS + estimateTokens(item.ask.prompt);
}
