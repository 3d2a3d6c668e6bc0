import { readdir } from "node:fs/promises";
import { join, relative } from "node:path";
import { z } from "zod";
import { readDocument } from "../../media/documents.ts";
import { isImage } from "../../media/kinds.ts";
import { decodeFile } from "../../team/text/encoding.ts";
import type { Tool, ToolOutput, ToolResult } from "../../team/tool.ts";
import { isPointer } from "../../workspace/checkout/lfs-pointers.ts";
import { entryAt } from "../../workspace/files/disk.ts";
import { outline } from "../../workspace/files/outline.ts";
import { PathError, readRegular, resolveInside } from "../../workspace/files/paths.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";
import { defineTool } from "../shared/define-tool.ts";
import { documentOutput, imageOutput } from "../shared/media-output.ts";
import { asFailure, fromCwd, notFound } from "./failures.ts";
import { linesOf } from "./text.ts";

const MAX_LISTED = 300;
const MAX_LISTED_AS_DATA = 5000;
const MAX_READ_CHARACTERS = 80_000;

export const folderPath = z.string().optional().describe("A folder or a file.");
// Some models write numbers as strings.
const lineNumber = z.coerce.number().int().min(1).optional();

interface Part {
  path: string;
  from?: number;
  to?: number;
}

export function listFilesTool(workspace: ThreadWorkspace): Tool {
  return defineTool({
    name: "list_files",
    description: "Lists the files in the workspace, or under one folder of it.",
    schema: z.object({ path: folderPath }),
    readOnly: true,
    run: ({ path = "." }, { signal }) =>
      workspace.view(signal, () => listFiles(workspace, path)).catch(asFailure),
  });
}

export function readFileTool(workspace: ThreadWorkspace): Tool {
  return defineTool({
    name: "read_file",
    description:
      "Reads a whole file (text, PDF, Word, Excel or an image), or the lines `from` to `to` with their numbers.",
    schema: z.object({
      path: z.string().min(1),
      from: lineNumber,
      to: lineNumber,
    }),
    readOnly: true,
    run: (args, { signal }) =>
      workspace
        .view(signal, () => readExisting(workspace, args.path))
        .then((bytes) => showFile(bytes, args, signal))
        .catch(asFailure),
  });
}

/** An existing path, from the root, with the recorded files at or under it. */
export async function lookUp(
  workspace: ThreadWorkspace,
  path: string,
): Promise<{ top: string; files: string[] }> {
  // Models often write "/" for the top of the workspace.
  const place = await resolveInside(workspace, path === "/" ? "." : path);
  if (!(await entryAt(place))) throw await notFound(workspace, path);
  const top = relative(workspace.root, place);
  return { top, files: (await workspace.tree.tracked()).filter((file) => isAtOrUnder(file, top)) };
}

export function isAtOrUnder(file: string, top: string): boolean {
  return top === "" || `${file}/`.startsWith(`${top}/`);
}

export function isCwd({ root, cwd }: ThreadWorkspace, top: string): boolean {
  return top === relative(root, cwd);
}

async function listFiles(workspace: ThreadWorkspace, path: string): Promise<ToolResult> {
  const { top, files } = await lookUp(workspace, path);
  const found =
    files.length > 0 || isCwd(workspace, top) ? files : await listIgnored(workspace, top);
  const paths = found.map((file) => fromCwd(workspace, file));
  if (paths.length === 0) return { text: "There are no files here yet.", data: [] };
  const lines = outline(paths, MAX_LISTED);
  const rest =
    paths.length > MAX_LISTED
      ? [`[${paths.length} files. Give a folder as "path" to see more.]`]
      : [];
  return { text: [...lines, ...rest].join("\n"), data: paths.slice(0, MAX_LISTED_AS_DATA) };
}

/** An ignored folder that is asked for by name, one level deep, as it may be huge. */
async function listIgnored({ root }: ThreadWorkspace, top: string): Promise<string[]> {
  if (!(await entryAt(join(root, top)))?.isDirectory()) return [top];
  const entries = await readdir(join(root, top), { withFileTypes: true });
  return entries.map((entry) => join(top, entry.name) + (entry.isDirectory() ? "/" : "")).sort();
}

export async function readExisting(workspace: ThreadWorkspace, path: string): Promise<Buffer> {
  const bytes = await readRegular(await resolveInside(workspace, path), path);
  if (!bytes) throw await notFound(workspace, path);
  return bytes;
}

async function showFile(bytes: Buffer, part: Part, signal: AbortSignal): Promise<ToolOutput> {
  const { path } = part;
  if (isImage(bytes)) return imageOutput(path, bytes);
  const document = await readDocument(bytes, signal);
  if (document) return documentOutput(path, document, (text) => showText(text, part));
  const text = decodeFile(bytes)?.text;
  if (text === undefined) {
    return {
      text: `${path} is a binary file of ${bytes.length} bytes, so it cannot be shown as text.`,
    };
  }
  return showText(text, part);
}

function showText(text: string, args: Part): ToolResult {
  const { path, from = 1, to } = args;
  if (text === "") return { text: `${path} is empty.`, data: { text } };
  if (isPointer(text)) {
    const notice = `${path} is stored in Git LFS, and its content could not be fetched. This is only its pointer:`;
    return { text: `${notice}\n${text}`, data: { text } };
  }
  const lines = linesOf(text);
  const last = Math.min(to ?? lines.length, lines.length);
  if (from > last) {
    throw new PathError(
      `${path} has ${lines.length} lines. Keep "from" within them, and not after "to".`,
    );
  }
  if (args.from === undefined && to === undefined && text.length <= MAX_READ_CHARACTERS) {
    return { text, data: { text } };
  }
  return { text: excerpt(lines, from, last) };
}

function excerpt(lines: string[], from: number, last: number): string {
  const shown: string[] = [];
  let room = MAX_READ_CHARACTERS;
  for (const line of lines.slice(from - 1, last)) {
    if (line.length > room && shown.length > 0) break;
    const cut = `… [the line has ${line.length} characters: use a command to see the rest]`;
    const start = line.length > room ? line.slice(0, room).toWellFormed() + cut : line;
    const entry = `${from + shown.length}|${start}`;
    shown.push(entry);
    room -= entry.length + 1;
  }
  const end = from + shown.length - 1;
  const rest = end < lines.length ? ` Call read_file with "from": ${end + 1} for more.` : "";
  return `${shown.join("\n")}\n[Lines ${from} to ${end} of ${lines.length}.${rest}]`;
}
