import type { ToolResult } from "../../team/tool.ts";
import { MAX_MEGABYTES } from "./body.ts";
import { decode } from "./decode.ts";
import { type DownloadOptions, download } from "./download.ts";
import { WebFailure } from "./failure.ts";
import { htmlToText } from "./html.ts";

const PART_LENGTH = 12_000;

/** One part of a page's text, with the way to the next. */
export async function readPage(
  address: string,
  offset: number,
  options: DownloadOptions,
): Promise<ToolResult> {
  const page = await download(address, options);
  const { text: source, isHtml } = decode(page);
  const { title, text } = isHtml ? htmlToText(source, page.url) : { title: "", text: source };
  const url = page.url.href;
  if (text.trim() === "") {
    const reason = isHtml ? " It may need JavaScript, which is not run." : "";
    throw new WebFailure(`${url} has no text.${reason} Try another source.`);
  }
  if (offset >= text.length) {
    throw new WebFailure(
      `Offset ${offset} is past the end of ${url}. Use an offset from 0 to ${text.length - 1}.`,
    );
  }

  const end = endOfPart(text, offset);
  const heading = title === "" ? `URL: ${url}` : `Title: ${title}\nURL: ${url}`;
  const sections = [heading, text.slice(offset, end).toWellFormed()];
  const range = `Characters ${offset} to ${end} of ${text.length}.`;
  if (end < text.length) {
    sections.push(`[${range} For more, call fetch_page with this URL and offset ${end}.]`);
  } else if (offset > 0) {
    sections.push(`[${range} This is the last part.]`);
  }
  if (page.cut) sections.push(`[Only the first ${MAX_MEGABYTES} MB of this page can be read.]`);
  return { text: sections.join("\n\n"), data: { url, title: title || url } };
}

/** Ends at a line break where one is near, so that no row of data is split between parts. */
function endOfPart(text: string, offset: number): number {
  const limit = offset + PART_LENGTH;
  if (limit >= text.length) return text.length;
  const lineEnd = text.lastIndexOf("\n", limit - 1) + 1;
  if (lineEnd > offset + PART_LENGTH / 2) return lineEnd;
  const splitsCharacter = (text.codePointAt(limit - 1) ?? 0) > 0xffff;
  return splitsCharacter ? limit - 1 : limit;
}
