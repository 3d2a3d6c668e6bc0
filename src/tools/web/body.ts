import type { IncomingMessage } from "node:http";
import { pipeline, type Readable, type Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { documentKind, isImage } from "../../media/kinds.ts";
import { WebFailure } from "./failure.ts";

export const MAX_MEGABYTES = 5;
/** The start of a document or an image is of no use, so these get the room that an attachment has. */
export const MAX_MEDIA_MEGABYTES = 25;
const MEGABYTE = 1024 * 1024;

const DECOMPRESSORS = new Map<string, () => Transform>([
  ["gzip", createUnzip],
  ["x-gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

export interface Body {
  bytes: Buffer;
  /** The body went on beyond the limit. */
  cut: boolean;
}

/** The limit counts decompressed bytes, since a small download can unpack to gigabytes. */
export async function readBody(response: IncomingMessage): Promise<Body> {
  const chunks: Buffer[] = [];
  let size = 0;
  let limit = MAX_MEGABYTES * MEGABYTE;
  for await (const chunk of decompressed(response)) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > limit && isMedia(Buffer.concat(chunks))) limit = MAX_MEDIA_MEGABYTES * MEGABYTE;
    if (size > limit) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, limit)), cut: size > limit };
}

export function isMedia(bytes: Uint8Array): boolean {
  return isImage(bytes) || documentKind(bytes) !== undefined;
}

function decompressed(response: IncomingMessage): Readable {
  const encoding = response.headers["content-encoding"]?.trim().toLowerCase() || "identity";
  if (encoding === "identity") return response;
  const create = DECOMPRESSORS.get(encoding);
  if (!create) {
    throw new WebFailure(
      `The page is compressed as "${encoding}", which cannot be read. Try another source.`,
    );
  }
  // Errors reach the reader of the last stream, so the callback has nothing to do.
  return pipeline(response, create(), () => {});
}
