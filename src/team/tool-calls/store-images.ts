import { imageDimensionsFromData } from "image-dimensions";
import type { StoredFile } from "../message.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { ToolOutput, ToolResult } from "../tool.ts";
import { storeFile } from "../workbench.ts";

/** The result as the log keeps it, with its images in the blob store. */
export async function storeImages(
  runtime: Runtime,
  { images = [], ...result }: ToolOutput,
): Promise<ToolResult> {
  const shown: StoredFile[] = [];
  for (const image of images) {
    const mediaType = `image/${imageDimensionsFromData(image.bytes)?.type}`;
    shown.push(await storeFile(runtime.blobs, { ...image, mediaType }));
  }
  return shown.length > 0 ? { ...result, shown } : result;
}
