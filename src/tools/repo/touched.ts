import {
  type CodeSymbol,
  type Definition,
  type FileFacts,
  factsOf,
} from "../../code/graph/index.ts";
import { languageOf } from "../../code/parse/grammars.ts";
import { decodeText } from "../../team/text/encoding.ts";
import { staysOutOfPatch } from "../../workspace/files/reserved-names.ts";
import type { CurrentCode } from "./current-code.ts";

/** What the team's changes so far touch. */
export interface Touched {
  paths: string[];
  /** The paths that the workspace began with. */
  original: Set<string>;
  /** Added or changed. */
  definitions: Definition[];
  removed: CodeSymbol[];
}

const MAX_FILES = 100;
const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm;

export async function touchedBy(code: CurrentCode, signal: AbortSignal): Promise<Touched> {
  const { graph, now } = code;
  const { git } = now.history;
  const entries = await git.entries(now.start.checkpoint);
  const original = new Map(entries.map(({ path, id }) => [path, id]));
  const all = await git.changedPaths(now.start.checkpoint, now.checkpoint);
  const paths = all.filter((path) => !staysOutOfPatch(path));
  const touched: Touched = {
    paths,
    original: new Set(original.keys()),
    definitions: [],
    removed: [],
  };
  const irregular = entries.filter(({ mode }) => !mode.startsWith("100")).map(({ path }) => path);
  const sources = paths.filter((path) => languageOf(path) && !irregular.includes(path));
  for (const path of sources.slice(0, MAX_FILES)) {
    const facts = graph.files.get(path);
    const definitions = graph.definitionsIn(path).filter(({ symbol }) => isNameable(facts, symbol));
    const [before, after] = [original.get(path), graph.blobs.get(path)];
    if (!before) {
      touched.definitions.push(...definitions);
      continue;
    }
    const [bytes = Buffer.of()] = await code.read([before]);
    const old = await factsOf(path, decodeText(bytes).text, signal);
    const flags = ["--unified=0", "--no-ext-diff", "--no-textconv"];
    const diff = after ? await git.text(["diff", ...flags, before, after], { signal }) : "";
    const names = new Set<string>();
    const changed = new Set<CodeSymbol>();
    for (const [, oldStart, oldCount = "1", newStart, newCount = "1"] of diff.matchAll(HUNK)) {
      for (const symbol of symbolsOn(old, oldStart, oldCount)) names.add(symbol.qualifiedName);
      for (const symbol of symbolsOn(facts, newStart, newCount)) changed.add(symbol);
    }
    touched.definitions.push(
      ...definitions.filter(({ symbol }) => changed.has(symbol) || names.has(symbol.qualifiedName)),
    );
    const kept = new Set(definitions.map(({ symbol }) => symbol.qualifiedName));
    const gone = old?.symbols.filter(({ qualifiedName }) => !kept.has(qualifiedName)) ?? [];
    touched.removed.push(...gone.filter((symbol) => isNameable(old, symbol)));
  }
  return touched;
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
