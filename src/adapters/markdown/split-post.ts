import type { Post } from "../../ports/chat.ts";
import type { FileContent } from "../../team/message.ts";
import { splitMarkdown } from "./split.ts";

interface PostLimits {
  /** The most that one part's text may measure. */
  length: number;
  measure?: (part: string) => number;
  /** Text that needs more parts than this becomes a short head and a file. */
  maxParts: number;
  filesPerPart: number;
  /** Whether this last part of the text can be one message with the first files. */
  canCarryFiles(text: string): boolean;
  /** Rewrites the text before it is cut. The file keeps the text as it was written. */
  render?: (text: string) => string;
}

const HEAD_LENGTH = 800;
const FULL_TEXT_FILE = "full-text.md";
const FULL_TEXT_NOTE = `\n\n… The whole text is in \`${FULL_TEXT_FILE}\`.`;

/** Cuts a post into parts that each take one write: its text, whose end carries the first files. */
export function splitPost(post: Post, limits: PostLimits): Post[] {
  const { key, text, notify, buttons, files = [], ...shared } = post;
  const rendered = limits.render?.(text) ?? text;
  let texts = splitMarkdown(rendered, limits.length, limits.measure, limits.maxParts + 1);
  let attached = files;
  if (texts.length > limits.maxParts) {
    texts = [headOf(rendered, limits)];
    attached = [asFile(text), ...files];
  }
  const needsCarrier = buttons?.length || (notify?.length && attached.length === 0);
  if (texts.length === 0 && needsCarrier) texts = [""];

  const contents: Pick<Post, "text" | "files">[] = texts.map((part) => ({ text: part }));
  for (let start = 0; start < attached.length; start += limits.filesPerPart) {
    contents.push({ text: "", files: attached.slice(start, start + limits.filesPerPart) });
  }
  const parts: Post[] = contents.map((content, index) => ({
    ...shared,
    ...content,
    key: `${key}#${index}`,
    ...(index === 0 && notify ? { notify } : {}),
    ...(index === texts.length - 1 && buttons ? { buttons } : {}),
  }));
  const [lastText, firstFiles] = [parts[texts.length - 1], parts[texts.length]];
  if (!lastText || !firstFiles || !limits.canCarryFiles(lastText.text)) return parts;
  // Each half keeps its key, so that delivery knows a text that was posted without its files.
  const both = { ...lastText, key: firstFiles.key, textKey: lastText.key, files: firstFiles.files };
  return parts.toSpliced(texts.length - 1, 2, both);
}

function headOf(text: string, limits: PostLimits): string {
  const measure = limits.measure ?? ((part: string): number => part.length);
  const length = Math.min(HEAD_LENGTH, limits.length);
  const [head = ""] = splitMarkdown(text, length, (part) => measure(part + FULL_TEXT_NOTE), 1);
  return head + FULL_TEXT_NOTE;
}

function asFile(text: string): FileContent {
  return {
    name: FULL_TEXT_FILE,
    bytes: new TextEncoder().encode(text),
    mediaType: "text/markdown",
  };
}
