import type { Tree } from "web-tree-sitter";
import type { Pace } from "../../team/pace.ts";
import {
  Collector,
  clipDocstring,
  type Rules,
  type Shortcuts,
  type Skeleton,
} from "./collector.ts";
import type { PackedFacts } from "./facts.ts";
import { go } from "./go.ts";
import { countLines, isParseable, type LanguageName, withTree } from "./grammars.ts";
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

/** A walk of the tree cannot be interrupted, so a long file is walked in parts. */
const ROWS_PER_WALK = 1500;
const STEPS_PER_CHECK = 256;

interface Job {
  tree: Tree;
  handlers: Rules["handlers"];
  file: Collector;
  uses: NameUses;
  pace: Pace;
}

/** A binary, huge or minified file has facts too, but empty ones. */
export async function extractFacts(
  language: LanguageName,
  source: string,
  pace: Pace,
): Promise<PackedFacts> {
  const rules = RULES[language];
  const { identifiers, handlers } = rules;
  const isWhole = Array.isArray(identifiers) || !isParseable(source);
  const { text, cuts } = isWhole ? { text: source, cuts: [] } : identifiers.skeleton(source);
  const file = new Collector(text);
  const uses = new NameUses(source, language === "go");
  const lineCount = countLines(source);
  const docstring = await withTree(language, text, pace, async (tree) => {
    const job = { tree, handlers, file, uses, pace };
    if (Array.isArray(identifiers)) await walk(job, identifiers);
    else await skim(job, identifiers, source, cuts);
    return clipDocstring(rules.docstring?.(tree.rootNode, file) ?? "");
  });
  const { symbols, imports, packageName } = file;
  const about = { language, lineCount, docstring: docstring ?? "", packageName };
  return { ...about, symbols, imports, ...uses.pack() };
}

async function walk(
  { tree, handlers, file, uses, pace }: Job,
  identifiers: string[],
): Promise<void> {
  const types = [...identifiers, ...Object.keys(handlers)];
  const lastRow = tree.rootNode.endPosition.row;
  for (let from = 0; from <= lastRow; from += ROWS_PER_WALK) {
    if (pace.isDue) await pace.rest();
    const end = { row: from + ROWS_PER_WALK, column: 0 };
    for (const node of tree.rootNode.descendantsOfType(types, { row: from, column: 0 }, end)) {
      const { row } = node.startPosition;
      if (row < from || row >= end.row) continue;
      const handler = handlers[node.type];
      if (!handler) {
        uses.add(node.startIndex, row + 1, file.defining.has(node.startIndex));
      } else if (node.isNamed) {
        file.moveTo(node.startIndex);
        handler(node, file);
      }
    }
  }
}

/** Gives the same facts as `walk`, without making an object of every name's node. */
async function skim(
  { tree, handlers, file, uses, pace }: Job,
  shortcuts: Shortcuts,
  source: string,
  cuts: Skeleton["cuts"],
): Promise<void> {
  let steps = 0;
  for (const node of shortcuts.statements(tree.rootNode, Object.keys(handlers), file.source)) {
    if (++steps % STEPS_PER_CHECK === 0 && pace.isDue) await pace.rest();
    file.moveTo(node.startIndex);
    handlers[node.type]?.(node, file);
  }
  const inSource = (at: number): number =>
    at + (cuts.findLast(({ from }) => from <= at)?.shift ?? 0);
  const defining = new Set([...file.defining].map(inSource));
  let line = 1;
  let lineEnd = source.indexOf("\n");
  for (const offset of shortcuts.nameOffsets(source)) {
    if (++steps % STEPS_PER_CHECK === 0 && pace.isDue) await pace.rest();
    for (; lineEnd !== -1 && lineEnd < offset; lineEnd = source.indexOf("\n", lineEnd + 1)) line++;
    uses.add(offset, line, defining.has(offset));
  }
}
