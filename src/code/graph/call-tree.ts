import type { Definition, RepoGraph } from "./index.ts";

interface Branch {
  label: string;
  /** Undefined for a call from the top level of a file. */
  definition: Definition | undefined;
  isCertain: boolean;
}

export const GUESS_NOTE = "[? marks a match by name alone, where the object's type is unknown.]";

const DEPTH = 3;
/** How many nodes of a tree are opened. The nearest come first. */
const MAX_OPENED = 12;
const MAX_NESTED_BRANCHES = 8;

/** Who calls a definition and what it calls, each as an indented tree. */
export async function callTree(
  graph: RepoGraph,
  root: Definition,
  show: (path: string) => string,
  signal: AbortSignal,
): Promise<string[]> {
  const callers = await tree(root, async (definition) => {
    const branches = new Map<Definition | string, Branch>();
    for (const { path, line, within, isCertain } of await graph.callersOf(definition, signal)) {
      if (branches.get(within ?? path)?.isCertain) continue;
      const label = `${within?.symbol.qualifiedName ?? "(top level)"}  ${show(path)}:${line}`;
      branches.set(within ?? path, { label, definition: within, isCertain });
    }
    return [...branches.values()].sort((a, b) => Number(b.isCertain) - Number(a.isCertain));
  });
  const callees = await tree(root, async (caller) =>
    graph.calleesOf(caller).map(({ definition, isCertain }) => {
      const { path, symbol } = definition;
      const label = `${symbol.qualifiedName}  ${show(path)}:${symbol.startLine}`;
      return { label, definition, isCertain };
    }),
  );
  return ["Calls:", ...callees, "Called by:", ...callers];
}

async function tree(
  root: Definition,
  branchesOf: (definition: Definition) => Promise<Branch[]>,
): Promise<string[]> {
  const opened = new Map<Definition, Branch[]>();
  const queue = [{ definition: root, depth: 1 }];
  for (const { definition, depth } of queue) {
    if (opened.has(definition) || depth > DEPTH || opened.size === MAX_OPENED) continue;
    const branches = await branchesOf(definition);
    opened.set(definition, branches);
    for (const { definition: next, isCertain } of branches) {
      const isCall = next?.symbol.kind === "function" || next?.symbol.kind === "method";
      if (next && isCall && isCertain) queue.push({ definition: next, depth: depth + 1 });
    }
  }
  const lines: string[] = [];
  const draw = (definition: Definition | undefined, depth: number): void => {
    const branches = (definition && opened.get(definition)) ?? [];
    // Drawn once, which also ends recursion.
    if (definition) opened.delete(definition);
    const indent = "  ".repeat(depth);
    const shown = depth === 1 ? branches : branches.slice(0, MAX_NESTED_BRANCHES);
    for (const branch of shown) {
      lines.push(`${indent}${branch.label}${branch.isCertain ? "" : " ?"}`);
      if (depth < DEPTH) draw(branch.definition, depth + 1);
    }
    if (shown.length < branches.length)
      lines.push(`${indent}… ${branches.length - shown.length} more`);
  };
  draw(root, 1);
  return lines.length > 0 ? lines : ["  (nothing in this repository)"];
}
