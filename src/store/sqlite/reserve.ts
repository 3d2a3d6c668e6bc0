import { appendFile, stat, statfs, truncate } from "node:fs/promises";
import { join } from "node:path";
import { isDiskFull } from "../../team/util/errors.ts";

const RESERVE_BYTES = 8 * 2 ** 20;
/** Enough for SQLite's index of its log, and for the log between two checkpoints. */
const WORKING_BYTES = 2 * 2 ** 20;

/**
 * A file of zeros beside the database. Even deleting rows takes room, so on a full disk a part of it
 * is given up, which lets Troupe start and erase.
 */
export class DiskReserve {
  readonly #folder: string;
  readonly #file: string;

  constructor(folder: string) {
    this.#folder = folder;
    this.#file = join(folder, "reserve");
  }

  /** Shrinks the file by as much as the disk lacks for SQLite to work. */
  async makeRoom(): Promise<void> {
    const [free, size] = await this.#measure();
    if (free >= WORKING_BYTES || size === 0) return;
    await truncate(this.#file, Math.max(0, size - (WORKING_BYTES - free)));
  }

  /** Whether the disk is full, with nothing left to give up. */
  async isSpent(): Promise<boolean> {
    const [free, size] = await this.#measure();
    return free + size < WORKING_BYTES / 8;
  }

  /** Grows the file back, to at most a quarter of the disk's room. */
  async refill(): Promise<void> {
    const [free, size] = await this.#measure();
    const missing = Math.floor(Math.min(RESERVE_BYTES, (free + size) / 4)) - size;
    if (missing <= 0 || free - missing < WORKING_BYTES) return;
    await appendFile(this.#file, Buffer.alloc(missing)).catch((error: unknown) => {
      if (!isDiskFull(error)) throw error;
    });
  }

  async #measure(): Promise<[free: number, size: number]> {
    const { bavail, bsize } = await statfs(this.#folder);
    const entry = await stat(this.#file).catch(() => undefined);
    return [bavail * bsize, entry?.size ?? 0];
  }
}
