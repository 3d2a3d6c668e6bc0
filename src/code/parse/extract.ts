import type { Node } from "web-tree-sitter";
import type { Pace } from "../../team/util/pace.ts";
import { Collector, clipDocstring, type Rules } from "./collector.ts";
import type { PackedFacts } from "./facts.ts";
import { go } from "./go.ts";
import { countLines, type LanguageName, withTree } from "./grammars.ts";
import { java } from "./java.ts";
import { javascript } from "./javascript.ts";
import { NameUses } from "./name-uses.ts";
import { python } from "./python.ts";
import { rust } from "./rust.ts";

const RULES: Record<LanguageName, Rules> = {
  python,
  javascript,
  typescript: javascript,
  tsx: javascript,
  go,
  rust,
  java,
};

/** `descendantsOfType` cannot be interrupted, so a long file is walked in parts. */
const ROWS_PER_WALK = 500;

/** A binary, huge or minified file gets empty facts. */
export async function extractFacts(
  language: LanguageName,
  source: string,
  pace: Pace,
): Promise<PackedFacts> {
  const rules = RULES[language];
  const types = [...rules.identifiers, ...Object.keys(rules.handlers)];
  const file = new Collector(source);
  const uses = new NameUses(source, language === "go");

  function visit(node: Node, row: number): void {
    const handler = rules.handlers[node.type];
    if (!handler) {
      uses.add(node.startIndex, row + 1, file.defining.has(node.startIndex));
    } else if (node.isNamed) {
      file.moveTo(node.startIndex);
      handler(node, file);
    }
  }

  const docstring = await withTree(language, source, pace, async ({ rootNode }) => {
    for (let from = 0; from <= rootNode.endPosition.row; from += ROWS_PER_WALK) {
      if (pace.isDue) await pace.rest();
      const end = { row: from + ROWS_PER_WALK, column: 0 };
      for (const node of rootNode.descendantsOfType(types, { row: from, column: 0 }, end)) {
        if (pace.isDue) await pace.rest();
        const { row } = node.startPosition;
        if (row >= from && row < end.row) visit(node, row);
      }
    }
    return clipDocstring(rules.docstring?.(rootNode, file) ?? "");
  });
  const { symbols, imports, packageName } = file;
  const about = {
    language,
    lineCount: countLines(source),
    docstring: docstring ?? "",
    packageName,
  };
  return { ...about, symbols, imports, ...uses.pack() };
}
