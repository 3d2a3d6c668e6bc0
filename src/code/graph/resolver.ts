import { posix } from "node:path";
import {
  type CodeSymbol,
  EXPRESSION,
  type FileFacts,
  type Import,
  isCallable,
  isType,
  type Reference,
} from "../parse/facts.ts";
import type { Modules } from "./modules.ts";

/** A graph has one such object for each symbol, so they can be compared and used as keys. */
export interface Definition {
  path: string;
  symbol: CodeSymbol;
}

export interface Resolution {
  targets: Definition[];
  /** False when the receiver's type is unknown, and the targets only share the name. */
  isCertain: boolean;
}

export interface SymbolTables {
  files: ReadonlyMap<string, FileFacts>;
  byFile: ReadonlyMap<string, Definition[]>;
  byName: ReadonlyMap<string, Definition[]>;
  modules: Modules;
}

/** What a name stands for. A module from outside the repository is a module with no files. */
type Binding = Definition | { from: string; module: string };

const SELF = new Set(["self", "this", "cls", "Self"]);
const NOTHING: Resolution = { targets: [], isCertain: true };

function isDefinition(binding: Binding): binding is Definition {
  return "symbol" in binding;
}

function ownerOf({ name, qualifiedName }: CodeSymbol): string {
  return qualifiedName.slice(0, Math.max(0, qualifiedName.length - name.length - 1));
}

/** Follows names through scopes, imports and inheritance. It infers no types. */
export class Resolver {
  readonly #tables: SymbolTables;
  readonly #bases = new Map<Definition, Definition[]>();
  /** The lookups under way, as imports and inheritance can both go in circles. */
  readonly #pending = new Set<Import | Definition>();

  constructor(tables: SymbolTables) {
    this.#tables = tables;
  }

  resolve(path: string, use: Pick<Reference, "name" | "receiver" | "scope">): Resolution {
    const { name, receiver, scope } = use;
    if (receiver === EXPRESSION) return this.#guess(path, name);
    const [first = "", ...rest] = receiver ? [...receiver.split("."), name] : [name];
    let bindings = this.#lookUp(path, scope, first);
    // Python's `import a.b` binds both names at once.
    const dotted = this.#importsOf(path).findLast(
      ({ local }) => local.includes(".") && `${receiver}.`.startsWith(`${local}.`),
    );
    if (dotted) {
      bindings = [{ from: path, module: dotted.module }];
      rest.splice(0, dotted.local.split(".").length - 1);
    }
    for (const part of rest) {
      const isValue = (binding: Binding): boolean =>
        isDefinition(binding) && binding.symbol.kind === "variable";
      const members = bindings.flatMap((binding) => this.#member(binding, part));
      if (members.length === 0 && bindings.every(isValue)) return this.#guess(path, name);
      if (members.length === 0) return NOTHING;
      bindings = members;
    }
    return { targets: [...new Set(bindings.filter(isDefinition))], isCertain: true };
  }

  /** The files that an import refers to: the module's own, and those that define what it takes. */
  filesOf(path: string, entry: Import): string[] {
    const { modules } = this.#tables;
    const whole = modules.resolve(path, entry.module);
    const taken = this.#imported(path, entry).flatMap((binding) =>
      isDefinition(binding) ? [binding.path] : modules.resolve(binding.from, binding.module),
    );
    const isPackage = this.#tables.files.get(path)?.language === "java";
    return isPackage ? taken : [...whole, ...taken];
  }

  basesOf(type: Definition): Definition[] {
    const known = this.#bases.get(type);
    if (known) return known;
    this.#bases.set(type, []);
    const found = [type, ...this.#implsOf(type)].flatMap(({ path, symbol }) =>
      symbol.bases.flatMap((base) => {
        const dot = base.lastIndexOf(".");
        const use = { name: base.slice(dot + 1), receiver: base.slice(0, Math.max(dot, 0)) };
        const { targets, isCertain } = this.resolve(path, { ...use, scope: symbol.parent });
        return isCertain ? targets : [];
      }),
    );
    const bases = [...new Set(found)].filter((base) => base !== type && isType(base.symbol));
    this.#bases.set(type, bases);
    return bases;
  }

  /** The type that a method or a field belongs to. */
  typeOf({ path, symbol }: Definition): Definition[] {
    const parent = this.#tables.byFile.get(path)?.[symbol.parent];
    if (parent && parent.symbol.kind !== "impl") return isType(parent.symbol) ? [parent] : [];
    const owner = ownerOf(symbol).split(".").at(-1);
    const found = owner ? this.#lookUp(path, parent?.symbol.parent ?? -1, owner) : [];
    return found.filter(isDefinition);
  }

  /** A type's own member, or else the nearest that it inherits. */
  memberOf(type: Definition, name: string): Definition[] {
    const blocks = [type, ...this.#implsOf(type)];
    const isGo = type.path.endsWith(".go");
    const own = this.#named(name).filter(({ path, symbol }) =>
      blocks.some(
        (block) =>
          (isGo ? posix.dirname(path) === posix.dirname(block.path) : path === block.path) &&
          ownerOf(symbol) === block.symbol.qualifiedName,
      ),
    );
    if (own.length > 0) return own;
    return this.#unlessCircular(type, () => {
      for (const base of this.basesOf(type)) {
        const inherited = this.memberOf(base, name);
        if (inherited.length > 0) return inherited;
      }
      return [];
    });
  }

  #named(name: string): Definition[] {
    return (this.#tables.byName.get(name) ?? []).filter(({ symbol }) => symbol.kind !== "impl");
  }

  #importsOf(path: string): Import[] {
    return this.#tables.files.get(path)?.imports ?? [];
  }

  #implsOf(type: Definition): Definition[] {
    if (!type.path.endsWith(".rs") || type.symbol.kind === "impl") return [];
    return (this.#tables.byName.get(type.symbol.name) ?? []).filter(
      ({ path, symbol }) =>
        symbol.kind === "impl" && this.#lookUp(path, symbol.parent, symbol.name).includes(type),
    );
  }

  #unlessCircular<T>(key: Import | Definition, find: () => T[]): T[] {
    if (this.#pending.has(key)) return [];
    this.#pending.add(key);
    try {
      return find();
    } finally {
      this.#pending.delete(key);
    }
  }

  #lookUp(path: string, scope: number, name: string): Binding[] {
    const language = this.#tables.files.get(path)?.language;
    if (language === "rust" && (name === "crate" || name === "super")) {
      return [{ from: path, module: name }];
    }
    const all = this.#tables.byFile.get(path) ?? [];
    const here = this.#named(name).filter((definition) => definition.path === path);
    for (let at = all[scope]; at; at = all[at.symbol.parent]) {
      const { kind, signature, qualifiedName } = at.symbol;
      const isSelf = language === "go" ? signature.startsWith(`func (${name} `) : SELF.has(name);
      if (kind === "method" && isSelf) return this.typeOf(at);
      if (kind === "method" && name === "super") {
        return this.typeOf(at).flatMap((type) => this.basesOf(type));
      }
      let found = here.filter(({ symbol }) => ownerOf(symbol) === qualifiedName);
      if (!isCallable(at.symbol) && kind !== "module") {
        // Only Java's methods see their class's members without a receiver.
        if (language === "java") found = this.memberOf(at, name).filter(isNoConstructor);
        else if (language !== "python" || at !== all[scope]) continue;
      }
      if (found.length > 0) return found;
      if (isParameter(at.symbol, name, language)) return [];
    }
    const found = this.#inFile(path, name);
    if (found.length > 0) return found;
    const isCrate = language === "rust" && this.#tables.modules.resolve(path, name).length > 0;
    if (isCrate) return [{ from: path, module: name }];
    return this.#topLevel(this.#tables.modules.packageOf(path), name);
  }

  #topLevel(paths: string[], name: string): Definition[] {
    return this.#named(name).filter(
      ({ path, symbol }) => symbol.qualifiedName === name && paths.includes(path),
    );
  }

  /** What a file defines or imports under a name. */
  #inFile(path: string, name: string): Binding[] {
    const own = this.#topLevel([path], name);
    if (own.length > 0) return own;
    const imports = this.#importsOf(path);
    const bound = imports.filter(({ local }) => local === name);
    if (bound.length > 0) return bound.flatMap((entry) => this.#imported(path, entry));
    return imports
      .filter((entry) => entry.name.endsWith("*"))
      .flatMap((entry) =>
        this.#unlessCircular(entry, () =>
          this.#follow(path, entry.module, entry.name.slice(0, -1) + name).filter(isDefinition),
        ),
      );
  }

  #imported(path: string, entry: Import): Binding[] {
    const whole = { from: path, module: entry.module };
    if (entry.name === "" || entry.name === "*") return [whole];
    return this.#unlessCircular(entry, () => {
      const found = this.#follow(path, entry.module, entry.name.replace(/\.\*$/, ""));
      const isOutside = this.#tables.modules.resolve(path, entry.module).length === 0;
      return found.length === 0 && (isOutside || entry.name === "default") ? [whole] : found;
    });
  }

  #follow(from: string, module: string, dotted: string): Binding[] {
    let bindings: Binding[] = [{ from, module }];
    for (const name of dotted.split(".")) {
      bindings = bindings.flatMap((binding) => this.#member(binding, name));
    }
    return bindings;
  }

  #member(binding: Binding, name: string): Binding[] {
    if (isDefinition(binding)) return this.memberOf(binding, name);
    const { from, module } = binding;
    const { modules } = this.#tables;
    const paths = modules.resolve(from, module);
    const isPackage = /\.(go|java)$/.test(from);
    const found = isPackage
      ? this.#topLevel(paths, name)
      : paths.flatMap((path) => this.#inFile(path, name));
    if (found.length > 0) return found;
    const below = modules.submodule(from, module, name);
    return below && modules.resolve(from, below).length > 0 ? [{ from, module: below }] : [];
  }

  /** Members of that name, narrowed to the types that the file names, if it names any. */
  #guess(path: string, name: string): Resolution {
    const facts = this.#tables.files.get(path);
    const members = this.#named(name).filter(
      (member) =>
        member.symbol.qualifiedName !== name &&
        member.symbol.kind !== "test" &&
        familyOf(member.path) === familyOf(path),
    );
    const near = members.filter(
      (member) =>
        member.path === path || facts?.mentions(ownerOf(member.symbol).split(".").at(-1) ?? ""),
    );
    return { targets: near.length > 0 ? near : members, isCertain: false };
  }
}

/**
 * Whether a parameter hides `name`. In Java it cannot hide a method, and a Python test's parameter
 * refers to the fixture of that name.
 */
function isParameter(symbol: CodeSymbol, name: string, language: string | undefined): boolean {
  const { kind, signature } = symbol;
  if (language === "java" || (kind !== "function" && kind !== "method")) return false;
  if (!signature.includes(name) || symbol.name.startsWith("test")) return false;
  const opening = signature.indexOf("(", signature.indexOf(symbol.name));
  const list = signature.slice(opening + 1).split(")", 1)[0] ?? "";
  const parameters = list.replace(/\[.*?\]|<.*?>/g, "").split(",");
  return parameters.some(
    (parameter) => /[\w$]+/.exec(parameter)?.[0] === name && !/^\p{Lu}/u.test(name),
  );
}

function isNoConstructor({ symbol }: Definition): boolean {
  return !`.${symbol.qualifiedName}`.endsWith(`.${symbol.name}.${symbol.name}`);
}

function familyOf(path: string): string {
  return /\.(py|go|rs|java)i?$/.exec(path)?.[1] ?? "script";
}
