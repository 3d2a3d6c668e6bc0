import type { Node } from "web-tree-sitter";
import type { Skeleton } from "./collector.ts";
import { countLines } from "./grammars.ts";

const [LINE_FEED, QUOTE, HASH, APOSTROPHE, NINE, BACKSLASH] = [0x0a, 0x22, 0x23, 0x27, 0x39, 0x5c];
const ASCII = Array.from({ length: 128 }, (_unused, code) => String.fromCharCode(code));
const WORD_CODES = Uint8Array.from(ASCII, (character) => Number(/\w/.test(character)));
const DEPTH_STEPS = Int8Array.from(
  ASCII,
  (character) => Number("([{".includes(character)) - Number(")]}".includes(character)),
);
const INDENT = /[ \t\f\r]*/y;
const ESCAPE = /\\(\r?\n)?/y;
const FUNCTION = /(async\s+)?def\s/y;
const DOCSTRING = /[rRuU]?["']/y;
const COMMENT = /#.*/y;
const STRING_PREFIX = /^[rbuft]{0,2}$/i;
const STRING_ENDS = new Map([
  ['"', /(?:[^"\\\n]+|\\\r?[\s\S])*"?/y],
  ["'", /(?:[^'\\\n]+|\\\r?[\s\S])*'?/y],
  ['"""', /(?:[^"\\]+|\\[\s\S]|"(?!""))*(?:""")?/y],
  ["'''", /(?:[^'\\]+|\\[\s\S]|'(?!''))*(?:''')?/y],
]);
const FIELD = /\{\{|\{([^{}!:]*)/g;
const KEYWORDS = new Set(
  `False None True and as assert async await break class continue def del elif else except finally
   for from global if import in is lambda nonlocal not or pass raise return try while with yield`.split(
    /\s+/,
  ),
);
const MAX_KEYWORD = "continue".length;
/** Without one of these in its text, a function holds no definition and no import. */
const WORTH_ENTERING = /\b(?:def|class|import)\b|\bself\.[^\s.(]+ *(?:=[^=]|:)/;

/** Where the names outside strings and comments start. Those in an f-string's fields count. */
export function nameOffsets(source: string, base = 0, offsets: number[] = []): number[] {
  for (let at = 0; at < source.length; ) {
    const start = at;
    const first = source.charCodeAt(at);
    if (first === HASH) {
      at = endOf(COMMENT, source, at);
      continue;
    }
    while (at < source.length && isInWord(source.charCodeAt(at))) at++;
    const next = at < source.length ? source.charCodeAt(at) : 0;
    const isQuoted = next === QUOTE || next === APOSTROPHE;
    if (isQuoted && STRING_PREFIX.test(source.slice(start, at))) {
      const hasFields = at > start && /[ft]/i.test(source.slice(start, at));
      at = endOfString(source, at);
      for (const field of hasFields ? source.slice(start, at).matchAll(FIELD) : []) {
        if (field[1]) nameOffsets(field[1], base + start + field.index + 1, offsets);
      }
    } else if (at === start) {
      at++;
    } else if (
      first > NINE &&
      !(at - start <= MAX_KEYWORD && KEYWORDS.has(source.slice(start, at)))
    ) {
      offsets.push(base + start);
    }
  }
  return offsets;
}

function isInWord(code: number): boolean {
  return code >= 128 || WORD_CODES[code] === 1;
}

function endOf(pattern: RegExp | undefined, source: string, from: number): number {
  if (!pattern) return from;
  pattern.lastIndex = from;
  return pattern.test(source) ? pattern.lastIndex : from;
}

function endOfString(source: string, opening: number): number {
  const quote = source.charAt(opening);
  const isTriple = source[opening + 1] === quote && source[opening + 2] === quote;
  const inside = opening + (isTriple ? 3 : 1);
  return endOf(STRING_ENDS.get(source.slice(opening, inside)), source, inside);
}

/** A statement, or the head of a compound one, with all the lines that it takes. */
interface LogicalLine {
  start: number;
  indent: number;
  end: number;
}

function logicalLines(source: string): LogicalLine[] {
  const lines: LogicalLine[] = [];
  for (let start = 0; start < source.length; ) {
    const first = endOf(INDENT, source, start);
    let at = first;
    for (let depth = 0; at < source.length; ) {
      const code = source.charCodeAt(at);
      if (code === LINE_FEED && depth <= 0) break;
      if (code === HASH) at = endOf(COMMENT, source, at);
      else if (code === QUOTE || code === APOSTROPHE) at = endOfString(source, at);
      else if (code === BACKSLASH) at = endOf(ESCAPE, source, at);
      else {
        depth += code < 128 ? (DEPTH_STEPS[code] ?? 0) : 0;
        at++;
      }
    }
    if (at > first && source[first] !== "#") lines.push({ start, indent: first - start, end: at });
    start = at + 1;
  }
  return lines;
}

/**
 * The source without the bodies of functions that define and import nothing, which are most of
 * what there is to parse. Docstrings stay, and so does the number of every line.
 */
export function skeleton(source: string): Skeleton {
  const lines = logicalLines(source);
  const begins = (pattern: RegExp, line: LogicalLine | undefined): boolean =>
    line !== undefined &&
    endOf(pattern, source, line.start + line.indent) > line.start + line.indent;
  const cuts: Skeleton["cuts"] = [];
  let [text, taken] = ["", 0];
  for (const [index, head] of lines.entries()) {
    if (!begins(FUNCTION, head)) continue;
    let next = index + 1;
    while ((lines[next]?.indent ?? 0) > head.indent) next++;
    const from = index + (begins(DOCSTRING, lines[index + 1]) ? 2 : 1);
    const [first, last] = [lines[from], lines[next - 1]];
    if (from >= next || !first || !last) continue;
    const body = source.slice(first.start, last.end);
    if (WORTH_ENTERING.test(body)) continue;
    const stub = `${"\n".repeat(countLines(body) - 1)}${body.slice(0, first.indent)}pass`;
    text += source.slice(taken, first.start) + stub;
    taken = last.end;
    cuts.push({ from: text.length, shift: taken - text.length });
  }
  return { text: text + source.slice(taken), cuts };
}

/** The nodes of some types in a module or a class, without walking the bodies that have none. */
export function* statements(block: Node | null, types: string[], source: string): Generator<Node> {
  for (const statement of block?.namedChildren ?? []) {
    let node: Node | null = statement;
    let { type } = statement;
    if (type === "decorated_definition") {
      yield statement;
      node = statement.childForFieldName("definition");
      type = node?.type ?? "";
    }
    if (!node || type === "comment") continue;
    if (type === "class_definition") {
      yield node;
      yield* statements(node.childForFieldName("body"), types, source);
    } else if (type === "expression_statement") {
      let part = node.firstNamedChild;
      for (; part?.type === "assignment"; part = part.childForFieldName("right")) yield part;
    } else if (type === "function_definition") {
      const inside = source.slice(node.startIndex + "def".length, node.endIndex);
      if (WORTH_ENTERING.test(inside)) yield* node.descendantsOfType(types);
      else yield node;
    } else if (types.includes(type)) yield node;
    else yield* node.descendantsOfType(types);
  }
}
