/** What an attached file is, and whether a page that Slack sends is that file. */
import type { RemoteFile } from "../../ports/chat.ts";
import type { SlackFile } from "./payloads.ts";

const CANVAS_TYPE = "application/vnd.slack-docs";
const CANVAS_KINDS = ["quip", "canvas", "docs"];
const CANVAS_ROOT = "quip-canvas-content";
/** A canvas has no form or script. */
const SIGN_IN =
  /<(form|script)\b|<title>[^<]{0,100}(slack|sign.?in)|sign in to (slack|your workspace)/i;

export function remoteFile(file: SlackFile): RemoteFile {
  const { id = "", size = 0, mimetype, url_private: shown, url_private_download: saved } = file;
  const name = file.name || file.title || id;
  const kinds = [file.mode ?? "", file.filetype ?? ""];
  if (mimetype === CANVAS_TYPE || kinds.some((kind) => CANVAS_KINDS.includes(kind))) {
    return { name: `${name}.md`, size, mediaType: CANVAS_TYPE, source: shown ?? saved ?? id };
  }
  return { name, size, ...(mimetype && { mediaType: mimetype }), source: saved ?? shown ?? id };
}

export function isCanvas(file: RemoteFile): boolean {
  return file.mediaType === CANVAS_TYPE;
}

/** For an answer in HTML. A stored file has its stated size, but a canvas is drawn anew. */
export function isSignInPage(file: RemoteFile, page: Uint8Array): boolean {
  if (page.length === file.size) return false;
  if (file.size > 0 && !isCanvas(file)) return true;
  const html = new TextDecoder().decode(page);
  return !html.includes(CANVAS_ROOT) && SIGN_IN.test(html);
}

/** A canvas has a tag of its own for links, and marks a ticked item only by its class. */
export function canvasHtml(page: Uint8Array): string {
  return new TextDecoder()
    .decode(page)
    .replace(/<(\/?)lnk\b/g, "<$1a")
    .replace(/<li\b[^<>]*>/g, (tag) => (/class=["']checked/.test(tag) ? `${tag}[x] ` : tag));
}
