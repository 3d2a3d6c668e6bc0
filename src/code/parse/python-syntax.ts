import type { Node } from "web-tree-sitter";
import type { Pace } from "../../team/util/pace.ts";

const CLAUSES = ["elif_clause", "else_clause", "except_clause", "finally_clause"];
const CHECKED = ["block", "decorated_definition", "try_statement", "return_statement", ...CLAUSES];

type Report = (node: Node, message: string) => void;

/** What Python refuses though its tree-sitter grammar does not: bad indentation above all. */
export async function pythonProblems(
  root: Node,
  lines: string[],
  pace: Pace,
): Promise<{ line: number; message: string }[]> {
  const problems = new Map<number, string>();
  const report: Report = (node, message) => problems.set(node.startPosition.row + 1, message);
  const indentOf = (node: Node): string | undefined => leadingIndent(node, lines);
  const align = (nodes: Node[], indent: string | undefined): void => {
    const stray = nodes.find((node) => (indentOf(node) ?? indent) !== indent);
    if (stray) report(stray, "the indentation does not match the lines of its block.");
  };
  align(statementsOf(root), "");
  for (const node of root.descendantsOfType(CHECKED)) {
    if (pace.isDue) await pace.rest();
    if (node.type === "block") {
      const statements = statementsOf(node);
      const [first] = statements;
      if (first) align(statements, indentOf(first));
      else report(node.parent ?? node, "an indented block must follow.");
    } else if (node.type === "decorated_definition") {
      align(statementsOf(node), indentOf(node));
    } else if (node.type === "try_statement") {
      const isHandled = node.namedChildren.some(({ type }) => /^(except|finally)/.test(type));
      if (!isHandled) report(node, '"try" needs an "except" or a "finally".');
    } else if (node.type === "return_statement") {
      if (!isInFunction(node)) report(node, '"return" is outside a function.');
    } else if (node.parent) {
      align([node], indentOf(node.parent));
    }
  }
  return [...problems].map(([line, message]) => ({ line, message }));
}

function statementsOf(block: Node): Node[] {
  return block.namedChildren.filter(({ isExtra }) => !isExtra);
}

/** Undefined when the node does not begin a line. */
function leadingIndent({ startPosition }: Node, lines: string[]): string | undefined {
  const { row, column } = startPosition;
  const before = lines[row]?.slice(0, column) ?? "";
  const isContinued = /^[^#]*\\\r?$/.test(lines[row - 1] ?? "");
  return /\S/.test(before) || isContinued ? undefined : before.replace(/[\f\uFEFF]/g, "");
}

function isInFunction(node: Node): boolean {
  let above = node.parent;
  while (above && !/^(function|class)_definition$/.test(above.type)) above = above.parent;
  return above?.type === "function_definition";
}
