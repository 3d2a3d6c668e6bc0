import { createHash } from "node:crypto";
import {
  type APIActionRowComponent,
  type APIAllowedMentions,
  type APIButtonComponentWithCustomId,
  ButtonStyle,
  ComponentType,
  escapeMarkdown,
  MessageFlags,
  type RawFile,
  type RESTPostAPIChannelMessageJSONBody,
} from "discord.js";
import { type Button, ChatError, type Post, type ThreadAddress } from "../../ports/chat.ts";
import { shorten } from "../../team/text/text.ts";
import { splitMarkdown } from "../markdown/split.ts";
import { splitPost } from "../markdown/split-post.ts";
import { render } from "./render.ts";

export const MAX_LENGTH = 2000;
export const NOBODY: APIAllowedMentions = { parse: [] };
/** Replaces the text of a message that could not be deleted. */
export const BLANK = "-# Removed.";

/** Ends a live reply until it is complete. It is also how one is known after a crash. */
const WRITING = "-# Writing… ▍";
const MEBIBYTE = 1024 * 1024;
const MAX_FILE_BYTES = 10 * MEBIBYTE;
/** A request may hold 25 MiB, its envelope included. */
const MAX_UPLOAD_BYTES = 24 * MEBIBYTE;
const MAX_FILES = 10;
const MAX_PARTS = 6;
/** Their mentions must leave room for the text. */
const MAX_NOTIFIED = 50;
const STYLES = { primary: ButtonStyle.Primary, danger: ButtonStyle.Danger } as const;

/** Parts hold Discord's markup, and leave room for a name prefix in case one is needed. */
export function split(post: Post): Post[] {
  const largest = Math.max(1, ...(post.files ?? []).map((file) => file.bytes.length));
  const fitting = Math.min(MAX_FILES, Math.floor(MAX_UPLOAD_BYTES / largest));
  return splitPost(post, {
    length: roomFor(post),
    maxParts: MAX_PARTS,
    // A file that will be refused must not take others with it.
    filesPerPart: largest > MAX_FILE_BYTES ? 1 : fitting,
    canCarryFiles: () => largest <= MAX_FILE_BYTES,
    render: renderFinal,
  });
}

/** As much of the text so far as fits one message, with its fence closed, and the mark. */
export function draftText(text: string): string {
  const closing = "\n```";
  const room = MAX_LENGTH - closing.length - WRITING.length - 1;
  const rendered = renderFinal(text.slice(0, 2 * MAX_LENGTH));
  // Not split as a post is: a block that outgrew the message would vanish from it.
  const head = rendered.length <= room ? rendered : rendered.slice(0, room).replace(/`+$/, "");
  const whole = head.replace(/[\ud800-\udbff]$/, "").trim();
  const isInCode = whole.split("```").length % 2 === 0;
  return `${whole}${isInCode ? closing : ""}\n${WRITING}`.trimStart();
}

export function isDraft(content: string): boolean {
  return content.endsWith(WRITING);
}

/** A finished post that quoted the mark would be taken for a draft, and removed. */
function renderFinal(text: string): string {
  return render(text).replaceAll(WRITING, WRITING.replace("▍", "|"));
}

/** An edit cannot add messages, so text that has outgrown its message is cut short. */
export function editBody(post: Post): RESTPostAPIChannelMessageJSONBody {
  const more = "\n…";
  const rendered = render(post.text);
  const [head = ""] = splitMarkdown(rendered, roomFor(post) - more.length);
  const text = rendered.length <= roomFor(post) ? rendered : head + more;
  return { ...messageBody({ ...post, text }, "plain"), allowed_mentions: NOBODY };
}

/** `prefixed` is for a persona that has to speak through the app's own name. */
export function messageBody(
  part: Post,
  voice: "plain" | "prefixed",
): RESTPostAPIChannelMessageJSONBody {
  const users = notified(part);
  return {
    content: contentOf(part, voice),
    components: buttonRows(part.buttons),
    allowed_mentions: users.length > 0 ? { ...NOBODY, users } : NOBODY,
    flags: MessageFlags.SuppressEmbeds,
  };
}

export function contentOf(part: Post, voice: "plain" | "prefixed"): string {
  // Headings, lists, quotes and fences count only at the start of a line.
  const gap = /^([\s#>`-]|\* |\d+\. )/.test(part.text) ? "\n" : " ";
  const mentions = mentionsOf(part);
  const prefix = voice === "prefixed" ? namePrefix(part) : "";
  return `${prefix}${mentions}${mentions && gap}${part.text}`.trimEnd();
}

export function buttonRows(
  buttons: Button[] = [],
): APIActionRowComponent<APIButtonComponentWithCustomId>[] {
  const components = buttons.map(
    ({ label, value, style }): APIButtonComponentWithCustomId => ({
      type: ComponentType.Button,
      style: style ? STYLES[style] : ButtonStyle.Secondary,
      label,
      custom_id: value,
    }),
  );
  return components.length > 0 ? [{ type: ComponentType.ActionRow, components }] : [];
}

export function uploadsOf(part: Post): RawFile[] {
  return (part.files ?? []).map(({ name, bytes, mediaType }) => {
    if (bytes.length <= MAX_FILE_BYTES) return { name, data: bytes, contentType: mediaType };
    const size = (Math.ceil((bytes.length / MEBIBYTE) * 10) / 10).toFixed(1);
    throw new ChatError(
      "rejected",
      `${name} is ${size} MiB, and Discord takes files of up to ${MAX_FILE_BYTES / MEBIBYTE} MiB.`,
    );
  });
}

/** The same after a restart, so that Discord answers a repeated write with the first message. */
export function nonceOf(address: ThreadAddress, part: Post): string {
  const hash = createHash("sha256").update(`${address.thread}:${part.key}`);
  return hash.digest("base64url").slice(0, 25);
}

/** The channel or thread that a part is written in. */
export function targetOf(address: ThreadAddress, part: Post): string {
  return part.inChannel ? address.channel : address.thread;
}

/** The top-level message that a part answers in its channel. */
export function answeredBy(address: ThreadAddress, part: Post): string | undefined {
  const isOnMessage = address.thread !== address.channel && /^\d+$/.test(address.thread);
  return part.inChannel && isOnMessage ? address.thread : undefined;
}

function roomFor(post: Post): number {
  const mentions = mentionsOf(post);
  return MAX_LENGTH - namePrefix(post).length - (mentions ? mentions.length + 1 : 0);
}

function namePrefix({ persona }: Post): string {
  return persona ? `**${escapeMarkdown(shorten(persona.name.trim(), 80))}**\n` : "";
}

function notified(post: Post): string[] {
  return [...new Set(post.notify)].filter((id) => /^\d{1,20}$/.test(id)).slice(0, MAX_NOTIFIED);
}

function mentionsOf(post: Post): string {
  return notified(post)
    .map((id) => `<@${id}>`)
    .join(" ");
}
