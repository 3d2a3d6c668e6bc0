import { join } from "node:path";
import { z } from "zod";
import { type CodeSymbol, factsOf } from "../../code/graph/index.ts";
import { addTo } from "../../code/graph/modules.ts";
import { decodeFile } from "../../team/text/encoding.ts";
import type { Tool, ToolResult } from "../../team/tool.ts";
import { entryAt } from "../../workspace/files/disk.ts";
import { readRegular, resolveInside } from "../../workspace/files/paths.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";
import { asFailure, fromCwd } from "../files/failures.ts";
import { folderPath } from "../files/read-tools.ts";
import { linesOf, numberLine } from "../files/text.ts";
import { defineTool } from "../shared/define-tool.ts";
import { grep, type Match } from "./grep.ts";
import { nextPageHint, offset, pastTheEnd, rangeOf } from "./paging.ts";

const MAX_MATCHES = 50;
/** With more matches than this, the lines around them would crowd out the rest. */
const MAX_MATCHES_WITH_CONTEXT = 20;
const CONTEXT_LINES = 2;
const WHOLE_SYMBOL_LINES = 12;
const MAX_CHARACTERS = 12_000;
const MAX_FILE_BYTES = 2 ** 20;

export function searchFilesTool(workspace: ThreadWorkspace): Tool {
  return defineTool({
    name: "search_files",
    description: "Finds a Perl-style regular expression, and shows the code around the matches.",
    schema: z.object({
      pattern: z.string().min(1).max(2000),
      path: folderPath,
      offset,
    }),
    readOnly: true,
    run: ({ pattern, path = ".", offset: start = 0 }, { signal }) =>
      workspace
        .view(signal, async (now): Promise<ToolResult> => {
          const { matches, note } = await grep(workspace, now, { pattern, path }, signal);
          if (matches.length === 0) return { text: `Nothing matches.${note}` };
          if (start >= matches.length) throw pastTheEnd(start, matches.length);
          return { text: (await present(workspace, matches, start, signal)) + note };
        })
        .catch(asFailure),
  });
}

async function present(
  workspace: ThreadWorkspace,
  matches: Match[],
  start: number,
  signal: AbortSignal,
): Promise<string> {
  const hasContext = matches.length <= MAX_MATCHES_WITH_CONTEXT;
  const blocks: string[] = [];
  let end = start;
  let room = MAX_CHARACTERS;
  for (const [path, inFile] of byPath(matches.slice(start, start + MAX_MATCHES))) {
    if (room < 0) break;
    for (const { text, count } of await blocksOf(workspace, path, inFile, hasContext, signal)) {
      if (room < 0) break;
      blocks.push(text);
      room -= text.length;
      end += count;
    }
  }
  if (end === matches.length) return blocks.join("\n\n");
  const busiest = [...byPath(matches)]
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, 5)
    .map(([path, { length }]) => `${fromCwd(workspace, path)} (${length})`);
  const rest = `Matches ${start + 1} to ${end} of ${matches.length}, most in ${busiest.join(", ")}.`;
  return `${blocks.join("\n\n")}\n[${rest} Narrow "pattern" or "path", or: ${nextPageHint(end)}]`;
}

function byPath(matches: Match[]): Map<string, Match[]> {
  const groups = new Map<string, Match[]>();
  for (const match of matches) addTo(groups, match.path, match);
  return groups;
}

/** One block for each run of matches in the same symbol. */
async function blocksOf(
  workspace: ThreadWorkspace,
  path: string,
  matches: Match[],
  hasContext: boolean,
  signal: AbortSignal,
): Promise<{ text: string; count: number }[]> {
  const source = await smallText(workspace, path);
  const lines = linesOf(source);
  const facts = await factsOf(path, source, signal);
  const scopes = facts?.scopesByLine();
  const runs: { symbol: CodeSymbol | undefined; matches: Match[] }[] = [];
  for (const match of matches) {
    const inner = facts?.symbols[scopes?.[match.line] ?? -1];
    const isOneLine = inner?.kind === "variable" && inner.startLine === inner.endLine;
    const symbol = isOneLine ? facts?.symbols[inner.parent] : inner;
    const last = runs.at(-1);
    if (last && last.symbol === symbol) last.matches.push(match);
    else runs.push({ symbol, matches: [match] });
  }
  return runs.map(({ symbol, matches: run }) => {
    const rows = new Map<number, string>();
    for (const { line } of hasContext ? run : []) {
      const [from, to] = rangeAround(line, symbol);
      for (const [index, text] of lines.slice(from - 1, to).entries()) {
        rows.set(from + index, numberLine(text, from + index));
      }
    }
    for (const { line, text } of run) rows.set(line, numberLine(text, line, true));
    const where = symbol ? `, in ${symbol.qualifiedName} (${rangeOf(symbol)})` : "";
    const body = [...rows].sort(([a], [b]) => a - b).map(([, text]) => text);
    return { text: [fromCwd(workspace, path) + where, ...body].join("\n"), count: run.length };
  });
}

function rangeAround(line: number, symbol: CodeSymbol | undefined): [number, number] {
  const { startLine = 1, endLine = Number.POSITIVE_INFINITY } = symbol ?? {};
  if (endLine - startLine < WHOLE_SYMBOL_LINES) return [startLine, endLine];
  return [Math.max(startLine, line - CONTEXT_LINES), Math.min(endLine, line + CONTEXT_LINES)];
}

/** Empty for a file that is too large to show more of than its matches. */
async function smallText(workspace: ThreadWorkspace, path: string): Promise<string> {
  const place = await resolveInside(workspace, join(workspace.root, path)).catch(() => undefined);
  const entry = place ? await entryAt(place) : undefined;
  if (!place || !entry?.isFile() || entry.size > MAX_FILE_BYTES) return "";
  const bytes = await readRegular(place, path);
  return (bytes && decodeFile(bytes)?.text) ?? "";
}
