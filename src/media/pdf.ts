import { getDocumentProxy } from "unpdf";
import { abridged, listOf } from "../team/text/text.ts";
import { type DocumentText, LOCKED, Unreadable } from "./protocol.ts";

type Page = Awaited<ReturnType<Awaited<ReturnType<typeof getDocumentProxy>>["getPage"]>>;

interface Piece {
  text: string;
  left: number;
  size: number;
  isGap: boolean;
}

const LISTED_PAGES = 10;
/** As a share of the type's size. Narrow, so that a cell's text ends before the next column. */
const LETTER_WIDTH = 0.4;
const WIDEST_LINE = 300;

export async function readPdf(bytes: Uint8Array): Promise<DocumentText> {
  const pdf = await getDocumentProxy(new Uint8Array(bytes)).catch((error: Error) => {
    throw error.name === "PasswordException" ? new Unreadable(LOCKED) : error;
  });
  const pages: string[] = [];
  const empty: string[] = [];
  for (let number = 1; number <= pdf.numPages; number++) {
    const page = await pdf.getPage(number);
    const text = [await printedOn(page), ...(await addedTo(page))].join("\n").trimEnd();
    if (!text) empty.push(String(number));
    pages.push(
      text ? `[Page ${number}]\n${text}` : `[Page ${number} has no text. It may be a scan.]`,
    );
    page.cleanup();
  }
  if (empty.length === pages.length) {
    throw new Unreadable("it has no text, and may be a scan. Send its pages as images.");
  }
  const which = `${empty.length > 1 ? "pages" : "page"} ${listOf(abridged(empty, LISTED_PAGES))}`;
  const missing = empty[0] && `there is no text on ${which}, which may be blank or scanned.`;
  return { text: pages.join("\n\n"), missing };
}

async function printedOn(page: Page): Promise<string> {
  const lines: Piece[][] = [[]];
  let margin = Infinity;
  for (const item of (await page.getTextContent()).items) {
    if (!("str" in item)) continue;
    const [a, b, , , left] = item.transform;
    const size = Math.hypot(a, b) || 1;
    const isGap = item.str === " " && item.width > size;
    if (item.str) lines.at(-1)?.push({ text: item.str, left, size, isGap });
    if (item.str.trim()) margin = Math.min(margin, left);
    if (item.hasEOL) lines.push([]);
  }
  return lines.map((line) => laidOut(line, margin)).join("\n");
}

/** A line with wide gaps keeps its columns, or a value after an empty cell would seem to be that cell's. */
function laidOut(pieces: Piece[], margin: number): string {
  let line = "";
  let startsCell = pieces.some(({ isGap }) => isGap);
  for (const { text, left, size, isGap } of pieces) {
    const column = Math.min(Math.round((left - margin) / (size * LETTER_WIDTH)), WIDEST_LINE);
    line = (startsCell ? line.padEnd(column) : line) + (isGap ? "  " : text);
    startsCell = isGap;
  }
  return line;
}

/** What was filled into a form, and comments. Neither is part of the page's text. */
async function addedTo(page: Page): Promise<string[]> {
  const annotations = await page.getAnnotations();
  return annotations.flatMap(({ subtype, fieldName, fieldValue, alternativeText, contentsObj }) => {
    if (fieldValue?.length) return `[Field ${alternativeText || fieldName}: ${fieldValue}]`;
    const isComment = contentsObj?.str && subtype !== "Popup" && subtype !== "Link";
    return isComment ? `[Comment: ${contentsObj.str}]` : [];
  });
}
