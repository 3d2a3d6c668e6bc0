import { join, posix } from "node:path";
import { z } from "zod";
import { type FileFacts, factsOf, type RepoGraph } from "../../code/graph/index.ts";
import { addTo } from "../../code/graph/modules.ts";
import { decodeFile } from "../../team/text/encoding.ts";
import { oneLine, plural } from "../../team/text/text.ts";
import type { Tool } from "../../team/tool.ts";
import { Pace } from "../../team/util/pace.ts";
import { entryAt } from "../../workspace/files/disk.ts";
import { readRegular } from "../../workspace/files/paths.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";
import { asFailure, fromCwd } from "../files/failures.ts";
import { lookUp } from "../files/read-tools.ts";
import { linesOf, numberLine } from "../files/text.ts";
import { defineTool } from "../shared/define-tool.ts";
import { currentCode } from "./current-code.ts";
import { offset, pageOf, rangeOf, summaryOf } from "./paging.ts";

/** A folder with no more files than this is shown whole, and a larger one a level at a time. */
const MAX_FILES_IN_FULL = 40;
const MAX_NAMES = 12;

export function outlineTool(workspace: ThreadWorkspace, dataDir: string): Tool {
  async function outline(path: string, signal: AbortSignal): Promise<string[]> {
    const { top, files, bytes } = await workspace.view(signal, async () => {
      const found = await lookUp(workspace, path);
      const place = join(workspace.root, found.top);
      const isFolder = (await entryAt(place))?.isDirectory();
      return { ...found, bytes: isFolder ? undefined : await readRegular(place, path) };
    });
    if (!bytes) {
      const { graph } = await currentCode(workspace, dataDir, signal);
      return folderMap(graph, top, files, (file) => fromCwd(workspace, file), signal);
    }
    const text = decodeFile(bytes)?.text;
    if (text === undefined) return [`${path} is a binary file.`];
    const facts = await factsOf(top, text, signal);
    return facts?.symbols.length ? codeOutline(path, facts) : textOutline(path, linesOf(text));
  }

  return defineTool({
    name: "outline",
    description:
      "For a file: its classes, functions and variables, with signatures and lines. " +
      "For a folder: a map of its files, what each defines and what it imports.",
    schema: z.object({ path: z.string().optional(), offset }),
    readOnly: true,
    run: ({ path = ".", offset: start }, { signal }) =>
      outline(path, signal)
        .then((lines) => ({ text: pageOf(lines, start) }))
        .catch(asFailure),
  });
}

function codeOutline(path: string, facts: FileFacts): string[] {
  const lines = [`${path} (${plural(facts.lineCount, "line")})${summaryOf(facts.docstring)}`];
  const modules = new Set(facts.imports.map(({ module }) => module).filter(Boolean));
  if (modules.size > 0) lines.push(`Imports: ${oneLine([...modules].join(", "), 600)}`);
  const depths: number[] = [];
  for (const symbol of facts.symbols) {
    const depth = (depths[symbol.parent] ?? -1) + 1;
    depths.push(depth);
    const signature = oneLine(symbol.signature, symbol.kind === "variable" ? 80 : 200);
    const indent = "  ".repeat(Math.min(depth, 8));
    lines.push(`${indent}${rangeOf(symbol)} ${signature}${summaryOf(symbol.docstring)}`);
  }
  return lines;
}

/** With no symbols to go by, the headings or else the lines at the margin give a file's shape. */
function textOutline(path: string, lines: string[]): string[] {
  const isProse = /\.(md|mdx|markdown)$/i.test(path);
  const pattern = isProse ? /^#{1,6} / : /^[\p{L}["]/u;
  const kept = lines.flatMap((line, row) =>
    pattern.test(line) ? [numberLine(line, row + 1)] : [],
  );
  const what = isProse ? "headings" : "lines that are not indented";
  return [`${path} (${plural(lines.length, "line")}) has no symbols. Its ${what}:`, ...kept];
}

async function folderMap(
  graph: RepoGraph,
  top: string,
  files: string[],
  show: (path: string) => string,
  signal: AbortSignal,
): Promise<string[]> {
  if (files.length === 0) return ["There are no files here. list_files shows ignored ones."];
  const prefix = top ? `${top}/` : "";
  const entryOf = (path: string): string => {
    if (!path.startsWith(prefix)) return `${posix.dirname(path)}/`;
    const slash = path.indexOf("/", prefix.length);
    return slash === -1 || files.length <= MAX_FILES_IN_FULL ? path : path.slice(0, slash + 1);
  };
  const entries = new Map<string, string[]>();
  for (const path of files) addTo(entries, entryOf(path), path);
  const pace = new Pace(signal);
  const lines: string[] = [];
  for (const [entry, paths] of entries) {
    const imported = new Map<string, string[]>();
    for (const path of paths) {
      if (pace.isDue) await pace.rest();
      for (const other of graph.importsOf(path)) addTo(imported, entryOf(other), path);
    }
    imported.delete(entry);
    const mostFirst = [...imported].sort(([, a], [, b]) => b.length - a.length);
    const facts = graph.files.get(entry);
    const size = entry.endsWith("/") ? ` (${plural(paths.length, "file")})` : "";
    lines.push(show(entry) + size + summaryOf(facts?.docstring ?? ""));
    lines.push(...listed("defines", facts ? topLevelNames(facts) : []));
    const imports = mostFirst.map(([other]) => show(other) || "./");
    lines.push(...listed("imports", imports));
  }
  return lines;
}

function topLevelNames({ symbols }: FileFacts): string[] {
  return symbols
    .filter(({ parent, kind }) => parent === -1 && kind !== "impl")
    .sort((a, b) => Number(a.kind === "variable") - Number(b.kind === "variable"))
    .map(
      ({ qualifiedName, bases }) => qualifiedName + (bases.length ? `(${bases.join(", ")})` : ""),
    );
}

function listed(label: string, names: string[]): string[] {
  if (names.length === 0) return [];
  const more = names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : "";
  return [`  ${label} ${oneLine(names.slice(0, MAX_NAMES).join(", "), 600)}${more}`];
}
