import type { Token, Tokens } from "marked";
import { lexMarkdown } from "../markdown/lex.ts";

/** A longer cell juts out, so that it does not pad every other row. */
const MAX_COLUMN_WIDTH = 60;
const WIDE =
  /\ufe0f|[\p{Emoji_Presentation}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/u;

const graphemes = new Intl.Segmenter();

/** How many lines the table that begins at `start` takes, or 0 when none begins there. */
export function tableLength(lines: string[], start: number): number {
  const [header = "", rule = ""] = lines.slice(start, start + 2);
  const isRule = rule.includes("|") && cellsOf(rule).every((cell) => /^:?-+:?$/.test(cell));
  if (!isRule || !header.includes("|")) return 0;
  let end = start + 2;
  while (lines[end]?.includes("|")) end++;
  return end - start;
}

/** The table as plain lines whose columns line up in a fixed-width font. */
export function alignTable([header = "", rule = "", ...body]: string[]): string[] {
  const rows = [header, ...body].map((line) => cellsOf(line).map(plainText));
  const isRight = cellsOf(rule).map((cell) => cell.endsWith(":") && !cell.startsWith(":"));
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) {
      widths[column] = Math.max(widths[column] ?? 1, widthOf(cell));
    }
  }
  const pad = (cell: string, column: number): string => {
    const space = " ".repeat((widths[column] ?? 0) - widthOf(cell));
    return isRight[column] ? space + cell : cell + space;
  };
  const [first = "", ...rest] = rows.map((row) => row.map(pad).join(" | ").trimEnd());
  return [first, widths.map((width) => "-".repeat(width)).join("-|-"), ...rest];
}

function cellsOf(line: string): string[] {
  return line
    .trim()
    .replace(/^\||(?<!\\)\|$/g, "")
    .split(/(?<!\\)\|/)
    .map((cell) => cell.trim().replaceAll("\\|", "|"));
}

/** Markup would show as such inside a code block. */
function plainText(cell: string): string {
  const flatten = (token: Token): string => {
    const { tokens, text, href, raw } = token as Partial<Tokens.Link> & { raw: string };
    if (raw.startsWith("__")) return raw;
    const inner = tokens ? tokens.map(flatten).join("") : (text ?? raw);
    return href && raw.endsWith(")") && href !== inner ? `${inner} (${href})` : inner;
  };
  return lexMarkdown(cell, { inline: true })?.map(flatten).join("") ?? cell;
}

function widthOf(cell: string): number {
  if (/^[ -~]*$/.test(cell)) return Math.min(cell.length, MAX_COLUMN_WIDTH);
  let width = 0;
  for (const { segment } of graphemes.segment(cell)) {
    width += WIDE.test(segment) ? 2 : 1;
    if (width >= MAX_COLUMN_WIDTH) return MAX_COLUMN_WIDTH;
  }
  return width;
}
