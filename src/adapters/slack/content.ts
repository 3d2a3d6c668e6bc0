import type { types } from "@slack/bolt";
import { type Button, ChatError, type Post } from "../../ports/chat.ts";
import { splitMarkdown } from "../markdown/split.ts";
import { splitPost } from "../markdown/split-post.ts";
import { refusalOf } from "./errors.ts";
import { escapeMrkdwn } from "./mrkdwn.ts";
import { literal } from "./rich-inline.ts";
import { literalBlocks, MAX_BLOCKS_LENGTH, renderBlocks } from "./rich-text.ts";

/** Leaves room for a name and mentions within the 4,000 characters that Slack advises. */
const PART_LENGTH = 3500;
const MAX_PARTS = 4;
const FILES_PER_PART = 10;
const MAX_UPDATE_BYTES = 4000;
const MAX_LABEL = 75;
const BLOCK_REFUSALS = ["invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long"];

/** What one message says. */
export interface Words {
  text: string;
  notify?: string[];
  buttons?: Button[];
  /** A role's name, for a post that cannot go under it. */
  speaker?: string;
  /** The mark by which `findSent` recognises the message. */
  mark?: string;
}

export interface Content {
  /** Shown in notifications and read by screen readers. */
  text: string;
  blocks: types.KnownBlock[];
}

/** A part must fit both as text and as blocks. */
function measure(text: string): number {
  const { length } = escapeMrkdwn(text);
  if (length > PART_LENGTH) return length;
  const blocksLength = JSON.stringify(renderBlocks(text) ?? []).length;
  return Math.max(length, Math.ceil((blocksLength * PART_LENGTH) / MAX_BLOCKS_LENGTH));
}

/**
 * A share of files takes blocks but no `text`, which is what a notification shows, and Slack names no
 * message in its answer, which removing buttons needs. It fails on some kinds of block, with no reason.
 */
function fitsShare({ notify, buttons }: Post, text: string): boolean {
  if (notify?.length || buttons?.length) return false;
  return (renderBlocks(text) ?? []).every(({ type }) => type === "rich_text");
}

export function splitForSlack(post: Post): Post[] {
  return splitPost(post, {
    length: PART_LENGTH,
    measure,
    maxParts: MAX_PARTS,
    filesPerPart: FILES_PER_PART,
    canCarryFiles: (text) => fitsShare(post, text),
  });
}

/** For where no file can go: at most `count` texts, the last with an ellipsis if more was cut. */
export function fitInto(text: string, count: number): string[] {
  const all = splitMarkdown(text, PART_LENGTH, measure, count + 1);
  const isCut = all.length > count;
  const kept = all.slice(0, count);
  return kept.map((part, index) => (isCut && index === kept.length - 1 ? `${part}\n\n…` : part));
}

/** Writes the words. Should Slack refuse their formatting, writes them once more without it. */
export async function writeWords<T>(
  words: Words,
  write: (content: Content) => Promise<T>,
): Promise<T> {
  try {
    return await write(compose(words));
  } catch (error) {
    if (!BLOCK_REFUSALS.includes(refusalOf(error) ?? "")) throw error;
    return write(compose(words, false));
  }
}

export function compose(words: Words, formatted = true): Content {
  const { text, notify = [], buttons = [], speaker, mark } = words;
  const people = [...new Set(notify)].filter((id) => /^[UW]\w+$/.test(id));
  const lead: types.RichTextElement[] = [
    ...(speaker ? [...literal(`${speaker}:`, { bold: true }), ...literal(" ")] : []),
    ...people.flatMap((user_id) => [{ type: "user" as const, user_id }, ...literal(" ")]),
  ];
  const rendered = formatted ? renderBlocks(text, lead) : undefined;
  const isUsable = rendered?.length && JSON.stringify(rendered).length < MAX_BLOCKS_LENGTH + 1000;
  const blocks: types.KnownBlock[] = isUsable ? rendered : literalBlocks(text.trim(), lead);
  if (buttons.length > 0) blocks.push({ type: "actions", elements: buttons.map(button) });
  const [first] = blocks;
  if (!first) throw new ChatError("rejected", "Slack takes no empty message.");
  if (mark) first.block_id = mark;

  const summary = [
    ...(speaker ? [`*${escapeMrkdwn(speaker)}:*`] : []),
    ...people.map((id) => `<@${id}>`),
    escapeMrkdwn(text.trim() ? text : buttons.map(({ label }) => label).join(" · ")),
  ];
  return { text: summary.join(" ").trimEnd(), blocks };
}

/** An edit's `text` has a hard limit, which may be in bytes. The blocks still hold everything. */
export function forUpdate({ text, blocks }: Content): Content {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(MAX_UPDATE_BYTES));
  return { text: text.slice(0, read), blocks };
}

function button({ label, value, style }: Button, index: number): types.Button {
  const text = label.slice(0, MAX_LABEL).toWellFormed();
  return {
    type: "button",
    action_id: `troupe_${index}`,
    text: { type: "plain_text", text },
    value,
    ...(style && { style }),
  };
}
