import type { types } from "@slack/bolt";
import { nameToEmoji } from "gemoji";
import type { MarkedToken, Token, Tokens } from "marked";

export type Inline = types.RichTextText | types.RichTextLink;
type Style = types.RichTextText["style"];

/** Matches the position at which text that reads like a mention is split. */
const MENTION_SEAM =
  /(?<=<)(?=@[UW]|!(?:here|channel|everyone|group|subteam))|(?<=@)(?=here|channel|everyone)/;
const ENTITIES = new Map([
  ["&amp;", "&"],
  ["&lt;", "<"],
  ["&gt;", ">"],
  ["&quot;", '"'],
  ["&nbsp;", "\u00a0"],
]);
const STYLES = { strong: "bold", em: "italic", del: "strike" } as const;

/**
 * Text that displays exactly as given. Slack parses nothing in these elements; all the same, what
 * reads like a mention is spread over two of them, so that no one string holds it.
 */
export function literal(text: string, style?: Style): types.RichTextText[] {
  const pieces = text.split(MENTION_SEAM).filter((piece) => piece !== "");
  return pieces.map((piece) => ({ type: "text", text: piece, ...(style && { style }) }));
}

export function inlines(tokens: Token[], style?: Style): Inline[] {
  return (tokens as MarkedToken[]).flatMap((token): Inline[] => {
    switch (token.type) {
      case "strong":
      case "em":
      case "del":
        return inlines(token.tokens, { ...style, [STYLES[token.type]]: true });
      case "codespan":
        return literal(token.text, { ...style, code: true });
      case "link":
      case "image":
        return link(token, style);
      case "br":
        return literal("\n");
      case "checkbox":
        return literal(token.checked ? "☑ " : "☐ ");
      case "escape":
        return literal(token.text, style);
      case "text":
        return token.tokens ? inlines(token.tokens, style) : literal(prose(token.text), style);
      default:
        return literal(token.raw, style);
    }
  });
}

/** For places that take no links. */
export function plainText(elements: Inline[]): string {
  const shown = elements.map((element) => {
    if (element.type === "text") return element.text;
    return element.text ? `${element.text} (${element.url})` : element.url;
  });
  return shown.join("");
}

function decode(text: string): string {
  return text.replace(/&\w+;/g, (entity) => ENTITIES.get(entity) ?? entity);
}

function prose(text: string): string {
  const emoji = (whole: string, name: string): string =>
    (Object.hasOwn(nameToEmoji, name) && nameToEmoji[name]) || whole;
  return decode(text.replace(/<br ?\/?>/g, "\n")).replace(/(?<![\w:]):([\w+-]+):(?!\w)/g, emoji);
}

function link(token: Tokens.Link | Tokens.Image, style: Style): Inline[] {
  const label = inlines(token.tokens, style);
  const href = decode(token.href);
  if (!/^(https?:\/\/|mailto:)/i.test(href) || !URL.canParse(href)) {
    // Slack refuses the whole message over one address that it does not like.
    const bare = href === "" || href === token.text;
    return bare ? label : [...label, ...literal(` (${href})`, style)];
  }
  const url = new URL(href).href.replace(/[<>|]/g, encodeURIComponent);
  const text = plainText(label).split(MENTION_SEAM).join("\u200b");
  return [{ type: "link", url, ...(text && text !== url && { text }), ...(style && { style }) }];
}
