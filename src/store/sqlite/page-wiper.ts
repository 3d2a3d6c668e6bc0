import {
  closeSync,
  fdatasync,
  openSync,
  readSync,
  realpathSync,
  statSync,
  writeSync,
} from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import type Sqlite from "better-sqlite3";
import { giveWay } from "../../team/util/timing.ts";
import type { Database } from "../schema.ts";

/** A multiple of every page size. */
const STEP_BYTES = 2 ** 20;
const BUSY_TRIES = 10;
const BUSY_PAUSE_MS = 20;
/** The length of a b-tree page's header, by the page's first byte. See sqlite.org/fileformat2.html. */
const HEADER_BYTES: Record<number, number> = { 2: 12, 5: 12, 10: 8, 13: 8 };
/** Other pages start with a page number, whose first byte is 0 or 1 below this. */
const MOST_PAGES = 2 ** 25;

type Range = [start: number, end: number];

interface SharedFile {
  fd: number;
  users: Set<PageWiper>;
}

/**
 * Closing any descriptor of a file drops all of this process's locks on it, SQLite's too. So the
 * stores on one file share a descriptor, which the last of them closes.
 */
const descriptors = new Map<string, SharedFile>();

/**
 * SQLite zeroes a deleted row, but a row that once moved to another page can leave a copy in the unused
 * middle of the old one. No statement clears that but VACUUM, which holds up every write while it copies
 * the whole file. This zeroes those bytes in place, a step at a time. SQLite never reads them.
 *
 * A write between two steps can renumber a page into the part that is done. A copy in such a page
 * stays until the next wipe.
 */
export class PageWiper {
  readonly #database: Sqlite.Database;
  readonly #wal: string;
  readonly #inode: string;
  readonly #shared: SharedFile;

  constructor(database: Sqlite.Database) {
    const { dev, ino } = statSync(database.name, { bigint: true });
    this.#database = database;
    this.#wal = `${realpathSync(database.name)}-wal`;
    this.#inode = `${dev}:${ino}`;
    this.#shared = descriptors.get(this.#inode) ?? {
      fd: openSync(database.name, "r+"),
      users: new Set(),
    };
    this.#shared.users.add(this);
    descriptors.set(this.#inode, this.#shared);
  }

  /** False when another process, such as a backup, kept it from finishing. */
  async wipe(db: Database): Promise<boolean> {
    for (let offset = 0, tries = 0; tries < BUSY_TRIES; ) {
      await giveWay();
      const step = await this.#betweenTransactions(db, () => this.#step(offset));
      if (!step) {
        tries++;
        await sleep(BUSY_PAUSE_MS);
        continue;
      }
      // Off the event loop, or the next checkpoint would wait for these writes on it.
      if (step.wiped > 0) await promisify(fdatasync)(this.#shared.fd);
      if (step.isLast) return true;
      offset += STEP_BYTES;
      tries = 0;
    }
    return false;
  }

  /** Moves the write-ahead log into the file and empties it, unless another process is using it. */
  async emptyLog(db: Database): Promise<void> {
    await this.#betweenTransactions(db, () => this.#database.pragma("wal_checkpoint(truncate)"));
  }

  /** Only after the database has been closed. */
  close(): void {
    if (!this.#shared.users.delete(this) || this.#shared.users.size > 0) return;
    descriptors.delete(this.#inode);
    closeSync(this.#shared.fd);
  }

  /** Undefined when another process has a lock, since waiting for it would block the event loop. */
  #betweenTransactions<T>(db: Database, work: () => T): Promise<T | undefined> {
    return db.connection().execute(async () => {
      const timeout = this.#number("busy_timeout");
      this.#database.pragma("busy_timeout = 0");
      try {
        return work();
      } catch (error) {
        if (!String((error as { code?: string }).code).startsWith("SQLITE_BUSY")) throw error;
        return undefined;
      } finally {
        this.#database.pragma(`busy_timeout = ${timeout}`);
      }
    });
  }

  #step(offset: number): { wiped: number; isLast: boolean } | undefined {
    const database = this.#database;
    const { fd } = this.#shared;
    database.pragma("wal_checkpoint(truncate)");
    const underWriteLock = database.transaction(() => {
      // With the write lock and an empty log, no process has anything to write to the file.
      if (statSync(this.#wal).size > 0) return undefined;
      this.#checkLayout();
      const pageBytes = this.#number("page_size");
      const left = this.#number("page_count") * pageBytes - offset;
      const bytes = Buffer.alloc(Math.max(0, Math.min(STEP_BYTES, left)));
      this.#requireWhole(readSync(fd, bytes, 0, bytes.length, offset), bytes.length);
      const gaps = dirtyGaps(bytes, pageBytes);
      for (const [start, end] of gaps) {
        const zeros = Buffer.alloc(end - start);
        this.#requireWhole(writeSync(fd, zeros, 0, zeros.length, offset + start), zeros.length);
      }
      if (gaps.length > 0) {
        // A cached page would bring the bytes back. A commit makes other connections drop theirs.
        database.pragma("shrink_memory");
        database.pragma(`user_version = ${this.#number("user_version")}`);
      }
      return { wiped: gaps.length, isLast: left <= STEP_BYTES };
    });
    return underWriteLock.immediate();
  }

  /** Refuses a file in which another kind of page could be taken for a b-tree's. */
  #checkLayout(): void {
    const fault =
      this.#number("auto_vacuum") !== 0
        ? "it has auto_vacuum on. Stop Troupe, and run `pragma auto_vacuum = none; vacuum` on it"
        : this.#number("page_count") >= MOST_PAGES && "it is too large. Move to PostgreSQL";
    if (fault) throw this.#error(fault);
  }

  /** After a short read or write the wipe must fail, so that it is repeated. */
  #requireWhole(done: number, wanted: number): void {
    if (done < wanted) throw this.#error("a read or a write of it was cut short");
  }

  #error(fault: string): Error {
    return new Error(`Erased text may be left in ${this.#database.name}: ${fault}.`);
  }

  #number(pragma: string): number {
    return Number(this.#database.pragma(pragma, { simple: true }));
  }
}

/** The unused middles of the b-tree pages, where they hold anything but zeros. */
function dirtyGaps(pages: Buffer, pageBytes: number): Range[] {
  const zeros = Buffer.alloc(pageBytes);
  const gaps: Range[] = [];
  for (let at = 0; at < pages.length; at += pageBytes) {
    const page = pages.subarray(at, at + pageBytes);
    const [start, end] = gapOf(page) ?? [0, 0];
    if (zeros.compare(page, start, end, 0, end - start) !== 0) gaps.push([at + start, at + end]);
  }
  return gaps;
}

/**
 * The bytes between a b-tree page's cell pointers and its cells. A damaged page has none, since a wrong
 * header would have rows zeroed that SQLite can still read.
 */
function gapOf(page: Buffer): Range | undefined {
  const header = HEADER_BYTES[page.readUInt8(0)];
  if (header === undefined) return undefined;
  const start = header + 2 * page.readUInt16BE(3);
  const end = page.readUInt16BE(5) || 65_536;
  const firstFreeBlock = page.readUInt16BE(1) || end;
  if (start >= end || end > page.length || firstFreeBlock < end) return undefined;
  for (let pointer = header; pointer < start; pointer += 2) {
    if (page.readUInt16BE(pointer) < end) return undefined;
  }
  return [start, end];
}
