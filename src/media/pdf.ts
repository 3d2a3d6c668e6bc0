import { getDocumentProxy } from "unpdf";
import { abridged, listOf } from "../team/text/text.ts";
import { bufferOf } from "./kinds.ts";
import { LOCKED, type Reading, Unreadable } from "./protocol.ts";

type Page = Awaited<ReturnType<Awaited<ReturnType<typeof getDocumentProxy>>["getPage"]>>;

interface Piece {
  text: string;
  /** Along the direction of its writing, since a page may be turned on its side. */
  left: number;
  angle: number;
  size: number;
  isGap: boolean;
}

const LISTED_PAGES = 10;
/** As a share of the type's size. Narrow, so that a cell's text ends before the next column. */
const LETTER_WIDTH = 0.4;
const WIDEST_LINE = 300;
/** A scanner's stamp or a page number is shorter. */
const LEAST_TEXT = 80;
/** A picture's own entry is never compressed, so it is found without decoding the picture. */
const PICTURE = /\/Subtype\s*\/Image\b/;

export async function readPdf(bytes: Uint8Array): Promise<Reading> {
  const leftOut = new Set<string>();
  // The library comes without the tables that such fonts need, and would skip their text.
  class BinaryDataFactory {
    async fetch({ kind }: { kind: string }): Promise<never> {
      if (kind === "cMapUrl") leftOut.add("what is set in Chinese, Japanese or Korean fonts");
      throw new Error("There is no such data.");
    }
  }
  const options = { BinaryDataFactory, useWorkerFetch: false };
  const pdf = await getDocumentProxy(new Uint8Array(bytes), options).catch((error: Error) => {
    throw error.name === "PasswordException" ? new Unreadable(LOCKED) : error;
  });
  const hasPictures = PICTURE.test(bufferOf(bytes).toString("latin1"));
  const pages: string[] = [];
  const doubtful: string[] = [];
  let hasText = false;
  for (let number = 1; number <= pdf.numPages; number++) {
    const page = await pdf.getPage(number);
    const text = [await printedOn(page), ...(await addedTo(page))].join("\n").trimEnd();
    hasText ||= text !== "";
    if (text.length < (hasPictures ? LEAST_TEXT : 1)) doubtful.push(String(number));
    pages.push(
      text ? `[Page ${number}]\n${text}` : `[Page ${number} has no text. It may be a scan.]`,
    );
    page.cleanup();
  }
  if (!hasText) {
    throw new Unreadable("it has no text, and may be a scan. Send its pages as images.");
  }
  if (hasPictures) leftOut.add("its pictures");
  const which = `${doubtful[1] ? "pages" : "page"} ${listOf(abridged(doubtful, LISTED_PAGES))}`;
  if (doubtful[0]) leftOut.add(`whatever is scanned on ${which}, with little or no text`);
  return { text: pages.join("\n\n"), leftOut: [...leftOut] };
}

async function printedOn(page: Page): Promise<string> {
  const lines: Piece[][] = [[]];
  const margins = new Map<number, number>();
  for (const item of (await page.getTextContent()).items) {
    if (!("str" in item)) continue;
    const [a, b, , , x, y] = item.transform;
    const size = Math.hypot(a, b) || 1;
    const [left, angle] = [(x * a + y * b) / size, Math.round(Math.atan2(b, a) * 10)];
    const isGap = item.str === " " && item.width > size;
    if (item.str) lines.at(-1)?.push({ text: item.str, left, angle, size, isGap });
    if (item.str.trim()) margins.set(angle, Math.min(margins.get(angle) ?? left, left));
    if (item.hasEOL) lines.push([]);
  }
  const hasGaps = lines.map((line) => line.some(({ isGap }) => isGap));
  // A row with a single value has no gap, but the row above it has.
  return lines
    .map((line, at) => laidOut(line, margins, hasGaps[at] || hasGaps[at - 1] === true))
    .join("\n");
}

/** A line with wide gaps keeps its columns, or a value after an empty cell would seem to be that cell's. */
function laidOut(pieces: Piece[], margins: Map<number, number>, isRow: boolean): string {
  let line = "";
  let startsCell = isRow;
  for (const { text, left, angle, size, isGap } of pieces) {
    const margin = margins.get(angle) ?? left;
    const column = Math.min(Math.round((left - margin) / (size * LETTER_WIDTH)), WIDEST_LINE);
    line = (startsCell ? line.padEnd(column) : line) + (isGap ? "  " : text);
    startsCell = isGap;
  }
  return line;
}

/** What was filled into a form, comments, and where links lead. None is part of the page's text. */
async function addedTo(page: Page): Promise<string[]> {
  const annotations = await page.getAnnotations();
  const lines = annotations.flatMap((annotation) => {
    const { subtype, url, fieldName, fieldValue, alternativeText, contentsObj } = annotation;
    if (url) return `[Link: ${url}]`;
    if (fieldValue?.length) return `[Field ${alternativeText || fieldName}: ${fieldValue}]`;
    const isComment = contentsObj?.str && subtype !== "Popup" && subtype !== "Link";
    return isComment ? `[Comment: ${contentsObj.str}]` : [];
  });
  return [...new Set(lines)];
}
