import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { posix } from "node:path";
import { entryAt } from "../files/disk.ts";
import type { Git, TreeEntry } from "../git/git.ts";

/** What git stores in place of a file that is in Git LFS. */
export interface Pointer extends TreeEntry {
  text: string;
  /** The content's SHA-256. */
  oid: string;
  size: number;
}

const POINTER =
  /^version https:\/\/git-lfs\.github\.com\/spec\/v1\noid sha256:([0-9a-f]{64})\nsize (\d+)\n/;
const POINTER_BYTES = { least: 120, most: 1024 };

export function isPointer(text: string): boolean {
  return POINTER.test(text);
}

/** Reads next to nothing in a repository that does not use LFS. */
export async function findPointers(git: Git, entries: TreeEntry[]): Promise<Pointer[]> {
  const files = entries.filter(({ mode }) => mode.startsWith("100"));
  const read = (some: TreeEntry[]): Promise<Buffer[]> | Buffer[] =>
    some.length > 0 ? git.blobs(some.map(({ id }) => id)) : [];
  const rules = await read(files.filter(({ path }) => posix.basename(path) === ".gitattributes"));
  if (!rules.some((bytes) => bytes.includes("filter=lfs"))) return [];
  const small = (await git.sized(files)).filter(
    ({ size }) => size >= POINTER_BYTES.least && size <= POINTER_BYTES.most,
  );
  const contents = await read(small);
  return small.flatMap((entry, index) => {
    const text = String(contents[index]);
    const [, oid, size] = POINTER.exec(text) ?? [];
    return oid ? [{ ...entry, text, oid, size: Number(size) }] : [];
  });
}

export async function holdsContentOf(place: string, { oid, size }: Pointer): Promise<boolean> {
  const entry = await entryAt(place);
  if (!entry?.isFile() || entry.size !== size) return false;
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(place)) hash.update(chunk);
  return hash.digest("hex") === oid;
}
