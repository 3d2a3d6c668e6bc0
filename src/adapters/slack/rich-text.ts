/**
 * Markdown as `rich_text` blocks. In mrkdwn and in `markdown` blocks Slack reads mentions out of the
 * text, and escaping them shows in code. Here text is only ever text, and lists and tables are native.
 */
import type { types } from "@slack/bolt";
import { Marked, type MarkedToken, type Token, type Tokens } from "marked";
import { lexMarkdown } from "../markdown/lex.ts";
import { type Inline, inlines, literal, plainText } from "./rich-inline.ts";

type Paragraph = types.RichTextBlockElement;
type Part = Paragraph | types.TableBlock;
type List = types.RichTextList & { offset?: number };
type ContentBlock = types.RichTextBlock | types.TableBlock;

const MAX_INDENT = 6;
const MAX_ROWS = 100;
const MAX_COLUMNS = 20;
const MAX_PADDING = 40;
/** Slack refuses a message's blocks near 13,200 characters; the rest is for buttons and mentions. */
export const MAX_BLOCKS_LENGTH = 10_500;

// `List<String>` is text, not a tag.
const withoutHtml = new Marked({ tokenizer: { html: () => undefined, tag: () => undefined } })
  .defaults;

/** `lead` goes ahead of the text. Undefined when the text is too intricate to be read. */
export function renderBlocks(
  text: string,
  lead: types.RichTextElement[] = [],
): ContentBlock[] | undefined {
  const tokens = lexMarkdown(text, withoutHtml) as MarkedToken[] | undefined;
  if (!tokens) return undefined;
  // A message may hold one table. The others are drawn in a fixed-width font.
  const native = tokens.find((token) => token.type === "table" && fitsNatively(token));
  const parts = tokens.flatMap((token): Part[] =>
    token === native && token.type === "table" ? [table(token)] : paragraphs(token, 0),
  );
  return assemble(parts, lead);
}

/** The text with its markup showing. */
export function literalBlocks(text: string, lead: types.RichTextElement[]): ContentBlock[] {
  return assemble(section(literal(text)), lead);
}

function assemble(parts: Part[], lead: types.RichTextElement[]): ContentBlock[] {
  const [first] = parts;
  if (first?.type === "rich_text_section") first.elements.unshift(...lead);
  else if (lead.length > 0) parts.unshift({ type: "rich_text_section", elements: [...lead] });

  const blocks: ContentBlock[] = [];
  for (const part of parts) {
    const block = blocks.at(-1);
    if (part.type === "table") blocks.push(part);
    else if (block?.type === "rich_text") append(block.elements, part);
    else blocks.push({ type: "rich_text", elements: [part] });
  }
  return blocks;
}

/** Slack leaves no gap between sections, so paragraphs share one. */
function append(all: Paragraph[], next: Paragraph): void {
  const last = all.at(-1);
  if (last?.type === "rich_text_section" && next.type === "rich_text_section") {
    last.elements.push(...literal("\n\n"), ...next.elements);
  } else {
    all.push(next);
  }
}

function section(elements: Inline[]): types.RichTextSection[] {
  return elements.length > 0 ? [{ type: "rich_text_section", elements }] : [];
}

function preformatted(code: string, info = ""): Paragraph[] {
  const language = /^[\w+#-]{1,30}(?=\s|$)/.exec(info)?.[0];
  const elements = literal(code || " ");
  return [{ type: "rich_text_preformatted", elements, ...(language && { language }) }];
}

function paragraphs(source: Token, depth: number): Paragraph[] {
  const token = source as MarkedToken;
  switch (token.type) {
    case "space":
      return [];
    case "heading":
      return section(inlines(token.tokens, { bold: true }));
    case "paragraph":
      return section(inlines(token.tokens));
    case "text":
      return section(inlines([token]));
    case "code":
      return preformatted(token.text, token.lang);
    case "hr":
      return section(literal("─".repeat(12)));
    case "list":
      return list(token, depth);
    case "table":
      return preformatted(drawTable(token));
    case "blockquote":
      return token.tokens.flatMap((inner) => paragraphs(inner, depth)).map(quoted);
    default:
      return section(literal(token.raw.trim()));
  }
}

function quoted(paragraph: Paragraph): Paragraph {
  if (paragraph.type === "rich_text_list") return { ...paragraph, border: 1 };
  if (paragraph.type === "rich_text_section") return { ...paragraph, type: "rich_text_quote" };
  return paragraph;
}

/** Slack's lists are flat: whatever is nested in an item ends the list, and another one carries on. */
function list(token: Tokens.List, depth: number): Paragraph[] {
  const all: Paragraph[] = [];
  let open: List | undefined;
  for (const [index, item] of token.items.entries()) {
    const body: Paragraph[] = [];
    const boxes = item.tokens.filter((inner) => inner.type === "checkbox");
    for (const inner of item.tokens.filter((inner) => !boxes.includes(inner))) {
      for (const paragraph of paragraphs(inner, depth + 1)) append(body, paragraph);
    }
    const [first] = body;
    const line = first?.type === "rich_text_section" ? first : undefined;
    if (!open || all.at(-1) !== open) {
      const offset = token.ordered ? Math.max(0, Number(token.start) - 1) + index : 0;
      open = {
        type: "rich_text_list",
        style: token.ordered ? "ordered" : "bullet",
        indent: Math.min(depth, MAX_INDENT),
        ...(offset > 0 && { offset }),
        elements: [],
      };
      all.push(open);
    }
    const elements = [...inlines(boxes), ...(line?.elements ?? literal(" "))];
    open.elements.push({ type: "rich_text_section", elements });
    all.push(...body.filter((paragraph) => paragraph !== line));
  }
  return all;
}

function fitsNatively({ header, rows }: Tokens.Table): boolean {
  return rows.length < MAX_ROWS && header.length <= MAX_COLUMNS;
}

function table({ header, rows, align }: Tokens.Table): types.TableBlock {
  const cell = (elements: Inline[]): types.RichTextBlock | types.RawTextElement => {
    const [only = { type: "text", text: " " }, ...more] = elements;
    const isPlain = more.length === 0 && only.type === "text" && !only.style;
    if (isPlain) return { type: "raw_text", text: only.text };
    return { type: "rich_text", elements: section(elements) };
  };
  return {
    type: "table",
    column_settings: align.map((side) => ({ align: side ?? "left", is_wrapped: true })),
    rows: [
      header.map(({ tokens }) => cell(inlines(tokens, { bold: true }))),
      ...rows.map((row) => row.map(({ tokens }) => cell(inlines(tokens)))),
    ],
  };
}

function drawTable({ header, rows }: Tokens.Table): string {
  const cells = [header, ...rows].map((row) => row.map(({ tokens }) => plainText(inlines(tokens))));
  const widths = header.map((_, column) =>
    Math.min(MAX_PADDING, Math.max(...cells.map((row) => row[column]?.length ?? 0))),
  );
  const lines = cells.map((row) => row.map((text, at) => text.padEnd(widths[at] ?? 0)).join(" | "));
  lines.splice(1, 0, widths.map((width) => "-".repeat(width)).join("-+-"));
  return lines.map((line) => line.trimEnd()).join("\n");
}
