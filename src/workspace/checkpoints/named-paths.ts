import { foldersOf } from "./scan.ts";

/** Some file systems give one file for all of these spellings. */
function folded(path: string): string {
  return path.normalize().toLowerCase();
}

/** The only files and folders that a step has touched, from the root. */
export class NamedPaths {
  readonly #paths: string[];
  readonly #above: Set<string>;

  constructor(paths: string[]) {
    this.#paths = paths.map(folded);
    this.#above = foldersOf(this.#paths);
  }

  /** Whether the path is one of them, or under one. */
  covers(path: string): boolean {
    const name = folded(path);
    return this.#paths.some((top) => name.startsWith(top) && (name[top.length] ?? "/") === "/");
  }

  /** Whether a scan for them has to look at the path. */
  leadsThrough(path: string): boolean {
    return this.#above.has(folded(path)) || this.covers(path);
  }
}
