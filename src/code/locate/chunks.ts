import type { CodeSymbol } from "../graph/index.ts";

/** A method, a function, or a stretch of the lines between them. */
export interface Chunk {
  /** The innermost class around it, if it is no function. Undefined at the top level. */
  symbol: CodeSymbol | undefined;
  /** From 1, both included. */
  startLine: number;
  endLine: number;
  text: string;
}

const MAX_FUNCTION_LINES = 150;
const MAX_LOOSE_LINES = 40;

function isFunction(symbol: CodeSymbol | undefined): boolean {
  return symbol?.kind === "function" || symbol?.kind === "method";
}

/** Cuts a file so that each line that is not blank is in one chunk. Plain text has no symbols. */
export function chunksOf(text: string, symbols: CodeSymbol[]): Chunk[] {
  const lines = text.split(/\r?\n/);
  const owners = new Array<CodeSymbol | undefined>(lines.length).fill(undefined);
  for (const symbol of symbols) {
    // A closure stays in its function, and a variable with its neighbours.
    if (symbol.kind === "variable" || isFunction(owners[symbol.startLine - 1])) continue;
    owners.fill(symbol, symbol.startLine - 1, symbol.endLine);
  }
  const chunks: Chunk[] = [];
  for (let start = 0; start < lines.length; start++) {
    if (!lines[start]?.trim()) continue;
    const symbol = owners[start];
    const most = isFunction(symbol) ? MAX_FUNCTION_LINES : MAX_LOOSE_LINES;
    const limit = Math.min(lines.length, start + most);
    let last = start;
    for (let at = start + 1; at < limit && owners[at] === symbol; at++) {
      if (lines[at]?.trim()) last = at;
    }
    const body = lines.slice(start, last + 1).join("\n");
    chunks.push({ symbol, startLine: start + 1, endLine: last + 1, text: body });
    start = last;
  }
  return chunks;
}

/** A method's body seldom repeats the names of its class and its file. */
export function withHeading(path: string, { symbol, text }: Chunk): string {
  return `${path} ${symbol?.qualifiedName ?? ""}\n${text}`;
}
