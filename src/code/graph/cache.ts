import { mkdir, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import PQueue from "p-queue";
import { FileFacts } from "../parse/facts.ts";

/** Raise the number whenever the rules, the grammars or the format change. */
const ENDING = ".v3.json";
/** The cache's files, in this version or an earlier one. */
const CACHE_FILE = /\.(v\d+\.json|pack|draft)$/;
const MAX_CACHE_BYTES = 512 * 2 ** 20;
const OPEN_AT_ONCE = 8;

/**
 * Facts on disk, in one JSON file for each key. Processes need no lock: they all write the same
 * text for a key, and a half-written file does not parse. Any failure only costs a parse.
 */
export class FactCache {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Adds the facts of those `keys` that are cached to `found`. */
  async load(keys: string[], found: Map<string, FileFacts>): Promise<void> {
    await forEach(keys, async (key) => {
      found.set(key, new FileFacts(JSON.parse(await readFile(this.#pathOf(key), "utf8"))));
    });
  }

  /** `records` holds each key's `PackedFacts` as JSON. */
  async store(records: Map<string, string>): Promise<void> {
    if (records.size === 0) return;
    await mkdir(this.#folder, { recursive: true, mode: 0o700 }).catch(() => {});
    await forEach([...records], ([key, json]) => writeFile(this.#pathOf(key), json));
  }

  /** Deletes the files of other versions, and the least recently used ones beyond the size limit. */
  async prune(): Promise<void> {
    const names = await readdir(this.#folder).catch(() => []);
    const paths = names
      .filter((name) => CACHE_FILE.test(name))
      .map((name) => join(this.#folder, name));
    const current: { path: string; size: number; usedAt: number }[] = [];
    await forEach(paths, async (path) => {
      if (!path.endsWith(ENDING)) return rm(path);
      const { size, atimeMs, mtimeMs } = await stat(path);
      current.push({ path, size, usedAt: Math.max(atimeMs, mtimeMs) });
    });
    let bytes = 0;
    for (const { path, size } of current.sort((a, b) => b.usedAt - a.usedAt)) {
      bytes += size;
      if (bytes > MAX_CACHE_BYTES) await rm(path).catch(() => {});
    }
  }

  #pathOf(key: string): string {
    return join(this.#folder, key + ENDING);
  }
}

/** Ignores failures. The queue is kept short, as filling it at once would block the event loop. */
async function forEach<T>(items: T[], work: (item: T) => Promise<void>): Promise<void> {
  const queue = new PQueue({ concurrency: OPEN_AT_ONCE });
  for (const item of items) {
    await queue.onSizeLessThan(OPEN_AT_ONCE);
    queue.add(() => work(item)).catch(() => {});
  }
  await queue.onIdle();
}
