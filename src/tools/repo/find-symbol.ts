import { z } from "zod";
import { callTree, GUESS_NOTE } from "../../code/graph/call-tree.ts";
import { findDefinitions, similarNames } from "../../code/graph/find-definitions.ts";
import type { Definition, RepoGraph } from "../../code/graph/index.ts";
import { isType } from "../../code/parse/facts.ts";
import { decodeFile } from "../../team/text/encoding.ts";
import { abridged, listOf, oneLine, plural } from "../../team/text/text.ts";
import type { Tool } from "../../team/tool.ts";
import { PathError } from "../../workspace/files/paths.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";
import { asFailure, fromCwd } from "../files/failures.ts";
import { lookUp } from "../files/read-tools.ts";
import { linesOf, numberLine } from "../files/text.ts";
import { defineTool } from "../shared/define-tool.ts";
import { type CurrentCode, currentCode } from "./current-code.ts";
import { offset, pageOf, rangeOf, summaryOf } from "./paging.ts";

interface Lookup {
  code: CurrentCode;
  /** Turns a path from the root into the one that models know. */
  show(path: string): string;
  signal: AbortSignal;
}

/** More definitions than this are listed to choose from, unless they are overloads of one. */
const MAX_EXPANDED = 3;
const MAX_RELATIVES = 10;
const MAX_REFERENCES = 3000;

const schema = z.object({
  name: z.string().trim().min(1).max(300).describe("Such as total or Cart.total."),
  show: z.enum(["definition", "references", "calls"]).optional(),
  path: z.string().optional().describe("A file or folder that defines it, or a file that uses it."),
  offset,
});

export function findSymbolTool(workspace: ThreadWorkspace, dataDir: string): Tool {
  async function find(args: z.output<typeof schema>, signal: AbortSignal): Promise<string> {
    const { path } = args;
    const scope = path ? await workspace.view(signal, () => lookUp(workspace, path)) : undefined;
    const code = await currentCode(workspace, dataDir, signal);
    const lookup = { code, show: (file: string) => fromCwd(workspace, file), signal };
    const found = definitionsOf(code.graph, args.name.replace(/\(\)$/, ""), scope?.top ?? "");
    const distinct = new Set(found.map((each) => `${each.path} ${each.symbol.qualifiedName}`));
    if (distinct.size > MAX_EXPANDED) {
      const head = `${found.length} definitions. Give a fuller "name", or "path", to pick one:`;
      const choices = found.map((each) => heading(each, lookup) + summaryOf(each.symbol.docstring));
      return pageOf([head, ...choices], args.offset);
    }
    const view = VIEWS[args.show ?? "definition"];
    const sections: string[][] = [];
    for (const each of found) sections.push([heading(each, lookup), ...(await view(each, lookup))]);
    const text = pageOf(sections.flat(), args.offset);
    const hasGuesses = view !== definition && /^ +.* \?$/m.test(text);
    return hasGuesses ? `${text}\n${GUESS_NOTE}` : text;
  }

  return defineTool({
    name: "find_symbol",
    description:
      "Shows a class's, function's or variable's definition (the default), its references, " +
      "or its tree of callers and callees.",
    schema,
    readOnly: true,
    run: (args, { signal }) => find(args, signal).then((text) => ({ text }), asFailure),
  });
}

function definitionsOf(graph: RepoGraph, name: string, top: string): Definition[] {
  const found = findDefinitions(graph, name, top);
  if (found.length > 0) return found;
  const near = similarNames(graph, name);
  const advice = near.length > 0 ? ` Did you mean ${listOf(near, "or")}?` : "";
  throw new PathError(
    `No symbol is called ${name}.${advice} For local variables, libraries and languages other ` +
      "than Python, JavaScript, TypeScript, Go, Rust and Java, use search_files.",
  );
}

function heading({ path, symbol }: Definition, { show }: Lookup): string {
  return `${symbol.kind} ${oneLine(symbol.qualifiedName, 200)}  ${show(path)}:${rangeOf(symbol)}`;
}

async function linesByPath(
  { graph, read }: CurrentCode,
  paths: string[],
): Promise<Map<string, string[]>> {
  const distinct = [...new Set(paths)];
  const contents = await read(distinct.map((path) => graph.blobs.get(path) ?? ""));
  const texts = contents.map((bytes) => decodeFile(bytes)?.text ?? "");
  return new Map(distinct.map((path, index) => [path, linesOf(texts[index] ?? "")]));
}

async function definition(found: Definition, { code, show, signal }: Lookup): Promise<string[]> {
  const { graph } = code;
  const { path, symbol } = found;
  const relatives = (label: string, others: Definition[]): string[] => {
    const names = others.map(
      (other) => `${other.symbol.name} (${show(other.path)}:${other.symbol.startLine})`,
    );
    return names.length > 0 ? [`${label}: ${listOf(abridged(names, MAX_RELATIVES))}`] : [];
  };
  const lines = (await linesByPath(code, [path])).get(path) ?? [];
  const source = lines.slice(symbol.startLine - 1, symbol.endLine);
  // Python's docstring is among the lines already.
  const hasComment = symbol.docstring !== "" && graph.files.get(path)?.language !== "python";
  return [
    ...(hasComment ? [oneLine(symbol.docstring, 600)] : []),
    ...relatives("Inherits from", graph.basesOf(found)),
    ...relatives("Inherited by", isType(symbol) ? await graph.subclassesOf(found, signal) : []),
    ...source.map((text, index) => numberLine(text, symbol.startLine + index)),
  ];
}

async function references(found: Definition, { code, show, signal }: Lookup): Promise<string[]> {
  const uses = await code.graph.referencesTo(found, signal);
  const byLine = [...new Map(uses.map((use) => [`${use.path}:${use.line}`, use])).values()];
  const listed = byLine
    .sort((a, b) => Number(b.isCertain) - Number(a.isCertain))
    .slice(0, MAX_REFERENCES);
  const sources = await linesByPath(
    code,
    listed.map(({ path }) => path),
  );
  const lines = listed.map(({ path, line, within, isCertain }) => {
    const text = oneLine(sources.get(path)?.[line - 1] ?? "", 160);
    const where = within ? ` in ${oneLine(within.symbol.qualifiedName, 120)}` : "";
    return `  ${show(path)}:${line}${where}: ${text}${isCertain ? "" : " ?"}`;
  });
  const cut = listed.length < byLine.length ? `, of which the first ${listed.length} follow` : "";
  return [`${plural(byLine.length, "reference")}${cut}`, ...lines];
}

const VIEWS = {
  definition,
  references,
  calls: (found: Definition, { code, show, signal }: Lookup): Promise<string[]> =>
    callTree(code.graph, found, show, signal),
};
