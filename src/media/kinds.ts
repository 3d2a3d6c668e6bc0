import { imageDimensionsFromData } from "image-dimensions";

export type DocumentKind = "pdf" | "zipped" | "compound";

/** Parts that mark a zip file as Word's, Excel's, PowerPoint's or OpenDocument's. */
const OFFICE_PARTS = ["word/document", "xl/workbook", "ppt/slides/"]
  // Older .NET libraries write Windows paths.
  .flatMap((path) => [path, path.replaceAll("/", "\\")])
  .concat("vnd.oasis.opendocument");
const COMPOUND_FILE = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";

export function bufferOf({ buffer, byteOffset, length }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, length);
}

/** By the content, since a name or a stated type is often wrong. It parses nothing. */
export function documentKind(bytes: Uint8Array): DocumentKind | undefined {
  const buffer = bufferOf(bytes);
  const start = buffer.toString("latin1", 0, 32);
  if (/^(\xef\xbb\xbf)?\s*%PDF-\d/.test(start)) return "pdf";
  if (start.startsWith(COMPOUND_FILE)) return "compound";
  const isOffice =
    start.startsWith("PK\x03\x04") && OFFICE_PARTS.some((part) => buffer.includes(part));
  return isOffice ? "zipped" : undefined;
}

export function isImage(bytes: Uint8Array): boolean {
  const isTiff = ["49492a00", "4d4d002a"].includes(bufferOf(bytes).toString("hex", 0, 4));
  return isTiff || imageDimensionsFromData(bytes) !== undefined;
}
