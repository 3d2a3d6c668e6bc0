import { imageDimensionsFromData } from "image-dimensions";
import { type Document, unreadNotice } from "../../media/documents.ts";
import { fileName } from "../../team/text/file-name.ts";
import { failure, type ToolOutput, type ToolResult } from "../../team/tool.ts";

export function imageOutput(name: string, bytes: Uint8Array): ToolOutput {
  const size = imageDimensionsFromData(bytes);
  const text = `${name} is an image${size ? ` of ${size.width} by ${size.height} pixels` : ""}.`;
  return { text, images: [{ name, bytes }] };
}

/** What could not be read is told to the thread too. */
export function documentOutput(
  name: string,
  document: Document,
  show: (text: string) => ToolResult,
): ToolOutput {
  const result =
    "unread" in document
      ? failure(`${name} cannot be read: ${document.unread}`)
      : show(document.text);
  return { ...result, notice: unreadNotice(fileName(name), document) };
}
