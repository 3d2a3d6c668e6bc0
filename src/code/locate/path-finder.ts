import { addTo } from "../graph/modules.ts";

/** A file of such a name stands for its folder. */
const FOLDER_FILE = /^(__init__|index|mod)$/;

interface Entry {
  index: number;
  /** The path's folders, and its name without the extension. */
  parts: string[];
}

/** Finds the files that a path from another machine, or a module's name, stands for. */
export class PathFinder {
  readonly #byFileName = new Map<string, Entry[]>();
  readonly #byModuleName = new Map<string, Entry[]>();

  constructor(paths: string[]) {
    for (const [index, path] of paths.entries()) {
      const parts = path.split("/");
      add(this.#byFileName, { index, parts });
      const module = path.replace(/\.\w+$/, "").split("/");
      if (FOLDER_FILE.test(module.at(-1) ?? "")) module.pop();
      add(this.#byModuleName, { index, parts: module });
    }
  }

  /** The files that share the longest ending with `path`. */
  files(path: string): number[] {
    const parts = path.split(/[/\\]/).filter((part) => part !== "" && part !== ".");
    const entries = this.#byFileName.get(parts.at(-1) ?? "") ?? [];
    // A namesake in another folder is more likely a dependency's.
    return longestMatches(entries, parts, (entry) => Math.min(2, parts.length, entry.parts.length));
  }

  /** The innermost module in a name such as `shop.cart.Cart.total` or `crate::cart::total`. */
  modules(name: string): number[] {
    const parts = name.split(/::|[./\\]/);
    for (let end = parts.length; end >= 2; end--) {
      const entries = this.#byModuleName.get(parts[end - 1] ?? "") ?? [];
      const needed = parts[0] === "crate" ? 1 : 2;
      const found = longestMatches(entries, parts.slice(0, end), () => needed);
      if (found.length > 0) return found;
    }
    return [];
  }
}

function add(entries: Map<string, Entry[]>, entry: Entry): void {
  addTo(entries, entry.parts.at(-1) ?? "", entry);
}

function longestMatches(
  entries: Entry[],
  parts: string[],
  needed: (entry: Entry) => number,
): number[] {
  let longest = 0;
  let found: number[] = [];
  for (const entry of entries) {
    let shared = 0;
    while (shared < parts.length && entry.parts.at(-1 - shared) === parts.at(-1 - shared)) shared++;
    if (shared < needed(entry) || shared < longest) continue;
    if (shared > longest) found = [];
    longest = shared;
    found.push(entry.index);
  }
  return found;
}
