import { extname } from "node:path";
import type { FileContent } from "../../team/message.ts";

/** The types that a platform or a model treats in a way of their own. */
const MEDIA_TYPES = new Map([
  [".png", "image/png"],
  [".jpg", "image/jpeg"],
  [".jpeg", "image/jpeg"],
  [".gif", "image/gif"],
  [".webp", "image/webp"],
  [".svg", "image/svg+xml"],
  [".pdf", "application/pdf"],
  [".zip", "application/zip"],
  [".json", "application/json"],
  [".md", "text/markdown"],
  [".csv", "text/csv"],
  [".txt", "text/plain"],
  [".patch", "text/x-diff"],
]);

export function fileContent(name: string, bytes: Uint8Array): FileContent {
  const mediaType = MEDIA_TYPES.get(extname(name).toLowerCase());
  return mediaType ? { name, bytes, mediaType } : { name, bytes };
}
