import { imageDimensionsFromData } from "image-dimensions";
import { IMAGE_TYPES } from "../team/images.ts";
import { convert } from "./convert.ts";
import { MAX_IMAGE_BYTES, MAX_IMAGE_SIDE } from "./protocol.ts";

/** The image in a size and format that every provider takes, or why there is none. One that fits is not touched. */
export async function fitImage(
  bytes: Uint8Array,
  signal?: AbortSignal,
): Promise<{ bytes: Uint8Array; mediaType: string } | { unread: string }> {
  const { type, width = 0, height = 0 } = imageDimensionsFromData(bytes) ?? {};
  const mediaType = `image/${type}`;
  const isSmall = bytes.length <= MAX_IMAGE_BYTES && Math.max(width, height) <= MAX_IMAGE_SIDE;
  if (isSmall && IMAGE_TYPES.includes(mediaType)) return { bytes, mediaType };
  const answer = await convert("image", bytes, signal);
  if ("unread" in answer) return answer;
  const { result } = answer;
  return { bytes: result, mediaType: `image/${imageDimensionsFromData(result)?.type}` };
}
