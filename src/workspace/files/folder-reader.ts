import { type Dirent, lstatSync, readdirSync } from "node:fs";
import { errorCode } from "./disk.ts";

/** The coarsest file systems keep times to this, so a newer folder could change again unnoticed. */
const SETTLED_MS = 2000;

/**
 * Lists folders, and lists one again only when its time of change has moved, which no command can set
 * back. It does not await, as a folder takes far less time to read than to hand to another thread.
 */
export class FolderReader {
  readonly #known = new Map<string, { ino: number; ctimeMs: number; entries: Dirent[] }>();

  /** Undefined for a name that is not UTF-8, or a path longer than the system allows. */
  entriesOf(folder: string): Dirent[] | undefined {
    try {
      const { ino, ctimeMs } = lstatSync(folder);
      const known = this.#known.get(folder);
      if (known?.ino === ino && known.ctimeMs === ctimeMs) return known.entries;
      const isSettled = Date.now() - ctimeMs > SETTLED_MS;
      const entries = readdirSync(folder, { withFileTypes: true });
      if (isSettled) this.#known.set(folder, { ino, ctimeMs, entries });
      return entries;
    } catch (error) {
      if (errorCode(error) === "ENOENT" || errorCode(error) === "ENAMETOOLONG") return undefined;
      throw error;
    }
  }
}
