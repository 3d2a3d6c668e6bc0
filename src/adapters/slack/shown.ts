/** Finds all that a message shows: in its text, blocks, attachments and files. Texts are in mrkdwn. */
import type { Quoted } from "../../ports/chat.ts";
import { type Extras, lines, linked, outsideImage, readBlocks } from "./blocks.ts";
import { escapeMrkdwn } from "./mrkdwn.ts";
import type { Attachment, SlackFile, SlackMessage } from "./payloads.ts";

export interface Shown extends Extras {
  /** The author's own words. */
  text: string;
  quoted: Quoted[];
}

export function shownByPerson(message: SlackMessage): Shown {
  const extras: Extras = { files: [], unread: [] };
  const { blocks = [], attachments = [] } = message;
  // What is typed comes both as `text` and as rich text.
  const typed = blocks.filter(({ type }) => type === "rich_text");
  const richText = readBlocks(typed, extras);
  const text = message.text || richText;
  const rest = readBlocks(
    blocks.filter((block) => !typed.includes(block)),
    extras,
  );
  const emails = message.files?.filter((file) => file.plain_text) ?? [];
  const spoken = readFiles(
    message.files?.filter((file) => !emails.includes(file)),
    extras,
  );
  const quoted = [
    { source: "the rest of this message", text: rest === text ? "" : rest },
    ...emails.map((email) => ({ source: "an email", text: readEmail(email, extras) })),
    ...attachments.map((each) => ({ source: sourceOf(each), text: readAttachment(each, extras) })),
  ];
  return { text: lines(text, spoken), quoted: quoted.filter((each) => each.text), ...extras };
}

export function shownByApp(message: SlackMessage, name: string): Shown {
  const extras: Extras = { files: [], unread: [] };
  const quoted = [{ source: `a post by the app ${name}`, text: readWhole(message, extras) }];
  return { text: "", quoted, ...extras };
}

function readWhole(message: SlackMessage, extras: Extras): string {
  const { text = "", blocks = [], attachments = [] } = message;
  const drawn = readBlocks(blocks, extras);
  // Beside blocks, `text` is what a notification shows, which may say something else.
  const isRepeated =
    drawn.includes(text) || (drawn && blocks.every(({ type }) => type === "rich_text"));
  return lines(
    !isRepeated && text,
    drawn,
    ...attachments.map((each) => readAttachment(each, extras)),
    readFiles(message.files, extras),
  );
}

function sourceOf(attachment: Attachment): string {
  const { is_share, author_name, author_subname, from_url, original_url } = attachment;
  const author = author_name ?? author_subname;
  if (is_share) return `a forwarded message${author ? ` by ${author}` : ""}`;
  const url = original_url ?? from_url ?? attachment.app_unfurl_url;
  return url ? `the preview of ${url}` : "the rest of this message";
}

function readAttachment(attachment: Attachment, extras: Extras): string {
  const { is_share, text, title, image_url, fields = [], actions = [] } = attachment;
  // A link to a message is followed by itself, which checks who may read that message.
  if (attachment.is_msg_unfurl && !is_share) return "";
  const isPreview = !is_share && Boolean(attachment.from_url ?? attachment.original_url);
  const [original] = attachment.message_blocks ?? [];
  const { blocks, attachments, files } = { ...original?.message, ...attachment };
  if (attachment.list_record || attachment.list)
    extras.unread.push("the preview of a list: Slack gives no text for it, so attach it as CSV");
  const shown = lines(
    attachment.pretext,
    !is_share && attachment.author_name,
    linked(attachment.title_link, title),
    readWhole({ text, blocks, attachments, files }, extras),
    ...fields.map((field) => [field.title, field.value].filter(Boolean).join(": ")),
    // A page's picture is there to decorate its link.
    image_url && !isPreview && outsideImage(image_url, "", extras),
    ...actions.map((action) => `Button: ${linked(action.url, action.text)}`),
  );
  return lines(shown || attachment.fallback, attachment.footer);
}

/** Gives the words of the files that come with theirs, and leaves the others to be downloaded. */
function readFiles(files: SlackFile[] = [], extras: Extras): string {
  return lines(...files.filter(({ mode }) => mode !== "tombstone").map((f) => readFile(f, extras)));
}

function readEmail(email: SlackFile, extras: Extras): string {
  const { from = [], subject, plain_text, original_attachment_count: attached } = email;
  if (attached)
    extras.unread.push("an email's attachments: they are not fetched, so attach them here");
  const senders = from.map(({ original }) => `From: ${original}`);
  return escapeMrkdwn(lines(...senders, subject && `Subject: ${subject}`, plain_text));
}

function readFile(file: SlackFile, extras: Extras): string {
  if (file.plain_text) return readEmail(file, extras);
  const { filetype, transcription, vtt, list_csv_download_url: csv } = file;
  const name = file.name || file.title || "a file";
  const instead = (extension: string, mimetype: string, url_private: string): void =>
    void extras.files.push({ name: `${name}.${extension}`, mimetype, url_private });
  if (filetype === "list" || file.mimetype === "application/vnd.slack-list") {
    if (csv) instead("csv", "text/csv", csv);
    else extras.unread.push(`the list ${name}: Slack gives no text for it, so attach it as CSV`);
    return "";
  }
  const { content, has_more } = transcription?.preview ?? {};
  if (vtt && (has_more || !content)) instead("vtt", "text/vtt", vtt);
  else if (has_more) extras.unread.push(`the end of ${name}: Slack gives only its first words`);
  else if (transcription && !content)
    extras.unread.push(`what is said in ${name}: Slack had no transcript of it`);
  // A voice clip holds nothing more for the team than its transcript.
  if (!(transcription && file.mimetype?.startsWith("audio/"))) extras.files.push(file);
  if (content) return `(Said in a clip:) ${escapeMrkdwn(content)}${has_more ? " …" : ""}`;
  return "";
}
