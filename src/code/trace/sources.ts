import { relative, resolve } from "node:path";
import { shorten } from "../../team/text/text.ts";

const LINE_LENGTH = 160;

/** The project in which a traced command ran. */
interface Project {
  root: string;
  cwd: string;
  /** The name of Troupe's own folder in it. */
  scratchFolder: string;
  /** Must refuse a path outside the root or behind a link, as the command chose the path. */
  read(path: string): Promise<string | undefined>;
  /** The source files, from the root. */
  list(): Promise<string[]>;
}

/** Reads each of a project's files once. Paths are from its root. */
export class Sources {
  readonly project: Project;
  readonly #files = new Map<string, string[] | undefined>();

  constructor(project: Project) {
    this.project = project;
  }

  /** Undefined for a file that is missing, outside the workspace or behind a link. */
  async lines(file: string): Promise<string[] | undefined> {
    if (!this.#files.has(file)) {
      const text = await this.project.read(resolve(this.project.root, file));
      const lines = text?.replace(/\r?\n$/, "").split(/\r?\n/);
      this.#files.set(file, lines);
    }
    return this.#files.get(file);
  }

  /** The path as the other tools take it. */
  shownPath(file: string): string {
    return relative(this.project.cwd, resolve(this.project.root, file));
  }
}

export function numbered(line: number, code: string, marked: boolean): string {
  return `${marked ? ">" : " "}${String(line).padStart(4)} | ${shorten(code.trimEnd(), LINE_LENGTH)}`;
}
