import { unzipSync } from "fflate";
import { type DocumentText, OTHER_FORMAT, Unreadable } from "./protocol.ts";

const MAX_UNPACKED_MEGABYTES = 100;

/** Undefined for a zip file that only holds documents. The libraries get just the parts that were counted. */
export async function readOffice(bytes: Uint8Array): Promise<DocumentText | undefined> {
  const names: string[] = [];
  unzipSync(bytes, {
    filter({ name }) {
      names.push(name);
      return false;
    },
  });
  const has = (pattern: RegExp): boolean => names.some((name) => pattern.test(name));
  if (has(/^word\/document\d*\.xml$/)) return (await import("./word.ts")).readWord(xmlParts(bytes));
  if (has(/^xl\/workbook\.xml$/)) return (await import("./excel.ts")).readExcel(xmlParts(bytes));
  if (has(/^(\[Content_Types]\.xml|mimetype)$/)) throw new Unreadable(OTHER_FORMAT);
  return undefined;
}

/** No part is unpacked beyond the size that it states. */
function xmlParts(bytes: Uint8Array): Record<string, Uint8Array> {
  let total = 0;
  return unzipSync(bytes, {
    filter({ name, size, originalSize }) {
      if (!/\.(xml|rels)$/.test(name)) return false;
      total += Math.max(size, originalSize);
      if (total <= MAX_UNPACKED_MEGABYTES * 2 ** 20) return true;
      throw new Unreadable(`it unpacks to more than ${MAX_UNPACKED_MEGABYTES} MB.`);
    },
  });
}
