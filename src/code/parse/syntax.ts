import type { Node } from "web-tree-sitter";
import { Pace } from "../../team/util/pace.ts";
import { languageOf, withTree } from "./grammars.ts";
import { pythonProblems } from "./python-syntax.ts";

export interface Problem {
  line: number;
  message: string;
}

const MAX_PROBLEMS = 3;
const MAX_QUOTED = 40;

/** The first few syntax errors, in order. A file in no known language has none. */
export async function syntaxProblems(
  path: string,
  text: string,
  signal: AbortSignal,
): Promise<Problem[]> {
  const language = languageOf(path);
  if (!language) return [];
  const pace = new Pace(signal);
  const problems = await withTree(language, text, pace, ({ rootNode }) => {
    if (rootNode.hasError) return parseErrors(rootNode);
    return language === "python" ? pythonProblems(rootNode, text.split("\n"), pace) : [];
  });
  return (problems ?? []).sort((a, b) => a.line - b.line).slice(0, MAX_PROBLEMS);
}

/** The innermost errors, as an outer one can span the whole file. */
function parseErrors(root: Node): Problem[] {
  const problems: Problem[] = [];
  const pending = [root];
  for (let node = pending.pop(); node && problems.length < MAX_PROBLEMS; node = pending.pop()) {
    const faulty = node.children.filter((child) => child.hasError || child.isMissing);
    for (const child of faulty.toReversed()) pending.push(child);
    if (faulty.length > 0) continue;
    const line = node.startPosition.row + 1;
    if (node.isMissing) problems.push({ line, message: `"${node.type}" is missing.` });
    else problems.push({ line, message: unparsed(node) });
  }
  return problems;
}

function unparsed(node: Node): string {
  const start = node.text.split("\n", 1)[0]?.trim().slice(0, MAX_QUOTED).toWellFormed();
  const isLong = node.endPosition.row > node.startPosition.row;
  const reach = isLong ? ` to line ${node.endPosition.row + 1}` : "";
  return `cannot parse from \`${start}\`${reach}. Check brackets, quotes and punctuation.`;
}
