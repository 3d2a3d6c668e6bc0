import { convert, type DomNode, type FormatCallback } from "html-to-text";
import { Parser } from "htmlparser2";
import { oneLine } from "../team/text/text.ts";
import { tableFormatter } from "./html-table.ts";

// A page is a stranger's input, and converting it holds up every thread. These bound the cost.
const MAX_TAGS = 80_000;
const MAX_DEPTH = 256;
const MAX_LINKS = 20_000;
const MAX_LINK_LENGTH = 500;
const MAX_LIST_INDENTS = 4;

const SKIPPED = ["title", "nav", "svg", "template", "select", "iframe", "[hidden]"];
const BLOCKS = ["blockquote", "figure", "figcaption", "details", "summary", "dl", "dt", "dd"];
const TABLE_PARTS = ["caption", "tr", "th", "td"];
const HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"];

interface Survey {
  title: string;
  base?: string;
  /** Where the nesting gets too deep to read on. */
  end?: number;
}

/**
 * A page as text in the manner of Markdown, without its scripts, styles and menus. A document is
 * converted in another process, so it may be of any length, and its tables are never mere layout.
 */
export function htmlToText(
  html: string,
  url: URL,
  { isDocument = false } = {},
): { title: string; text: string } {
  const affordable = isDocument ? html : html.slice(0, endOfTags(html));
  const { title, base, end = affordable.length } = survey(affordable);
  const linkBase = base !== undefined && URL.canParse(base, url.href) ? new URL(base, url) : url;
  const formats: Record<string, string[]> = {
    skip: SKIPPED,
    block: [...BLOCKS, ...TABLE_PARTS, "ul", "ol"],
    markedHeading: HEADINGS,
    item: ["li"],
    link: ["a"],
    altText: ["img"],
    code: ["pre"],
    rows: ["table"],
  };
  const text = convert(html.slice(0, end), {
    wordwrap: false,
    baseElements: { selectors: [] },
    formatters: {
      markedHeading,
      item: itemFormatter(),
      link: linkFormatter(linkBase.href.length > MAX_LINK_LENGTH ? url : linkBase),
      altText,
      code,
      rows: tableFormatter(isDocument),
    },
    selectors: Object.entries(formats).flatMap(([format, selectors]) =>
      selectors.map((selector) => ({
        selector,
        format,
        options: { leadingLineBreaks: 1, trailingLineBreaks: 1 },
      })),
    ),
  });
  const compact = text.replace(/\n{3,}/g, "\n\n").trim();
  const note = end < html.length ? "\n\n[The rest of the page is too complex to read.]" : "";
  return { title: oneLine(title, 200), text: compact + note };
}

function endOfTags(html: string): number {
  let position = -1;
  for (let tags = 0; tags <= MAX_TAGS; tags++) {
    position = html.indexOf("<", position + 1);
    if (position === -1) return html.length;
  }
  return position;
}

function survey(html: string): Survey {
  const found: Survey = { title: "" };
  const open: string[] = [];
  const parser = new Parser({
    onopentag(name, attributes) {
      open.push(name);
      if (name === "base") found.base ??= attributes.href;
      if (open.length <= MAX_DEPTH) return;
      found.end ??= parser.startIndex;
      parser.pause();
    },
    ontext(text) {
      if (open.at(-1) === "title" && !open.includes("svg")) found.title += text;
    },
    onclosetag() {
      open.pop();
    },
  });
  parser.end(html);
  return found;
}

const markedHeading: FormatCallback = (element, walk, builder) => {
  const marks = "#".repeat(Number(element.name?.slice(1)));
  builder.openBlock({ leadingLineBreaks: 2 });
  walk(element.children, builder);
  builder.closeBlock({
    trailingLineBreaks: 2,
    blockTransform: (text) => `${marks} ${text.trim()}`,
  });
};

const code: FormatCallback = (element, walk, builder) => {
  builder.openBlock({ isPre: true, leadingLineBreaks: 2 });
  walk(element.children, builder);
  builder.closeBlock({
    trailingLineBreaks: 2,
    blockTransform: (text) => `\`\`\`\n${text.trimEnd()}\n\`\`\``,
  });
};

const altText: FormatCallback = (element, _walk, builder) => {
  const alt = oneLine(element.attribs?.alt ?? "", Infinity);
  if (alt !== "") builder.addInline(`[image: ${alt}]`);
};

function itemFormatter(): FormatCallback {
  const counts = new Map<DomNode | undefined, number>();
  let depth = 0;
  return (element, walk, builder) => {
    const position = (counts.get(element.parent) ?? 0) + 1;
    counts.set(element.parent, position);
    const marker = element.parent?.name === "ol" ? `${position}.` : "-";
    builder.openBlock({ leadingLineBreaks: 1 });
    depth++;
    walk(element.children, builder);
    depth--;
    builder.closeBlock({
      trailingLineBreaks: 1,
      blockTransform(text) {
        const item = `${marker} ${text.trim()}`;
        return depth < MAX_LIST_INDENTS ? item.replaceAll("\n", "\n  ") : item;
      },
    });
  };
}

function linkFormatter(base: URL): FormatCallback {
  let links = 0;
  return (element, walk, builder) => {
    walk(element.children, builder);
    const href: string = element.attribs?.href ?? "";
    if (href === "" || href.startsWith("#") || ++links > MAX_LINKS) return;
    if (!URL.canParse(href, base.href)) return;
    const target = new URL(href, base).href;
    if (/^(https?|mailto):/.test(target) && target.length <= MAX_LINK_LENGTH) {
      builder.addInline(` <${target}>`);
    }
  };
}
