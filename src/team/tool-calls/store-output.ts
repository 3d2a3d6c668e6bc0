import { imageDimensionsFromData } from "image-dimensions";
import type { StoredFile } from "../message.ts";
import { noticeOnce, type Runtime } from "../runtime/runtime.ts";
import type { ToolOutput, ToolResult } from "../tool.ts";
import { storeFile } from "../workbench.ts";

/** The result as the log keeps it, with its files in the blob store. */
export async function storeOutput(
  runtime: Runtime,
  { images = [], attach = [], notice, ...result }: ToolOutput,
): Promise<ToolResult> {
  if (notice) await noticeOnce(runtime, notice);
  const shown: StoredFile[] = [];
  for (const image of images) {
    const mediaType = `image/${imageDimensionsFromData(image.bytes)?.type}`;
    shown.push(await storeFile(runtime.blobs, { ...image, mediaType }));
  }
  const attached = await Promise.all(attach.map((file) => storeFile(runtime.blobs, file)));
  return { ...result, ...(shown[0] && { shown }), ...(attached[0] && { attached }) };
}
