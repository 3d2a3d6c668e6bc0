import type { CodeSymbol, FileFacts } from "../parse/facts.ts";
import type { RepoGraph } from "./repo-graph.ts";
import type { Definition } from "./resolver.ts";

/** The files and symbols that a change touches. */
export interface Touched {
  paths: string[];
  /** Added or changed. */
  definitions: Definition[];
  removed: CodeSymbol[];
}

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm;

/** A file's definitions that a test could name. */
export function nameableIn(graph: RepoGraph, path: string): Definition[] {
  const facts = graph.files.get(path);
  return graph.definitionsIn(path).filter(({ symbol }) => isNameable(facts, symbol));
}

/** The symbols that one file's diff touches. The diff has no context lines, and leads from `old`. */
export function touchedIn(
  graph: RepoGraph,
  path: string,
  old: FileFacts | undefined,
  diff: string,
): Omit<Touched, "paths"> {
  const facts = graph.files.get(path);
  const names = new Set<string>();
  const changed = new Set<CodeSymbol>();
  for (const [, oldStart, oldCount = "1", newStart, newCount = "1"] of diff.matchAll(HUNK)) {
    for (const symbol of symbolsOn(old, oldStart, oldCount)) names.add(symbol.qualifiedName);
    for (const symbol of symbolsOn(facts, newStart, newCount)) changed.add(symbol);
  }
  const all = nameableIn(graph, path);
  const kept = new Set(all.map(({ symbol }) => symbol.qualifiedName));
  const gone = old?.symbols.filter(({ qualifiedName }) => !kept.has(qualifiedName)) ?? [];
  return {
    definitions: all.filter(({ symbol }) => changed.has(symbol) || names.has(symbol.qualifiedName)),
    removed: gone.filter((symbol) => isNameable(old, symbol)),
  };
}

/** The innermost symbols of a hunk's lines. The gap beside a new method does not touch its class. */
function symbolsOn(facts: FileFacts | undefined, start = "0", count = "0"): CodeSymbol[] {
  if (!facts) return [];
  const from = Number(start);
  const indexes = new Set(facts.scopesByLine().subarray(from, from + Number(count)));
  const innermost = [...indexes].flatMap((index) => facts.symbols[index] ?? []);
  const symbols = innermost.map((symbol) => outsideFunctions(facts, symbol));
  const parents = new Set(symbols.map(({ parent }) => facts.symbols[parent]));
  return symbols.filter((symbol) => !parents.has(symbol) || symbol.startLine >= from);
}

/** No test can name what is nested in a function, so the function stands for it. */
function outsideFunctions(facts: FileFacts, symbol: CodeSymbol): CodeSymbol {
  let outermost = symbol;
  for (let at = facts.symbols[symbol.parent]; at; at = facts.symbols[at.parent]) {
    if (at.kind === "function" || at.kind === "method") outermost = at;
  }
  return outermost;
}

function isNameable(facts: FileFacts | undefined, symbol: CodeSymbol): boolean {
  return (
    facts !== undefined && symbol.kind !== "impl" && outsideFunctions(facts, symbol) === symbol
  );
}
