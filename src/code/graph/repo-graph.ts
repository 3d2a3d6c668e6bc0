import { Pace } from "../../team/util/pace.ts";
import { type FileFacts, isType, type Reference } from "../parse/facts.ts";
import { addTo, Modules } from "./modules.ts";
import { type Definition, type Resolution, Resolver, type SymbolTables } from "./resolver.ts";

/** A place where a definition is used. */
export interface Use {
  path: string;
  line: number;
  isCall: boolean;
  /** False when only the name matches, as the receiver's type is unknown. */
  isCertain: boolean;
  /** Undefined at the top level of a file. */
  within: Definition | undefined;
}

export interface Callee {
  definition: Definition;
  /** Of the first call. */
  line: number;
  isCertain: boolean;
}

/** A call that could mean more definitions than this says nothing about any of them. */
const MAX_GUESSES = 3;
const CONSTRUCTORS = new Set(["__init__", "constructor"]);

/**
 * The code of one state of a repository. Edges are resolved when asked for. What has to look
 * through every file is asynchronous, and lets other work run meanwhile.
 */
export class RepoGraph {
  /** The files in a known language, by path. */
  readonly files: ReadonlyMap<string, FileFacts>;
  /** Every file's blob, by path. */
  readonly blobs: ReadonlyMap<string, string>;
  readonly #tables: SymbolTables;
  readonly #resolver: Resolver;
  readonly #imports = new Map<string, string[]>();

  constructor(tables: SymbolTables, blobs: ReadonlyMap<string, string>) {
    this.files = tables.files;
    this.blobs = blobs;
    this.#tables = tables;
    this.#resolver = new Resolver(tables);
  }

  static async build(
    files: Map<string, FileFacts>,
    blobs: Map<string, string>,
    projectNames: Map<string, string>,
    pace: Pace,
  ): Promise<RepoGraph> {
    const byFile = new Map<string, Definition[]>();
    const byName = new Map<string, Definition[]>();
    for (const [path, { symbols }] of files) {
      if (pace.isDue) await pace.rest();
      const definitions = symbols.map((symbol) => ({ path, symbol }));
      byFile.set(path, definitions);
      for (const definition of definitions) addTo(byName, definition.symbol.name, definition);
    }
    const modules = new Modules(files, projectNames);
    return new RepoGraph({ files, byFile, byName, modules }, blobs);
  }

  /** In the order of the file's `symbols`. */
  definitionsIn(path: string): Definition[] {
    return this.#tables.byFile.get(path) ?? [];
  }

  /** By `total`, `Cart.total` or `shop.cart.Cart.total`. An inherited member is found too. */
  find(name: string): Definition[] {
    const parts = name.split(/\.|::/);
    const ending = `.${parts.join(".")}`;
    const last = parts.pop() ?? "";
    const found = (this.#tables.byName.get(last) ?? []).filter(({ path, symbol }) => {
      if (symbol.kind === "impl") return false;
      const module = path.replace(/(\/(__init__|index|mod))?\.\w+$/, "");
      const folder = path.slice(0, path.lastIndexOf("/") + 1);
      return [`.${module}.`, `.${folder}`].some((prefix) =>
        (prefix.replaceAll("/", ".") + symbol.qualifiedName).endsWith(ending),
      );
    });
    if (found.length > 0 || parts.length === 0) return found;
    const types = this.find(parts.join(".")).filter(({ symbol }) => isType(symbol));
    return [...new Set(types.flatMap((type) => this.#resolver.memberOf(type, last)))];
  }

  /** The names of all symbols. */
  names(): Iterable<string> {
    return this.#tables.byName.keys();
  }

  resolve(path: string, reference: Reference): Resolution {
    return this.#resolver.resolve(path, reference);
  }

  /** The files that a file imports, and those that define what it takes through them. */
  importsOf(path: string): string[] {
    const known = this.#imports.get(path);
    if (known) return known;
    const entries = this.files.get(path)?.imports ?? [];
    const found = new Set(entries.flatMap((entry) => this.#resolver.filesOf(path, entry)));
    found.delete(path);
    this.#imports.set(path, [...found]);
    return [...found];
  }

  basesOf(type: Definition): Definition[] {
    return this.#resolver.basesOf(type);
  }

  /** The type that a method or a field belongs to. */
  typeOf(member: Definition): Definition | undefined {
    return this.#resolver.typeOf(member)[0];
  }

  async subclassesOf(type: Definition, signal?: AbortSignal): Promise<Definition[]> {
    const found = new Set<Definition>();
    const paths = (await this.referencesTo(type, signal)).map(({ path }) => path);
    for (const definition of [...new Set(paths)].flatMap((path) => this.definitionsIn(path))) {
      const { kind, bases, name } = definition.symbol;
      if (bases.length === 0 || !this.basesOf(definition).includes(type)) continue;
      const use = { name, receiver: "", scope: definition.symbol.parent };
      const [implementer] =
        kind === "impl" ? this.#resolver.resolve(definition.path, use).targets : [];
      found.add(implementer ?? definition);
    }
    return [...found];
  }

  /** What the lines of a definition call, of the repository's own code. */
  calleesOf({ path, symbol }: Definition): Callee[] {
    const callees = new Map<Definition, Callee>();
    for (const call of this.files.get(path)?.calls() ?? []) {
      const { line } = call;
      if (line < symbol.startLine || line > symbol.endLine) continue;
      const { targets, isCertain } = this.resolve(path, call);
      if (!isCertain && targets.length > MAX_GUESSES) continue;
      for (const definition of targets) {
        const known = callees.get(definition);
        if (!known) callees.set(definition, { definition, line, isCertain });
        else known.isCertain ||= isCertain;
      }
    }
    return [...callees.values()];
  }

  /** A constructor's callers include those of its class. */
  async callersOf(definition: Definition, signal?: AbortSignal): Promise<Use[]> {
    const { name } = definition.symbol;
    const type = this.typeOf(definition);
    const isConstructor = type && (CONSTRUCTORS.has(name) || name === type.symbol.name);
    const uses = await this.referencesTo(definition, signal);
    const ofType = isConstructor ? await this.referencesTo(type, signal) : [];
    return [...uses, ...ofType].filter(({ isCall }) => isCall);
  }

  /** Uses under another name count too, where an import gives it one. */
  async referencesTo(definition: Definition, signal?: AbortSignal): Promise<Use[]> {
    const pace = new Pace(signal);
    const exported = this.#namesOf(definition);
    const uses: Use[] = [];
    for (const [path, facts] of this.files) {
      if (pace.isDue) await pace.rest();
      const aliases = facts.imports.filter(({ name }) => exported.has(name || "default"));
      const names = new Set([...exported, ...aliases.map(({ local }) => local)]);
      if (![...names].some((name) => facts.mentions(name))) continue;
      for (const reference of facts.references()) {
        if (!names.has(reference.name)) continue;
        if (pace.isDue) await pace.rest();
        const { targets, isCertain } = this.resolve(path, reference);
        if (!targets.includes(definition)) continue;
        const { line, isCall, scope } = reference;
        uses.push({ path, line, isCall, isCertain, within: this.definitionsIn(path)[scope] });
      }
    }
    return uses;
  }

  /** Its own name, and those under which its file exports it. */
  #namesOf({ path, symbol }: Definition): Set<string> {
    const exports = (this.files.get(path)?.imports ?? []).filter(
      ({ module, name }) => module === "" && name === symbol.qualifiedName,
    );
    return new Set([symbol.name, ...exports.map(({ local }) => local)]);
  }
}
