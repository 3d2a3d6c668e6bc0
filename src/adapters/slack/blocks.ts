/** Reads Block Kit as people see it, into mrkdwn. */
import { escapeMrkdwn } from "./mrkdwn.ts";
import type { Block, Chart, SlackFile } from "./payloads.ts";

/** What a message holds besides text, gathered while it is read. */
export interface Extras {
  files: SlackFile[];
  unread: string[];
}

/** The fields in which a block or an element shows something, in the order in which it does. */
const SHOWN = [
  "title",
  "rich_text_title",
  "subtitle",
  "name",
  "label",
  "author_name",
  "text",
  "body",
  "description",
  "status",
  "details",
  "output",
  "fields",
  "elements",
  "child_blocks",
  "rows",
  "items",
  "block",
  "tasks",
  "sources",
  "element",
  "initial_value",
  "initial_option",
  "initial_options",
  "initial_date",
  "initial_time",
  "hint",
  "hero_image",
  "accessory",
  "actions",
] as const;

/** These show only what is in those fields. */
const PLAIN =
  /^(rich_text|section|header|markdown|actions|context_actions|alert|card|carousel|container|layout|plan|task_card|auth_provider|input|divider|overflow|checkboxes|radio_buttons|feedback_buttons|icon_button|\w*select|\w*picker|\w+_input)$/;

export function lines(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n");
}

export function linked(url: string | undefined, label: string | undefined): string {
  if (!url) return label ?? "";
  const target = escapeMrkdwn(url).replaceAll("|", "%7C");
  return label ? `<${target}|${label.replace(/[<>\n]/g, " ")}>` : `<${target}>`;
}

/** We fetch from no address that a message's author chose. */
export function outsideImage(url: string | undefined, alt: string, extras: Extras): string {
  extras.unread.push("an image: it is stored outside Slack, so attach a copy if it matters");
  return `Image: ${linked(url, escapeMrkdwn(alt))}`;
}

export function readBlocks(blocks: Block[] | undefined, extras: Extras): string {
  return lines(...(blocks ?? []).map((block) => read(block, extras)));
}

function read(block: Block | null, extras: Extras): string {
  if (!block) return "";
  const { type = "", text, url } = block;
  const words = typeof text === "string" ? escapeMrkdwn(text) : "";
  const inline = (): string => (block.elements ?? []).map((each) => read(each, extras)).join("");
  switch (type) {
    case "mrkdwn":
      return String(text ?? "");
    case "text":
    case "plain_text":
    case "raw_text":
      return styled(words, block);
    case "raw_number":
    case "color":
      return words || String(block.value ?? "");
    case "user":
    case "canvas_user_mention":
      return `<@${block.user_id}>`;
    case "channel":
      return `<#${block.channel_id}>`;
    case "usergroup":
      return `<!subteam^${block.usergroup_id}>`;
    case "broadcast":
      return `<!${block.range}>`;
    case "team":
      return `@${block.team_id}`;
    case "emoji":
      return `:${block.name}:`;
    case "date":
      return new Date(Number(block.timestamp) * 1000).toJSON() ?? "";
    case "link":
    case "url":
    case "canvas":
    case "attachment_mention":
    case "message_mention":
    case "work_object_mention":
    case "workflow_mention":
      return linked(url, words);
    case "rich_text_section":
      return inline();
    case "rich_text_quote":
      return inline().replace(/^/gm, "&gt; ");
    case "rich_text_preformatted":
      return `\`\`\`\n${inline()}\n\`\`\``;
    case "rich_text_list":
      return list(block, extras);
    case "table":
    case "data_table":
      return lines(block.caption && escapeMrkdwn(block.caption), table(block, extras));
    case "data_visualization":
      return lines(fieldsOf(block, extras), chart(block.chart));
    case "button":
    case "workflow_button":
      return `Button: ${linked(url, fieldsOf(block, extras))}`;
    case "image":
      return image(block, extras);
    case "context":
      // Its images are icons.
      return readBlocks(
        block.elements?.map((each) => (each.type === "image" ? { text: each.alt_text } : each)),
        extras,
      );
    case "video":
      extras.unread.push("a video: only its title and description are read");
      return lines(fieldsOf(block, extras), linked(block.title_url ?? block.video_url, undefined));
    case "file":
      if (block.file) extras.files.push(block.file);
      else extras.unread.push("a remote file: it is stored outside Slack, so attach a copy");
      return "";
    default:
      // Rows, options and tasks have no type.
      if (type && !PLAIN.test(type))
        extras.unread.push(`content of the kind "${type}": I do not know that kind`);
      return fieldsOf(block, extras);
  }
}

function fieldsOf(block: Block, extras: Extras): string {
  const values = SHOWN.flatMap((field) => (block as Record<string, unknown>)[field] ?? []);
  const shown = values.map((value) =>
    typeof value === "object" ? read(value, extras) : escapeMrkdwn(String(value)),
  );
  return lines(...shown);
}

/** Only the styles that change the meaning. */
function styled(words: string, { style }: Block): string {
  if (typeof style !== "object") return words;
  if (style.code) return `\`${words}\``;
  return style.strike ? `~${words}~` : words;
}

function list({ elements = [], style, indent = 0, offset = 0 }: Block, extras: Extras): string {
  const items = elements.map((item, index) => {
    const mark = style === "ordered" ? `${offset + index + 1}.` : "-";
    return `${"  ".repeat(indent)}${mark} ${read(item, extras)}`;
  });
  return lines(...items);
}

function table({ rows = [] }: Block, extras: Extras): string {
  const cell = (block: Block | null): string =>
    (block?.type === "action_cell" ? fieldsOf(block, extras) : read(block, extras))
      .replace(/<[^<>]*>|\|/g, (found) => (found === "|" ? "\\|" : found))
      .replaceAll("\n", " ");
  const drawn = rows.map((row) => `| ${row.map(cell).join(" | ")} |`);
  return lines(drawn[0], rows[0] && `|${" --- |".repeat(rows[0].length)}`, ...drawn.slice(1));
}

function chart({ segments, series = [] }: Chart = {}): string {
  const all = segments ? [{ name: "Shares", data: segments }] : series;
  const shown = all.map(
    ({ name, data = [] }) =>
      `${name}: ${data.map(({ label, value }) => `${label} = ${value}`).join(", ")}`,
  );
  return escapeMrkdwn(lines(...shown));
}

function image(block: Block, extras: Extras): string {
  const { slack_file: file, image_url: url, alt_text: alt = "" } = block;
  if (file) extras.files.push({ id: file.id, title: alt, url_private: file.url });
  const shown = file ? `Image: ${escapeMrkdwn(alt)}` : outsideImage(url, alt, extras);
  return lines(fieldsOf(block, extras), shown);
}
