import type { Node } from "web-tree-sitter";
import { commentAbove } from "./comments.ts";
import { type CodeSymbol, type Import, isCallable, isType, type SymbolKind } from "./facts.ts";

/** How to read one language's trees. */
export interface Rules {
  /** The node types that are names. */
  identifiers: string[];
  handlers: Record<string, (node: Node, file: Collector) => void>;
  docstring?(root: Node, file: Collector): string;
}

interface Definition {
  name: Node | null | undefined;
  kind: SymbolKind;
  /** Used as the name in place of the `name` node's text. */
  title?: string;
  /** The signature ends where this begins. Without one, it is the first line. */
  body?: Node | null;
  bases?: string[];
  /** Defaults to the comment above the definition. */
  docstring?: string;
  /** The type that it belongs to, where that does not enclose it. */
  owner?: string;
  /** The scope that it belongs to, where that is not the innermost. */
  within?: Scope;
}

interface Scope {
  /** The index of the nearest enclosing symbol, or -1. */
  index: number;
  qualifiedName: string;
  kind: SymbolKind;
  end: number;
}

const MAX_SIGNATURE = 240;
const MAX_DOCSTRING = 600;
const FILE: Scope = { index: -1, qualifiedName: "", kind: "module", end: Number.POSITIVE_INFINITY };

/** Gathers a file's definitions and imports, from nodes that arrive in the order of the text. */
export class Collector {
  readonly source: string;
  readonly symbols: CodeSymbol[] = [];
  readonly imports: Import[] = [];
  /** Where the defining occurrences of names start. */
  readonly defining = new Set<number>();
  packageName = "";
  /** The row of the decorators that the next definition begins with. */
  decoratedFrom: number | undefined;
  readonly #scopes: Scope[] = [];
  readonly #variables = new Set<string>();
  #splitLines: string[] | undefined;

  constructor(source: string) {
    this.source = source;
  }

  get scope(): Scope {
    return this.#scopes.at(-1) ?? FILE;
  }

  /** Whether a variable defined here is local to a function. */
  get isLocal(): boolean {
    return isCallable(this.scope);
  }

  get enclosingType(): Scope | undefined {
    return this.#scopes.findLast(isType);
  }

  get lines(): string[] {
    this.#splitLines ??= this.source.split("\n");
    return this.#splitLines;
  }

  /** Quicker than `node.text`. */
  text(node: Node | null | undefined): string {
    return node ? this.source.slice(node.startIndex, node.endIndex) : "";
  }

  moveTo(offset: number): void {
    while (this.scope.end <= offset) this.#scopes.pop();
  }

  /** Opens a scope for an anonymous function, so that its variables count as local. */
  enterAnonymous(node: Node): void {
    this.#scopes.push({ ...this.scope, kind: "function", end: node.endIndex });
  }

  define(node: Node, definition: Definition): void {
    const firstRow = this.decoratedFrom ?? node.startPosition.row;
    this.decoratedFrom = undefined;
    const name = definition.title ?? this.text(definition.name);
    if (!definition.name || name === "" || name === "_") return;
    const scope = definition.within ?? this.scope;
    const owner = definition.owner ?? scope.qualifiedName;
    const qualifiedName = owner ? `${owner}.${name}` : name;
    const kind = definition.kind === "function" && isType(scope) ? "method" : definition.kind;
    if (kind === "variable") {
      if (this.#variables.has(qualifiedName)) return;
      this.#variables.add(qualifiedName);
    }
    const end = node.endIndex;
    const { row, column } = node.endPosition;
    const docstring = definition.docstring ?? commentAbove(this.lines, firstRow);
    this.defining.add(definition.name.startIndex);
    this.symbols.push({
      name,
      qualifiedName,
      kind,
      signature: this.#signature(node.startIndex, definition.body?.startIndex, end),
      docstring: clipDocstring(docstring),
      startLine: firstRow + 1,
      endLine: Math.max(firstRow + 1, column === 0 ? row : row + 1),
      parent: scope.index,
      bases: definition.bases?.map(typeName).filter(Boolean) ?? [],
    });
    if (definition.within) return;
    this.#scopes.push({ index: this.symbols.length - 1, qualifiedName, kind, end });
  }

  addImport(node: Node, module: string, name = "", local = ""): void {
    this.imports.push({ module, name, local, line: node.startPosition.row + 1 });
  }

  #signature(start: number, body: number | undefined, end: number): string {
    const head = this.source.slice(start, Math.min(body ?? end, start + MAX_SIGNATURE * 4));
    const text = body === undefined ? (head.split("\n", 1)[0] ?? "") : head;
    const oneLine = text.includes("\n") ? text.replace(/\s+/g, " ") : text;
    const bare = oneLine.trimEnd().replace(/ ?[:{;]$/, "");
    return bare.length > MAX_SIGNATURE ? `${bare.slice(0, MAX_SIGNATURE).toWellFormed()}…` : bare;
  }
}

export function clipDocstring(text: string): string {
  if (text === "") return text;
  return text
    .slice(0, MAX_DOCSTRING)
    .replace(/\r?\n[ \t]*/g, "\n")
    .trim()
    .toWellFormed();
}

/** `a.B` from `*a.B`, `a::B<T>` or `a.B[T]`. */
export function typeName(text: string): string {
  const bare = text.replace(/^(&('\w+\s+)?|\*|mut\s+|dyn\s+)+/, "").replaceAll("::", ".");
  return /^[\p{ID_Continue}$.]*/u.exec(bare)?.[0] ?? "";
}

/** The handler for a node whose fields are `name` and `body`. */
export function named(kind: SymbolKind): Rules["handlers"][string] {
  return (node, file) => {
    const name = node.childForFieldName("name");
    file.define(node, { name, kind, body: node.childForFieldName("body") });
  };
}
