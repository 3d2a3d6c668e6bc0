import type { LanguageName } from "./grammars.ts";

export type SymbolKind =
  | "class"
  | "interface"
  | "enum"
  | "type"
  | "module"
  /** Rust's `impl` block, which is named after its type. */
  | "impl"
  | "function"
  | "method"
  | "variable"
  /** A JavaScript `describe`, `it` or `test` call, which is named by its title. */
  | "test";

export interface CodeSymbol {
  name: string;
  /** Within its file, such as `Cart.total`. */
  qualifiedName: string;
  kind: SymbolKind;
  signature: string;
  docstring: string;
  /** From 1, with both ends and any decorators included. */
  startLine: number;
  endLine: number;
  /** The enclosing symbol's index in the file's `symbols`, or -1. */
  parent: number;
  /** As written, such as `models.Model`. */
  bases: string[];
}

export interface Import {
  /** As written. Empty when a file exports its own symbol under another name. */
  module: string;
  /** What is taken from the module: a name, "*" for all, or "" for the module itself. */
  name: string;
  /** What the file calls it, if anything. */
  local: string;
  line: number;
}

/** The receiver of a name that follows an expression, as in `load().total`. */
export const EXPRESSION = "?";

export interface Reference {
  name: string;
  /** The names before it, such as `self.cart`. Empty for a name that stands alone. */
  receiver: string;
  line: number;
  isCall: boolean;
  /** The enclosing symbol's index in the file's `symbols`, or -1. */
  scope: number;
}

/** Facts as JSON. A repository has millions of references, so they are packed to save memory. */
export interface PackedFacts {
  language: LanguageName;
  lineCount: number;
  docstring: string;
  packageName: string;
  symbols: CodeSymbol[];
  imports: Import[];
  /** The names that the file uses, each with a space on both sides. */
  names: string;
  receivers: string;
  /**
   * A JSON array with three numbers for each reference: the name's index doubled (plus 1 for a
   * call), the receiver's index, and the number of lines since the reference before.
   */
  references: string;
}

export function isCallable({ kind }: Pick<CodeSymbol, "kind">): boolean {
  return kind === "function" || kind === "method" || kind === "test";
}

export function isType({ kind }: Pick<CodeSymbol, "kind">): boolean {
  return ["class", "interface", "enum", "type", "impl"].includes(kind);
}

/** A file's symbols, imports and references. They depend on its content alone, not on its path. */
export class FileFacts {
  readonly language: LanguageName;
  readonly lineCount: number;
  readonly docstring: string;
  /** In Go and Java. */
  readonly packageName: string;
  /** In the order of the file, so a parent comes before its children. */
  readonly symbols: CodeSymbol[];
  readonly imports: Import[];
  readonly #packed: Pick<PackedFacts, "names" | "receivers" | "references">;

  constructor(packed: PackedFacts) {
    const { names, receivers, references } = packed;
    this.#packed = { names, receivers, references };
    this.language = packed.language;
    this.lineCount = packed.lineCount;
    this.docstring = packed.docstring;
    this.packageName = packed.packageName;
    this.symbols = packed.symbols;
    this.imports = packed.imports;
  }

  /** Whether the code uses a name. Strings, comments and the name's own definition do not count. */
  mentions(name: string): boolean {
    return this.#packed.names.includes(` ${name} `);
  }

  /** Every use of a name, calls included, in order. They are unpacked anew at each call. */
  references(): Reference[] {
    const names = this.#packed.names.trim().split(" ");
    const receivers = this.#packed.receivers.split(" ");
    const numbers = JSON.parse(this.#packed.references) as number[];
    const scopes = this.scopesByLine();
    const references: Reference[] = [];
    let line = 0;
    for (let at = 0; at < numbers.length; at += 3) {
      const code = numbers[at] ?? 0;
      line += numbers[at + 2] ?? 0;
      references.push({
        name: names[code >> 1] ?? "",
        receiver: receivers[numbers[at + 1] ?? 0] ?? "",
        line,
        isCall: code % 2 === 1,
        scope: scopes[line] ?? -1,
      });
    }
    return references;
  }

  calls(): Reference[] {
    return this.references().filter(({ isCall }) => isCall);
  }

  /** The innermost symbol of each line. `self.x = …` belongs to its method. */
  scopesByLine(): Int32Array {
    const scopes = new Int32Array(this.lineCount + 2).fill(-1);
    for (const [index, symbol] of this.symbols.entries()) {
      const around = this.symbols[scopes[symbol.startLine] ?? -1];
      if (symbol.kind === "variable" && around && isCallable(around)) continue;
      scopes.fill(index, symbol.startLine, symbol.endLine + 1);
    }
    return scopes;
  }
}
