import { createRequire } from "node:module";
import { posix } from "node:path";
import type { Language, Parser, Tree } from "web-tree-sitter";
import type { Pace } from "../../team/util/pace.ts";

export type LanguageName = "python" | "javascript" | "typescript" | "tsx" | "go" | "rust" | "java";

const EXTENSIONS = new Map<string, LanguageName>([
  [".py", "python"],
  [".pyi", "python"],
  [".js", "javascript"],
  [".jsx", "javascript"],
  [".mjs", "javascript"],
  [".cjs", "javascript"],
  [".ts", "typescript"],
  [".mts", "typescript"],
  [".cts", "typescript"],
  [".tsx", "tsx"],
  [".go", "go"],
  [".rs", "rust"],
  [".java", "java"],
]);

/** Beyond these a file is generated or minified, and is treated as text. */
const MAX_CHARACTERS = 2 ** 20;
const MAX_MEAN_LINE = 500;
/** A parse that takes more slices than this is stuck in error recovery, and is given up. */
const MAX_SLICES = 20_000;

let library: Promise<typeof import("web-tree-sitter")> | undefined;
const grammars = new Map<LanguageName, Promise<Language>>();
/** A parser that has been used keeps its memory, and is quicker than a new one. */
const idleParsers = new Map<LanguageName, Parser>();

export function languageOf(path: string): LanguageName | undefined {
  return EXTENSIONS.get(posix.extname(path).toLowerCase());
}

export function countLines(text: string): number {
  let count = text === "" || text.endsWith("\n") ? 0 : 1;
  for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

function isParseable(text: string): boolean {
  if (text.length > MAX_CHARACTERS || text.includes("\0")) return false;
  return text.length < 5000 || text.length / countLines(text) < MAX_MEAN_LINE;
}

async function createParser(name: LanguageName): Promise<Parser> {
  library ??= import("web-tree-sitter").then(async (loaded) => {
    await loaded.Parser.init();
    return loaded;
  });
  const { Language, Parser } = await library;
  const file = `@vscode/tree-sitter-wasm/wasm/tree-sitter-${name}.wasm`;
  const grammar = grammars.get(name) ?? Language.load(createRequire(import.meta.url).resolve(file));
  grammars.set(name, grammar);
  const language = await grammar;
  return new Parser().setLanguage(language);
}

/** Gives `use` the text's tree. Undefined for a text that is not worth parsing. */
export async function withTree<T>(
  language: LanguageName,
  text: string,
  pace: Pace,
  use: (tree: Tree) => T | Promise<T>,
): Promise<T | undefined> {
  if (!isParseable(text)) return undefined;
  const idle = idleParsers.get(language);
  idleParsers.delete(language);
  const parser = idle ?? (await createParser(language));
  let tree: Tree | null = null;
  try {
    for (let slice = 0; !tree && slice < MAX_SLICES; slice++) {
      if (pace.isDue) await pace.rest();
      // A parser that was interrupted goes on from where it stopped.
      tree = parser.parse(text, null, { progressCallback: () => pace.isDue });
    }
    return tree ? await use(tree) : undefined;
  } finally {
    // With no tree, the parser is still in the middle of this text.
    if (tree && !idleParsers.has(language)) idleParsers.set(language, parser);
    else parser.delete();
    tree?.delete();
  }
}
