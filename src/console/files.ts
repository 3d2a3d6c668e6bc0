import { readFile } from "node:fs/promises";
import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import { documentKind } from "../media/kinds.ts";
import type { FileContent } from "../team/message.ts";
import { decodeFile } from "../team/text/encoding.ts";

/** The same folder from src/console and from dist/console. */
const PAGE_FOLDER = new URL("../../dist/web/", import.meta.url);

export const PAGE_FILES = [
  { path: "/", name: "index.html", type: "text/html; charset=utf-8" },
  { path: "/app.js", name: "app.js", type: "text/javascript; charset=utf-8" },
  { path: "/app.css", name: "app.css", type: "text/css; charset=utf-8" },
  { path: "/icon.svg", name: "icon.svg", type: "image/svg+xml" },
];

/** Recognised by their first bytes, since a name or a stated type is the sender's to choose. */
const PICTURES: [type: string, start: RegExp][] = [
  ["image/png", /^89504e470d0a1a0a/],
  ["image/jpeg", /^ffd8ff/],
  ["image/gif", /^474946383[79]61/],
  ["image/webp", /^52494646.{8}57454250/],
];

export async function sendPageFile(
  context: Context,
  { name, type }: (typeof PAGE_FILES)[number],
): Promise<Response> {
  const text = await readFile(new URL(name, PAGE_FOLDER), "utf8").catch(() => {
    const message = "The console's page has not been built. Run `npm run build`.";
    throw new HTTPException(503, { message });
  });
  return context.body(text, 200, { "content-type": type });
}

/** Always a download, and never of a type that a browser would run. */
export function sendUpload(context: Context, file: FileContent | undefined): Response {
  if (!file) throw new HTTPException(404, { message: "That file has been deleted." });
  if (context.req.query("as") === "text") {
    // A browser would read every file as UTF-8.
    const text = documentKind(file.bytes) ? undefined : decodeFile(file.bytes)?.text;
    return context.json({ text });
  }
  const start = Buffer.from(file.bytes.subarray(0, 12)).toString("hex");
  const [type] = PICTURES.find(([, mark]) => mark.test(start)) ?? ["application/octet-stream"];
  const name = encodeURIComponent(file.name.toWellFormed()).replace(
    /['()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16)}`,
  );
  return context.body(new Uint8Array(file.bytes), 200, {
    "content-type": type,
    "content-disposition": `attachment; filename*=UTF-8''${name}`,
  });
}
