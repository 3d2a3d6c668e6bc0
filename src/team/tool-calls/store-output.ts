import type { StoredFile } from "../message.ts";
import { noticeOnce, type Runtime } from "../runtime/runtime.ts";
import { fileName } from "../text/file-name.ts";
import { paragraphs } from "../text/text.ts";
import type { ToolOutput, ToolResult } from "../tool.ts";
import { storeFile } from "../workbench.ts";

/** The result as the log keeps it, with its files in the blob store. */
export async function storeOutput(
  runtime: Runtime,
  { images = [], attach = [], notice, ...result }: ToolOutput,
): Promise<ToolResult> {
  if (notice) await noticeOnce(runtime, notice);
  const shown: StoredFile[] = [];
  for (const { name, bytes } of images) {
    const fitted = await runtime.toolbox.fitImage?.(bytes, runtime.signal);
    if (!fitted) throw new Error("This toolbox cannot show images.");
    if ("unread" in fitted) {
      const why = `The team cannot see ${fileName(name)}: ${fitted.unread}`;
      result.text = paragraphs(result.text, `[${why}]`);
      await noticeOnce(runtime, why);
    } else {
      shown.push(await storeFile(runtime.blobs, { name, ...fitted }));
    }
  }
  const attached = await Promise.all(attach.map((file) => storeFile(runtime.blobs, file)));
  return { ...result, ...(shown[0] && { shown }), ...(attached[0] && { attached }) };
}
