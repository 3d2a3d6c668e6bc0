import { readDocument } from "../../media/documents.ts";
import { htmlToText } from "../../media/html.ts";
import { isImage } from "../../media/kinds.ts";
import type { ToolOutput, ToolResult } from "../../team/tool.ts";
import { documentOutput, imageOutput } from "../shared/media-output.ts";
import { isMedia, MAX_MEDIA_MEGABYTES, MAX_MEGABYTES } from "./body.ts";
import { decode } from "./decode.ts";
import { type DownloadOptions, download } from "./download.ts";
import { WebFailure } from "./failure.ts";

const PART_LENGTH = 12_000;

/** One part of a page's text, with the way to the next. */
export async function readPage(
  address: string,
  offset: number,
  options: DownloadOptions,
): Promise<ToolOutput> {
  const page = await download(address, options);
  const url = page.url.href;
  if (page.cut && isMedia(page.bytes)) {
    throw new WebFailure(`${url} is larger than ${MAX_MEDIA_MEGABYTES} MB. Try another source.`);
  }
  if (isImage(page.bytes)) return { ...imageOutput(url, page.bytes), data: { url, title: url } };
  const document = await readDocument(page.bytes, options.signal);
  if (document)
    return documentOutput(url, document, (text) => partOf({ url, title: "", text }, offset));
  const { text: source, isHtml } = decode(page);
  const { title, text } = isHtml ? htmlToText(source, page.url) : { title: "", text: source };
  if (text.trim() === "") {
    const reason = isHtml ? " It may need JavaScript, which is not run." : "";
    throw new WebFailure(`${url} has no text.${reason} Try another source.`);
  }
  return partOf({ url, title, text, cut: page.cut }, offset);
}

function partOf(
  page: { url: string; title: string; text: string; cut?: boolean },
  offset: number,
): ToolResult {
  const { url, title, text } = page;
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
