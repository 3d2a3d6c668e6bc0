import { posix } from "node:path";
import { decodeFile } from "../../team/text/encoding.ts";
import { foldersOf } from "../checkpoints/scan.ts";
import { pathFrom } from "../files/paths.ts";
import type { Snapshot } from "./snapshot.ts";

interface GitObject {
  type: string;
  id: string;
  bytes: Buffer;
}

/** The files of the commit that a thread started from. Paths are from the repository's root. */
export class StartingFiles {
  readonly #now: Snapshot;
  readonly paths: string[];

  private constructor(now: Snapshot, paths: string[]) {
    this.#now = now;
    this.paths = paths;
  }

  static async of(now: Snapshot): Promise<StartingFiles> {
    const entries = await now.history.git.entries(now.start.checkpoint);
    const paths = entries.map(({ path }) => path);
    return new StartingFiles(now, paths);
  }

  /** The files under the folder that the team works in. */
  get inPart(): string[] {
    const { part } = this.#now.start;
    return this.paths.filter((path) => !part || path.startsWith(`${part}/`));
  }

  /** That folder and those above it, nearest first. The root is "". */
  get folders(): string[] {
    return [...foldersOf([posix.join(this.#now.start.part, "file")]), ""];
  }

  /** The path as a role would give it to a tool. */
  shown(path: string): string {
    return pathFrom(this.#now.start.part, path);
  }

  /** The text of each path, or undefined where it leads to no text file. */
  async texts(paths: string[]): Promise<(string | undefined)[]> {
    return (await this.#objects(paths)).map((object) =>
      object?.type === "blob" ? decodeFile(object.bytes)?.text.replaceAll("\r\n", "\n") : undefined,
    );
  }

  /** The names in a folder, which may be a link to one. */
  async namesIn(folder: string): Promise<string[]> {
    const [object] = await this.#objects([folder]);
    if (object?.type !== "tree") return [];
    return this.#now.history.git.list(["ls-tree", "-z", "--name-only", "--full-tree", object.id]);
  }

  /** Git follows links only within the commit, so none can lead to a file of this machine. */
  async #objects(paths: string[]): Promise<(GitObject | undefined)[]> {
    if (paths.length === 0) return [];
    const { history, start } = this.#now;
    const output = await history.git.bytes(
      ["cat-file", "--batch=%(objecttype) %(objectsize) %(objectname)", "--follow-symlinks"],
      {
        input: paths.map((path) => `${start.checkpoint}:${path.replaceAll("\n", " ")}\n`).join(""),
      },
    );
    let offset = 0;
    return paths.map(() => {
      const from = output.indexOf("\n", offset) + 1;
      // A broken link has a type and a size too, and a missing path has neither.
      const [, type, size, id = ""] =
        /^(\w+) (\d+) ?(\w*)\n/.exec(output.toString("utf8", offset, from)) ?? [];
      offset = type ? from + Number(size) + 1 : from;
      return type ? { type, id, bytes: output.subarray(from, offset - 1) } : undefined;
    });
  }
}
