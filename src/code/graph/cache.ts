import { randomUUID } from "node:crypto";
import { mkdir, open, readdir, rename, rm, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Pace } from "../../team/pace.ts";
import { FileFacts, type PackedFacts } from "../parse/facts.ts";

/** Raise it whenever the rules, the grammars or the format change. */
const VERSION = 2;
const ENDING = `.v${VERSION}.pack`;
const MAX_CACHE_BYTES = 512 * 2 ** 20;
const MAX_PACKS = 400;
const HEAD_BYTES = 4;

/** Each record's key, and its length in bytes. */
type Contents = [key: string, length: number][];

/**
 * Facts on disk. A pack is its table of contents' length, that table, and the records. Packs
 * appear whole and never change, so processes need no lock. One that cannot be read is a miss.
 */
export class FactCache {
  private readonly folder: string;

  constructor(folder: string) {
    this.folder = folder;
  }

  /** Adds what it has of `keys` to `found`. */
  async load(keys: Set<string>, found: Map<string, FileFacts>, pace: Pace): Promise<void> {
    const wanted = new Set(keys);
    const names = await readdir(this.folder).catch(() => []);
    for (const name of names.filter((entry) => entry.endsWith(ENDING))) {
      if (wanted.size === 0) return;
      const path = join(this.folder, name);
      for (const [key, record] of await readPack(path, wanted).catch(() => [])) {
        if (pace.isDue) await pace.rest();
        const facts = parseRecord(record);
        if (facts) found.set(key, facts);
        if (facts) wanted.delete(key);
      }
    }
  }

  /** A cache that cannot be written only costs time. */
  async store(records: Map<string, Buffer>): Promise<void> {
    if (records.size === 0) return;
    const contents: Contents = [...records].map(([key, record]) => [key, record.length]);
    const table = Buffer.from(JSON.stringify(contents));
    const head = Buffer.alloc(HEAD_BYTES);
    head.writeUInt32BE(table.length);
    const path = join(this.folder, randomUUID());
    try {
      await mkdir(this.folder, { recursive: true, mode: 0o700 });
      await writeFile(`${path}.draft`, Buffer.concat([head, table, ...records.values()]));
      await rename(`${path}.draft`, path + ENDING);
      await this.dropLeastUsed();
    } catch {
      await rm(`${path}.draft`, { force: true }).catch(() => {});
    }
  }

  /** Packs of other versions and drafts that a crash left are never used, so they go first. */
  private async dropLeastUsed(): Promise<void> {
    const names = (await readdir(this.folder)).filter((name) => /\.(pack|draft)$/.test(name));
    const packs = await Promise.all(
      names.map(async (name) => ({ name, entry: await stat(join(this.folder, name)) })),
    );
    packs.sort((a, b) => b.entry.mtimeMs - a.entry.mtimeMs);
    let bytes = 0;
    for (const [index, { name, entry }] of packs.entries()) {
      bytes += entry.size;
      if (bytes <= MAX_CACHE_BYTES && index < MAX_PACKS) continue;
      await rm(join(this.folder, name), { force: true });
    }
  }
}

async function readPack(path: string, wanted: Set<string>): Promise<[string, Buffer][]> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const read = async (position: number, length: number): Promise<Buffer> => {
      if (position + length > size) throw new Error("The pack is cut short.");
      return (await file.read(Buffer.alloc(length), 0, length, position)).buffer;
    };
    const tableLength = (await read(0, HEAD_BYTES)).readUInt32BE();
    const contents = JSON.parse((await read(HEAD_BYTES, tableLength)).toString()) as Contents;
    if (!contents.some(([key]) => wanted.has(key))) return [];
    const body = await read(HEAD_BYTES + tableLength, size - HEAD_BYTES - tableLength);
    await utimes(path, new Date(), new Date()).catch(() => {});
    const records: [string, Buffer][] = [];
    let offset = 0;
    for (const [key, length] of contents) {
      if (wanted.has(key)) records.push([key, body.subarray(offset, offset + length)]);
      offset += length;
    }
    return records;
  } finally {
    await file.close();
  }
}

export function parseRecord(record: Buffer): FileFacts | undefined {
  try {
    return new FileFacts(JSON.parse(record.toString()) as PackedFacts);
  } catch {
    return undefined;
  }
}
