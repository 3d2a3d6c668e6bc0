import { relative, resolve } from "node:path";
import { readText } from "../../workspace/commands/workspace-files.ts";

const LINE_LENGTH = 160;

/** The workspace's files by their paths from its root. A path may come from the command. */
export class Sources {
  readonly root: string;
  readonly cwd: string;
  readonly #files = new Map<string, string[] | undefined>();

  constructor(root: string, cwd: string) {
    this.root = root;
    this.cwd = cwd;
  }

  /** Undefined for a file that is missing, outside the workspace or behind a link. */
  async lines(file: string): Promise<string[] | undefined> {
    if (!this.#files.has(file)) {
      const text = await readText(this.root, resolve(this.root, file));
      const lines = text?.replace(/\r?\n$/, "").split(/\r?\n/);
      this.#files.set(file, lines);
    }
    return this.#files.get(file);
  }

  /** The path as the other tools take it. */
  shownPath(file: string): string {
    return relative(this.cwd, resolve(this.root, file));
  }
}

export function numbered(line: number, code: string, marked: boolean): string {
  return `${marked ? ">" : " "}${String(line).padStart(4)} | ${shorten(code.trimEnd(), LINE_LENGTH)}`;
}

export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}
