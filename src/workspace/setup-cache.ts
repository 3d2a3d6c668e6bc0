import { constants, type Stats } from "node:fs";
import * as fs from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { createWhole, entryAt, remove } from "./disk.ts";
import { resolveInside } from "./paths.ts";

interface Manifest {
  /** The workspace in which setup ran. */
  root: string;
  products: string[];
  /** The text files that spell out `root`, as the scripts of a virtual environment do. */
  rooted: string[];
}

const KEPT_PER_REPOSITORY = 3;
const MAX_TEXT_BYTES = 2 ** 20;
const MIN_SECRET_LENGTH = 8;

/** Where package managers write down credentials. */
const CREDENTIAL_FILE =
  /^(\..*rc(\.yml)?|\.env.*|.*credentials.*|auth\.\w+|settings\.xml|.*\.(conf|log))$/;

/** Everything at and under the paths, each folder before its contents. Links are not followed. */
async function* walk(root: string, paths: string[]): AsyncGenerator<[string, Stats]> {
  for (const path of paths) {
    const entry = await fs.lstat(join(root, path));
    yield [path, entry];
    if (!entry.isDirectory()) continue;
    const children = (await fs.readdir(join(root, path))).map((name) => join(path, name));
    yield* walk(root, children);
  }
}

async function smallText(path: string, entry: Stats): Promise<Buffer | undefined> {
  if (!entry.isFile() || entry.size > MAX_TEXT_BYTES) return undefined;
  const bytes = await fs.readFile(path);
  return bytes.includes(0) ? undefined : bytes;
}

/** A real copy, never a hard link, so that no thread can change what another one runs. */
async function copy(
  from: string,
  to: string,
  entry: Stats,
  relink = (target: string): string => target,
): Promise<void> {
  if (entry.isDirectory()) await fs.mkdir(to);
  else if (entry.isSymbolicLink()) await fs.symlink(relink(await fs.readlink(from)), to);
  else if (entry.isFile()) {
    await fs.copyFile(from, to, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
    // Build tools and Python's bytecode go by these times.
    await fs.utimes(to, entry.atime, entry.mtime);
  }
}

export async function removeLeakedSecrets(
  root: string,
  products: string[],
  values: string[],
): Promise<void> {
  const secrets = values.filter((value) => value.length >= MIN_SECRET_LENGTH);
  if (secrets.length === 0) return;
  for await (const [path, entry] of walk(root, products)) {
    if (!CREDENTIAL_FILE.test(basename(path))) continue;
    const text = await smallText(join(root, path), entry);
    if (secrets.some((secret) => text?.includes(secret))) await fs.rm(join(root, path));
  }
}

export async function storeProducts(
  cache: string,
  root: string,
  products: string[],
  signal: AbortSignal,
): Promise<void> {
  await createWhole(cache, async (draft) => {
    const manifest: Manifest = { root, products, rooted: [] };
    const files = join(draft, "files");
    for (const path of products) await fs.mkdir(dirname(join(files, path)), { recursive: true });
    for await (const [path, entry] of walk(root, products)) {
      signal.throwIfAborted();
      await copy(join(root, path), join(files, path), entry);
      if ((await smallText(join(root, path), entry))?.includes(root)) manifest.rooted.push(path);
    }
    await fs.writeFile(join(draft, "manifest.json"), JSON.stringify(manifest));
  });
  await dropOldest(dirname(cache));
}

/** Copies the cached products into a fresh work tree. Undefined when none are cached. */
export async function restoreProducts(
  cache: string,
  root: string,
  signal: AbortSignal,
): Promise<string[] | undefined> {
  if (!(await entryAt(cache))) return undefined;
  await fs.utimes(cache, new Date(), new Date());
  const manifest = JSON.parse(await fs.readFile(join(cache, "manifest.json"), "utf8")) as Manifest;
  const rooted = new Set(manifest.rooted);
  const files = join(cache, "files");
  const relocate = (text: string): string => text.split(manifest.root).join(root);
  for (const path of manifest.products) {
    // This commit may have a link where the cached one had a folder.
    const place = await resolveInside({ root, cwd: root }, path, "keep");
    await fs.mkdir(dirname(place), { recursive: true });
  }
  for await (const [path, entry] of walk(files, manifest.products)) {
    signal.throwIfAborted();
    if (rooted.has(path)) {
      const text = relocate(await fs.readFile(join(files, path), "utf8"));
      await fs.writeFile(join(root, path), text, { mode: entry.mode, flag: "wx" });
    } else await copy(join(files, path), join(root, path), entry, relocate);
  }
  return manifest.products;
}

async function dropOldest(folder: string): Promise<void> {
  const caches: { path: string; used: number }[] = [];
  for (const name of await fs.readdir(folder)) {
    const path = join(folder, name);
    if (!name.endsWith(".draft")) caches.push({ path, used: (await entryAt(path))?.mtimeMs ?? 0 });
  }
  caches.sort((a, b) => b.used - a.used);
  for (const { path } of caches.slice(KEPT_PER_REPOSITORY)) await remove(path);
}
