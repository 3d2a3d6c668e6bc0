import { strFromU8, zipSync } from "fflate";
import { DomUtils, parseDocument } from "htmlparser2";
import mammoth from "mammoth";
import { paragraphs } from "../team/text/text.ts";
import { htmlToText } from "./html.ts";
import { bufferOf } from "./kinds.ts";
import { type DocumentText, Unreadable } from "./protocol.ts";

const STYLES = ["comment-reference => sup", "strike => s"];
const PICTURE = "not shown";

export async function readWord(parts: Record<string, Uint8Array>): Promise<DocumentText> {
  const { value } = await mammoth.convertToHtml(
    { buffer: bufferOf(zipSync(parts, { level: 0 })) },
    {
      styleMap: STYLES,
      convertImage: mammoth.images.imgElement(async () => ({ src: "", alt: PICTURE })),
    },
  );
  // Words that are struck out must not read as if they held.
  const html = value.replace(/<\/?s>/g, "~~");
  const { text } = htmlToText(html, new URL("about:blank"), { isDocument: true });
  if (text.replaceAll(`[image: ${PICTURE}]`, "").trim() === "") {
    throw new Unreadable("it has no text. If it holds pictures, send them as images.");
  }
  return { text: paragraphs(...margins(parts, "header"), text, ...margins(parts, "footer")) };
}

/** Mammoth leaves out headers and footers. */
function margins(parts: Record<string, Uint8Array>, kind: "header" | "footer"): string[] {
  const lines = Object.entries(parts)
    .filter(([name]) => name.startsWith(`word/${kind}`))
    .map(([, xml]) => parseDocument(strFromU8(xml), { xmlMode: true }))
    .flatMap((part) => DomUtils.getElementsByTagName("w:p", part))
    .map((line) => DomUtils.textContent(DomUtils.getElementsByTagName("w:t", line)).trim());
  return [...new Set(lines)].filter(Boolean).map((line) => `[Page ${kind}: ${line}]`);
}
