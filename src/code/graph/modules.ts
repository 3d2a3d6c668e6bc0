import { posix } from "node:path";
import type { FileFacts } from "../parse/facts.ts";

const { basename, dirname, join } = posix;

const SCRIPT_ENDINGS = [".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".d.ts"];

/** The files that give a folder a name by which others import it, and how to find that name. */
export const MANIFESTS = new Map([
  ["go.mod", /^module\s+"?([^\s"]+)/m],
  ["Cargo.toml", /^\[package\][^[]*?^name\s*=\s*"([^"]+)"/m],
  ["package.json", /"name"\s*:\s*"([^"]+)"/],
]);

export function addTo<Key, Value>(groups: Map<Key, Value[]>, key: Key, value: Value): void {
  const group = groups.get(key);
  if (group) group.push(value);
  else groups.set(key, [value]);
}

/** A path's folders, nearest first and ending with ".". */
function foldersAbove(path: string): string[] {
  const folder = dirname(path);
  return folder === "." || folder === path ? ["."] : [folder, ...foldersAbove(folder)];
}

/** Finds the files that an import means. One from outside the repository has none. */
export class Modules {
  readonly #files: ReadonlyMap<string, FileFacts>;
  /** Each project's name, by the path of its manifest. */
  readonly #projectNames: ReadonlyMap<string, string>;
  /** The files of each package: by folder in Go, and by package name in Java. */
  readonly #packages = new Map<string, string[]>();
  readonly #pythonRoots = new Set([".", "src", "lib"]);
  readonly #resolved = new Map<string, string[]>();

  constructor(files: ReadonlyMap<string, FileFacts>, projectNames: ReadonlyMap<string, string>) {
    this.#files = files;
    this.#projectNames = projectNames;
    for (const path of files.keys()) {
      const key = this.#packageKey(path);
      if (key) addTo(this.#packages, key, path);
      if (!path.endsWith("/__init__.py")) continue;
      const above = dirname(dirname(path));
      if (!this.#isPythonPackage(above)) this.#pythonRoots.add(above);
    }
  }

  /** The files whose names this one sees with no import, in Go and Java. */
  packageOf(path: string): string[] {
    return this.#packages.get(this.#packageKey(path) ?? "") ?? [];
  }

  resolve(from: string, module: string): string[] {
    if (module === "") return [from];
    const language = this.#files.get(from)?.language;
    const key = `${language}\0${language === "rust" ? from : dirname(from)}\0${module}`;
    const found = this.#resolved.get(key) ?? this.#find(from, module);
    this.#resolved.set(key, found);
    return found;
  }

  /** The full name of a submodule, in Python and Rust. */
  submodule(from: string, module: string, name: string): string | undefined {
    const language = this.#files.get(from)?.language;
    if (language === "rust") return `${module}::${name}`;
    if (language !== "python") return undefined;
    return module.endsWith(".") ? module + name : `${module}.${name}`;
  }

  #find(from: string, module: string): string[] {
    switch (this.#files.get(from)?.language) {
      case "python":
        return this.#python(from, module);
      case "go":
        return this.#go(module);
      case "rust":
        return this.#rust(from, module.split("::"));
      case "java":
        return this.#packages.get(`java:${module}`) ?? [];
      default:
        return this.#script(from, module);
    }
  }

  #packageKey(path: string): string | undefined {
    const facts = this.#files.get(path);
    if (facts?.language === "go") return `go:${dirname(path)}`;
    return facts?.language === "java" ? `java:${facts.packageName}` : undefined;
  }

  #first(candidates: string[]): string[] {
    const found = candidates.find((path) => this.#files.has(path));
    return found ? [found] : [];
  }

  /** The folders that a module lies in, by the names in one kind of manifest. */
  #inProjects(manifest: string, module: string): { root: string; rest: string }[] {
    return [...this.#projectNames]
      .filter(([path, name]) => basename(path) === manifest && `${module}/`.startsWith(`${name}/`))
      .sort(([, a], [, b]) => b.length - a.length)
      .map(([path, name]) => ({ root: dirname(path), rest: module.slice(name.length + 1) }));
  }

  #isPythonPackage(folder: string): boolean {
    return this.#files.has(folder === "." ? "__init__.py" : `${folder}/__init__.py`);
  }

  #python(from: string, module: string): string[] {
    const dots = /^\.*/.exec(module)?.[0].length ?? 0;
    const rest = module.slice(dots).replaceAll(".", "/");
    const above = foldersAbove(from);
    const roots =
      dots > 0
        ? above.slice(dots - 1, dots)
        : [...above.filter((folder) => !this.#isPythonPackage(folder)), ...this.#pythonRoots];
    for (const root of roots) {
      const prefix = root === "." ? "" : `${root}/`;
      const endings = rest ? ["/__init__.py", ".py", ".pyi"] : ["__init__.py"];
      const found = this.#first(endings.map((ending) => prefix + rest + ending));
      if (found.length > 0) return found;
    }
    return [];
  }

  #script(from: string, module: string): string[] {
    const aliased = /^[@~]\/(.*)/.exec(module)?.[1];
    let places = this.#inProjects("package.json", module);
    if (aliased) places = foldersAbove(from).map((root) => ({ root, rest: aliased }));
    const stems = module.startsWith(".")
      ? [join(dirname(from), module)]
      : places.flatMap(({ root, rest }) => [join(root, "src", rest), join(root, rest)]);
    return this.#first(
      stems.flatMap((stem) => [
        stem,
        // TypeScript is imported by the name of what it compiles to.
        ...SCRIPT_ENDINGS.map((ending) => stem.replace(/\.[cm]?jsx?$/, "") + ending),
        ...SCRIPT_ENDINGS.map((ending) => join(stem, `index${ending}`)),
      ]),
    );
  }

  #go(module: string): string[] {
    const [place] = this.#inProjects("go.mod", module);
    const files = place && this.#packages.get(`go:${join(place.root, place.rest)}`);
    return files?.filter((path) => !path.endsWith("_test.go")) ?? [];
  }

  #rust(from: string, [head = "", ...rest]: string[]): string[] {
    const isRoot = /(^|\/)(lib|main|mod|(tests|bin|examples|benches)\/[^/]+)\.rs$/.test(from);
    const own = isRoot ? dirname(from) : from.slice(0, -".rs".length);
    const at = (...parts: string[]): string[] => {
      const stem = join(...parts.map((part) => (part === "super" ? ".." : part)));
      if (stem === own && head !== "crate" && parts[0] === own) return [from];
      const entries = ["mod.rs", "lib.rs", "main.rs"].map((name) => join(stem, name));
      return this.#first([`${stem}.rs`, ...entries]);
    };
    if (head === "self") return at(own, ...rest);
    if (head === "crate") {
      const hasRoot = (folder: string): boolean =>
        this.#first([join(folder, "lib.rs"), join(folder, "main.rs")]).length > 0;
      return at(foldersAbove(from).find(hasRoot) ?? dirname(from), ...rest);
    }
    const below = at(own, head, ...rest);
    if (below.length > 0) return below;
    const [crate] = [head, head.replaceAll("_", "-")].flatMap((name) =>
      this.#inProjects("Cargo.toml", name),
    );
    return crate ? at(crate.root, "src", ...rest) : [];
  }
}
