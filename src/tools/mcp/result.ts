import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import type { FileContent, Json } from "../../team/message.ts";
import type { ToolOutput } from "../../team/tool.ts";

const KEPT_START = 12_000;
const KEPT_END = 3000;
const MAX_LENGTH = KEPT_START + KEPT_END;

export function toolResult({ content, structuredContent, isError }: CallToolResult): ToolOutput {
  const parts = content.map(textOf).filter((part) => part.trim() !== "");
  const structured = structuredContent === undefined ? "" : JSON.stringify(structuredContent);
  // Servers are meant to repeat structured content as text, but some give only a summary there.
  if (structured !== "" && !parts.some((part) => isSameJson(part, structured))) {
    parts.push(structured);
  }
  const silence = isError
    ? "The tool failed and gave no reason. Check the arguments, or try another way."
    : "The tool succeeded and returned nothing.";
  const result: ToolOutput = { text: bounded(parts.join("\n\n")) || silence };
  if (structured !== "" && structured.length <= MAX_LENGTH) result.data = structuredContent as Json;
  if (isError) result.failed = true;
  const images = content.flatMap((block) => imageOf(block) ?? []);
  if (images.length > 0) result.images = images;
  return result;
}

function imageOf(block: ContentBlock): FileContent | undefined {
  if (block.type === "image") return { name: "image", bytes: Buffer.from(block.data, "base64") };
  if (block.type !== "resource" || !("blob" in block.resource)) return undefined;
  const { uri, mimeType, blob } = block.resource;
  return mimeType?.startsWith("image/")
    ? { name: uri, bytes: Buffer.from(blob, "base64") }
    : undefined;
}

function textOf(block: ContentBlock): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "image":
    case "audio":
      return `[${block.type}: ${binary(block.mimeType, block.data)}]`;
    case "resource_link":
      return `[link: ${block.name} <${block.uri}>] ${block.description ?? ""}`.trimEnd();
    case "resource": {
      const { resource } = block;
      if ("text" in resource) return `[resource: ${resource.uri}]\n${resource.text}`;
      return `[resource: ${resource.uri}, ${binary(resource.mimeType, resource.blob)}]`;
    }
  }
}

function binary(mimeType: string | undefined, base64: string): string {
  const what = `${mimeType ?? "binary"}, ${Buffer.byteLength(base64, "base64")} bytes`;
  return mimeType?.startsWith("image/") ? what : `${what}, not shown`;
}

function isSameJson(text: string, json: string): boolean {
  try {
    return JSON.stringify(JSON.parse(text)) === json;
  } catch {
    return false;
  }
}

function bounded(text: string): string {
  if (text.length <= MAX_LENGTH) return text;
  const note =
    `[${text.length - MAX_LENGTH} characters are left out here. To see them, read with a ` +
    "narrower query, a filter or a smaller page. Do not repeat a call that changes something.]";
  return `${text.slice(0, KEPT_START)}\n${note}\n${text.slice(-KEPT_END)}`.toWellFormed();
}
