import { createHash } from "node:crypto";
import { lstat, readFile } from "node:fs/promises";
import { join } from "node:path";
import { type Corpus, type CorpusFile, isSearched, MAX_FILE_BYTES } from "../code/locate/corpus.ts";
import { gitAt, type ReadGit, readHistory } from "../code/locate/git-corpus.ts";
import { DEFAULT_DATA_FOLDER } from "../config/settings.ts";
import { scan } from "../workspace/checkpoints/scan.ts";

const MAX_PLAIN_FILES = 200_000;
const OPEN_AT_ONCE = 64;

/** A folder's files as they are now, committed or not. Nothing in it is written or run. */
export async function folderCorpus(folder: string, signal: AbortSignal): Promise<Corpus> {
  const git = gitAt("-C", folder);
  const checkout = await listCheckout(git, signal);
  const listed =
    checkout?.paths ??
    (await scan(folder, new Set(), new Set([DEFAULT_DATA_FOLDER]), MAX_PLAIN_FILES)).files;
  const paths = [...new Set(listed)].filter(isSearched).sort();
  const hashed = await inBatches(paths, signal, async (path): Promise<CorpusFile[]> => {
    const bytes = await readRegular(join(folder, path));
    return bytes ? [{ path, blob: blobOf(bytes) }] : [];
  });
  const files = hashed.flat();
  const pathOf = new Map(files.map(({ path, blob }) => [blob, path]));
  return {
    files,
    read: (blobs, until) =>
      inBatches(blobs, until, async (blob) => {
        const bytes = await readRegular(join(folder, pathOf.get(blob) ?? ""));
        // Caches go by the hash, so a file that was saved meanwhile must not pass for the old one.
        return bytes && blobOf(bytes) === blob ? bytes : undefined;
      }),
    history: async (until) => (checkout ? readHistory(git, "HEAD", checkout.prefix, until) : []),
  };
}

/** Undefined outside a checkout, in a folder that it ignores, and where git is not installed. */
async function listCheckout(
  git: ReadGit,
  signal: AbortSignal,
): Promise<{ paths: string[]; prefix: string } | undefined> {
  try {
    const prefix = (await git(["rev-parse", "--show-prefix"], { signal })).toString().slice(0, -1);
    const ignored = [
      "--exclude-standard",
      "--exclude=node_modules",
      `--exclude=${DEFAULT_DATA_FOLDER}`,
    ];
    const listing = await git(["ls-files", "-z", "--cached", "--others", ...ignored], { signal });
    const paths = listing.toString().split("\0").filter(Boolean);
    return paths.length > 0 ? { paths, prefix } : undefined;
  } catch {
    signal.throwIfAborted();
    return undefined;
  }
}

/** A link may lead out of the folder, and a pipe would never end. */
async function readRegular(path: string): Promise<Buffer | undefined> {
  const entry = await lstat(path).catch(() => undefined);
  if (!entry?.isFile() || entry.size > MAX_FILE_BYTES) return undefined;
  return readFile(path).catch(() => undefined);
}

export function blobOf(bytes: Buffer): string {
  return createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
}

async function inBatches<T>(
  items: string[],
  signal: AbortSignal,
  work: (item: string) => Promise<T>,
): Promise<T[]> {
  const results: T[] = [];
  for (let start = 0; start < items.length; start += OPEN_AT_ONCE) {
    signal.throwIfAborted();
    results.push(...(await Promise.all(items.slice(start, start + OPEN_AT_ONCE).map(work))));
  }
  return results;
}
