import { unzipSync } from "fflate";
import { OTHER_FORMAT, type Reading, Unreadable } from "./protocol.ts";
import type { Parts } from "./xml.ts";

const MAX_UNPACKED_MEGABYTES = 100;
const NOT_TEXT = {
  "its pictures": /^\w+\/media\/./,
  "its charts": /^\w+\/charts\/./,
  "its diagrams": /^\w+\/diagrams\/./,
};

/** Undefined for a zip file that only holds documents. The libraries get just the parts that were counted. */
export async function readOffice(bytes: Uint8Array): Promise<Reading | undefined> {
  const names: string[] = [];
  unzipSync(bytes, {
    filter({ name }) {
      names.push(withSlashes(name));
      return false;
    },
  });
  const has = (pattern: RegExp): boolean => names.some((name) => pattern.test(name));
  const leftOut = Object.entries(NOT_TEXT).flatMap(([what, place]) => (has(place) ? what : []));
  if (has(/^word\/document\d*\.xml$/)) {
    const word = await (await import("./word.ts")).readWord(xmlParts(bytes));
    return { text: word.text, leftOut: [...leftOut, ...word.leftOut] };
  }
  if (has(/^xl\/workbook\.xml$/)) {
    return { text: await (await import("./excel.ts")).readExcel(xmlParts(bytes)), leftOut };
  }
  if (has(/^(\[Content_Types]\.xml|mimetype)$/)) throw new Unreadable(OTHER_FORMAT);
  return undefined;
}

function withSlashes(name: string): string {
  return name.replaceAll("\\", "/");
}

/** No part is unpacked beyond the size that it states. */
function xmlParts(bytes: Uint8Array): Parts {
  let total = 0;
  const parts = unzipSync(bytes, {
    filter({ name, size, originalSize }) {
      if (!/\.(xml|rels)$/.test(name)) return false;
      total += Math.max(size, originalSize);
      if (total <= MAX_UNPACKED_MEGABYTES * 2 ** 20) return true;
      throw new Unreadable(`it unpacks to more than ${MAX_UNPACKED_MEGABYTES} MB.`);
    },
  });
  return Object.fromEntries(Object.entries(parts).map(([name, xml]) => [withSlashes(name), xml]));
}
