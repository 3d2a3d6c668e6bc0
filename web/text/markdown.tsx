import type { MarkedToken, Token, Tokens } from "marked";
import type { ComponentChildren, VNode } from "preact";
import { useMemo } from "preact/hooks";
import { lexMarkdown } from "../../src/adapters/markdown/lex.ts";
import { Code } from "./code.tsx";

const SAFE_SCHEMES = ["http:", "https:", "mailto:"];
const ENTITIES: Record<string, string> = {
  "&amp;": "&",
  "&lt;": "<",
  "&gt;": ">",
  "&quot;": '"',
  "&#39;": "'",
  "&nbsp;": "\u00a0",
};
const BOT_MENTION = /((?<![\w/<])@Troupe(?![\w/-]))/i;

/** Built from tokens and never from HTML, so whatever the text holds stays text. */
export function Markdown({ text }: { text: string }): VNode {
  const content = useMemo(() => {
    const tokens = lexMarkdown(text, { breaks: true });
    return tokens ? drawAll(tokens) : <p class="literal">{text}</p>;
  }, [text]);
  return <div class="markdown">{content}</div>;
}

/** The words alone, for a place that has no room for markup or is a link itself. */
export function plainText(text: string): string {
  const wordsOf = (token: Token): string => {
    if ("tokens" in token && token.tokens) return token.tokens.map(wordsOf).join("");
    return "text" in token ? token.text : token.raw;
  };
  return lexMarkdown(text, { breaks: true })?.map(wordsOf).join(" ") ?? text;
}

function drawAll(tokens: Token[]): ComponentChildren {
  return (tokens as MarkedToken[]).map(draw);
}

function draw(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p>{drawAll(token.tokens)}</p>;
    case "heading":
      return <h3 class={`depth-${token.depth}`}>{drawAll(token.tokens)}</h3>;
    case "blockquote":
      return <blockquote>{drawAll(token.tokens)}</blockquote>;
    case "code":
      return <Code text={token.text} label={token.lang} />;
    case "list": {
      const items = token.items.map((item) => <li>{drawAll(item.tokens)}</li>);
      return token.ordered ? <ol start={token.start || 1}>{items}</ol> : <ul>{items}</ul>;
    }
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return drawTable(token);
    case "hr":
      return <hr />;
    case "br":
      return <br />;
    case "strong":
      return <strong>{drawAll(token.tokens)}</strong>;
    case "em":
      return <em>{drawAll(token.tokens)}</em>;
    case "del":
      return <del>{drawAll(token.tokens)}</del>;
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
      return drawLink(token, drawAll(token.tokens));
    case "image":
      // Fetching it would send whatever a model wrote into the address to a stranger.
      return drawLink(token, `Image: ${token.text || token.href}`);
    case "escape":
      return token.text;
    case "text":
      return token.tokens ? drawAll(token.tokens) : drawText(token.text);
    case "html":
      return token.block ? <p class="literal">{token.raw.trimEnd()}</p> : token.raw;
    default:
      return token.raw;
  }
}

function drawText(text: string): ComponentChildren {
  return drawMentions(text.replace(/&#?\w+;/g, (entity) => ENTITIES[entity] ?? entity));
}

export function drawMentions(text: string): ComponentChildren {
  return text
    .split(BOT_MENTION)
    .map((piece, index) => (index % 2 === 1 ? <span class="mention">{piece}</span> : piece));
}

function drawLink(
  { href, raw }: Tokens.Link | Tokens.Image,
  label: ComponentChildren,
): ComponentChildren {
  const address = URL.canParse(href) ? new URL(href) : undefined;
  if (!address || !SAFE_SCHEMES.includes(address.protocol)) return raw;
  return (
    <a href={address.href} title={address.href} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  );
}

function drawTable({ header, rows }: Tokens.Table): VNode {
  const cell = ({ header: isHeader, align, tokens }: Tokens.TableCell): VNode => {
    const Tag = isHeader ? "th" : "td";
    return <Tag class={`align-${align ?? "left"}`}>{drawAll(tokens)}</Tag>;
  };
  return (
    <div class="table">
      <table>
        <thead>
          <tr>{header.map(cell)}</tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>{row.map(cell)}</tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
