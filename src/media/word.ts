import { strFromU8, strToU8, zipSync } from "fflate";
import mammoth from "mammoth";
import { paragraphs } from "../team/text/text.ts";
import { htmlToText } from "./html.ts";
import { bufferOf } from "./kinds.ts";
import { type Reading, Unreadable } from "./protocol.ts";
import { elements, type Parts, wordsIn } from "./xml.ts";

const STYLES = ["comment-reference => sup", "strike => s"];
const PICTURE = "not shown";

/** Mammoth drops these with the words inside: a field's value, and text in another direction. */
const WRAPPER = /<\/?w:(fldSimple|dir|bdo)\b[^<>]*>/g;
const EQUATION = /<m:(oMathPara|oMath)\b[^<>]*(?<!\/)>.*?<\/m:\1>/gs;
const NO_EQUATION = "[equation: not shown]";
/** One that holds a link is a footnote's mark. */
const SUPERSCRIPT = /<sup>(?!<a )/g;

export async function readWord(parts: Parts): Promise<Reading> {
  for (const [name, xml] of Object.entries(parts)) {
    if (!/^word\/(document|footnotes|endnotes|comments)\d*\.xml$/.test(name)) continue;
    const plain = strFromU8(xml).replace(WRAPPER, "");
    parts[name] = strToU8(plain.replace(EQUATION, `<w:r><w:t>${NO_EQUATION}</w:t></w:r>`));
  }
  const { value } = await mammoth.convertToHtml(
    { buffer: bufferOf(zipSync(parts, { level: 0 })) },
    {
      styleMap: STYLES,
      convertImage: mammoth.images.imgElement(async () => ({ src: "", alt: PICTURE })),
    },
  );
  // Words that are struck out must not read as if they held, nor 10³ as 103.
  const html = value.replace(/<\/?s>/g, "~~").replace(SUPERSCRIPT, "$&^");
  const { text } = htmlToText(html, new URL("about:blank"), { isDocument: true });
  if (text.replaceAll(`[image: ${PICTURE}]`, "").trim() === "") {
    throw new Unreadable("it has no text. If it holds pictures, send them as images.");
  }
  return {
    text: paragraphs(...margins(parts, "header"), text, ...margins(parts, "footer")),
    leftOut: text.includes(NO_EQUATION) ? ["its equations"] : [],
  };
}

/** Mammoth leaves out headers and footers. */
function margins(parts: Parts, kind: "header" | "footer"): string[] {
  const lines = Object.entries(parts)
    .filter(([name]) => name.startsWith(`word/${kind}`))
    .flatMap(([, xml]) => elements(xml, "p").map(wordsIn));
  return [...new Set(lines)].filter(Boolean).map((line) => `[Page ${kind}: ${line}]`);
}
