import {
  type Alias,
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  type Node,
  type Pair,
  Parser,
  parseDocument,
  type Scalar,
  visit,
  type YAMLError,
  type YAMLMap,
} from "yaml";
import { ConfigError } from "./config-error.ts";
import type { Path } from "./field.ts";
import { Findings } from "./findings.ts";
import { readTextFile } from "./text-file.ts";

const MAX_NESTING = 32;
const MAX_ALIASES = 200;
/** How much a file's aliases may repeat, in characters. Each key or value counts for some too. */
const MAX_REPEATED = 1_000_000;
const NODE_SIZE = 50;

export interface YamlFile {
  data: unknown;
  /** `file:line` of the value at this path, or of the nearest thing around it. */
  place(path: Path): string;
}

type Report = (offset: number | undefined, message: string) => void;

/** A limit on a file's keys, values and signs, which is checked before the slow work of parsing. */
interface TokenLimit {
  most: number;
  advice: string;
}

const DEFAULT_LIMIT: TokenLimit = {
  most: 30_000,
  advice: "Make it shorter. To admit many people, name a group or a role in place of their ids.",
};

export function readYamlFile(file: string, limit?: TokenLimit): YamlFile {
  return readYaml(readTextFile(file), file, limit);
}

/** `file` is what the faults call it. */
export function readYaml(written: string, file: string, limit = DEFAULT_LIMIT): YamlFile {
  // Text pasted from a web page has non-breaking spaces, which YAML and shells take for letters.
  const text = written.replaceAll("\u00a0", " ");
  checkShape(file, text, limit);
  const lineCounter = new LineCounter();
  const document = parseDocument(text, {
    lineCounter,
    merge: true,
    stringKeys: true,
    // The library's own check takes quadratic time, and its pretty errors quote lines with secrets.
    uniqueKeys: false,
    prettyErrors: false,
  });
  const placeOf = (offset = 0): string => `${file}:${lineCounter.linePos(offset).line}`;
  const findings = new Findings();
  const report: Report = (offset, message) => findings.addFault(placeOf(offset), message);

  // Syntax errors after the first are mostly its echoes.
  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const line = text.split("\n")[lineCounter.linePos(error.pos[0]).line - 1] ?? "";
    report(error.pos[0], explain(error, line));
  } else {
    inspect(document, report);
  }
  findings.throwFaults();
  return { data: toData(file, document), place: (path) => placeOf(offsetOf(document, path)) };
}

function checkShape(file: string, text: string, limit: TokenLimit): void {
  const parser = new Parser();
  let tokens = 0;
  for (const token of new Lexer().lex(text)) {
    // The lexer's own marks are control characters.
    if (/^\s*[^\s\p{Cc}]/u.test(token) && ++tokens > limit.most) {
      const most = limit.most.toLocaleString("en");
      throw new ConfigError(
        `${file} has more than ${most} keys, values and signs. ${limit.advice}`,
      );
    }
    Array.from(parser.next(token));
    if (parser.stack.length > MAX_NESTING) {
      const line = text.slice(0, parser.offset).split("\n").length;
      throw new ConfigError(
        `${file}:${line}: This is nested more than ${MAX_NESTING} levels deep.`,
      );
    }
  }
}

function explain(error: YAMLError, line: string): string {
  if (error.code === "MULTIPLE_DOCS") return "A second document starts here. Keep one to a file.";
  if (error.code === "TAB_AS_INDENT") return "This line is indented with a tab. Use spaces.";
  if (line.startsWith("```")) return "This line is a Markdown code fence. Remove both fences.";
  // What follows a colon in the library's message is text from the file.
  const problem = `This is not valid YAML: ${error.message.split(": ")[0]}.`;
  if (
    /[[,:-] ?[@#]\w/.test(line) &&
    /^\s*-|\b(users|groups|roles|channels|servers|admins|human):/.test(line)
  ) {
    return `${problem} Write an id in place of a name such as @ana or #general: docs/access.md says where to find it.`;
  }
  if (/^[^{[]*[{[].*\$\{/.test(line)) {
    return `${problem} Inside { } or [ ], put a variable in quotes: "\${NAME}".`;
  }
  return `${problem} Check the indentation, and quote a value that has a colon or starts with a sign.`;
}

function inspect(document: Document, report: Report): void {
  const anchors = new Map<string, Node>();
  const sizes = new Map<Alias, number>();
  let aliases = 0;
  let repeated = 0;
  visit(document, {
    Node(_key, node) {
      if (isScalar(node)) keepAsWritten(node);
      if (isMap(node)) reportRepeatedKeys(node, report);
      if (isMap(node)) keepChannelNames(node);
      if (!isAlias(node)) {
        if (node.anchor) anchors.set(node.anchor, node);
        return;
      }
      aliases += 1;
      if (aliases === MAX_ALIASES + 1) {
        report(node.range?.[0], `A file may have at most ${MAX_ALIASES} aliases.`);
      }
      const target = anchors.get(node.source);
      if (!target) {
        report(
          node.range?.[0],
          "This alias has no anchor above it. Quote text that starts with *.",
        );
      }
      const size = target ? sizeOf(target, sizes) : 0;
      if (target) targets.set(node, target);
      sizes.set(node, size);
      repeated += size;
      if (repeated <= MAX_REPEATED) return;
      report(node.range?.[0], "The aliases cannot be expanded: they repeat more than 1 MB.");
      return visit.BREAK;
    },
  });
}

/** With its aliases expanded. One that has no size yet lies inside its own anchor, and never ends. */
function sizeOf(root: Node, sizes: Map<Alias, number>): number {
  let size = 0;
  visit(root, {
    Node(_key, node) {
      if (isAlias(node)) size += sizes.get(node) ?? Number.POSITIVE_INFINITY;
      else size += NODE_SIZE + (isScalar(node) ? String(node.value).length : 0);
    },
  });
  return size;
}

/** As numbers, branch `1.10` and a Discord id would lose digits. */
function keepAsWritten(scalar: Scalar): void {
  const isConverted = typeof scalar.value === "number" || typeof scalar.value === "boolean";
  if (isConverted && String(scalar.value) !== scalar.source) scalar.value = scalar.source;
}

/** To YAML `channels: #general` is an empty list and a comment, and an empty list admits everyone. */
function keepChannelNames(map: YAMLMap): void {
  for (const { key, value } of map.items) {
    const isChannels = isScalar(key) && String(key.value).toLowerCase() === "channels";
    if (isChannels && isScalar(value) && value.value === null && /^\S/.test(value.comment ?? "")) {
      value.value = `#${value.comment}`;
    }
  }
}

function reportRepeatedKeys(map: YAMLMap, report: Report): void {
  const seen = new Set<unknown>();
  for (const { key } of map.items) {
    if (!isScalar(key)) continue;
    if (seen.has(key.value)) report(key.range?.[0], `${key.value} is set twice. Keep one.`);
    seen.add(key.value);
  }
}

function toData(file: string, document: Document): unknown {
  try {
    return document.toJS({ maxAliasCount: MAX_ALIASES + 1 });
  } catch (error) {
    throw new ConfigError(`${file}: Its aliases cannot be expanded. ${(error as Error).message}.`);
  }
}

/** The library searches the whole document each time that it is asked. */
const targets = new WeakMap<Alias, Node>();
const indexes = new WeakMap<YAMLMap, Map<unknown, Pair>>();

/** Indexed, because every key of a long mapping may be a fault that asks for its line. */
function pairsOf(map: YAMLMap): Map<unknown, Pair> {
  const index =
    indexes.get(map) ??
    new Map(map.items.map((pair) => [isScalar(pair.key) && pair.key.value, pair]));
  indexes.set(map, index);
  return index;
}

function offsetOf(document: Document, path: Path): number | undefined {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0];
  for (const step of path) {
    if (isAlias(node)) node = targets.get(node);
    let marker: unknown;
    if (isMap(node)) {
      const pair = pairsOf(node).get(step);
      marker = pair?.key;
      node = pair?.value;
    } else if (isSeq(node)) {
      marker = node.items[Number(step)];
      node = marker;
    }
    if (!isNode(marker)) break;
    offset = marker.range?.[0];
  }
  return offset;
}
