import { execFile } from "node:child_process";
import * as fs from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { promisify } from "node:util";
import { z } from "zod";
import type { SandboxSettings } from "../../config/settings.ts";
import { createWhole, entryAt, keepNewest, remove } from "../files/disk.ts";
import type { TreeEntry } from "../git/git.ts";
import { mergeInto, type Outcome } from "./products.ts";

const manifestSchema = z.object({
  /** The workspace in which set-up ran. */
  root: z.string(),
  products: z.array(z.string()),
  /** The text files that spell out `root`, as the scripts of a virtual environment do. */
  rooted: z.array(z.string()),
  /** The links that lead into `root`. */
  links: z.array(z.string()),
  outcome: z.custom<Outcome>().optional(),
});

type Cached = Pick<z.output<typeof manifestSchema>, "products" | "outcome">;

/** The files that decide what an install brings. */
const LOCKFILES = [
  /\.lockb?$|-lock\.(json|yaml)$|\.lockfile$|\.gradle(\.kts)?$|(^|\/)requirements.*\.(txt|in)$/,
  /(^|\/)(package\.json|npm-shrinkwrap\.json|pyproject\.toml|setup\.(py|cfg)|Pipfile)$/,
  /(^|\/)(go\.(mod|sum|work)|Cargo\.toml|pom\.xml|Gemfile|composer\.json)$/,
];

const KEPT_PER_REPOSITORY = 3;

export function isLockfile(path: string): boolean {
  return LOCKFILES.some((pattern) => pattern.test(path));
}

/** A script that a command names, as in `./scripts/setup.sh`, decides as much as a lockfile. */
export function filesNamedIn(script: string, part: string, entries: TreeEntry[]): TreeEntry[] {
  const named = new Set(script.split(/[\s;&|"']+/).map((word) => posix.join(part, word)));
  return entries.filter(({ path }) => named.has(path));
}

/** What is installed on one kind of machine may not run on another. */
export function machineOf({ kind, image }: SandboxSettings): unknown[] {
  return [[process.platform, process.arch, process.versions.modules], kind, image];
}

/** The system's own programs, which walk 50,000 files several times as fast as Node does. */
async function system(argv: string[], cwd: string, signal: AbortSignal): Promise<string[]> {
  const [program = "", ...args] = argv;
  const env = { PATH: process.env.PATH, LC_ALL: "C" };
  const { stdout } = await promisify(execFile)(program, args, {
    cwd,
    env,
    signal,
    maxBuffer: 2 ** 28,
  }).catch((error: { code?: unknown }) => {
    // grep has found nothing.
    if (program === "grep" && error.code === 1) return { stdout: "" };
    throw error;
  });
  return stdout.split("\0").filter(Boolean);
}

export async function storeProducts(
  cache: string,
  workspace: string,
  cached: Cached,
  signal: AbortSignal,
): Promise<void> {
  const root = await fs.realpath(workspace);
  await createWhole(cache, async (draft) => {
    const files = join(draft, "files");
    await fs.mkdir(files);
    for (const path of cached.products) {
      await fs.mkdir(dirname(join(files, path)), { recursive: true });
      // A real copy, never a hard link, so that no thread can change what another one runs.
      await system(["cp", "-a", join(root, path), join(files, path)], draft, signal);
    }
    const grep = ["grep", "-rlIF", "--null", "-D", "skip", "-e", root, "."];
    const rooted = await system(grep, files, signal);
    const links: string[] = [];
    for (const link of await system(["find", ".", "-type", "l", "-print0"], files, signal)) {
      if ((await fs.readlink(join(files, link))).includes(root)) links.push(link);
    }
    const manifest = { ...cached, root, rooted, links };
    await fs.writeFile(join(draft, "manifest.json"), JSON.stringify(manifest));
  });
  await keepNewest(dirname(cache), KEPT_PER_REPOSITORY);
}

/**
 * Copies the cached products into a work tree, whose own files stay. Undefined when none are cached.
 * The copy is made beside the tree, so `checkOut` can write the tree meanwhile.
 */
export async function restoreProducts(
  cache: string,
  workspace: string,
  signal: AbortSignal,
  checkOut?: () => Promise<void>,
): Promise<Cached | undefined> {
  const root = await fs.realpath(workspace);
  const copy = join(dirname(root), "restoring");
  const copying = copyOut(cache, copy, root, signal);
  const checkingOut = checkOut?.();
  await Promise.allSettled([copying, checkingOut]);
  await checkingOut;
  const cached = await copying;
  if (cached) await mergeInto(copy, root);
  return cached;
}

async function copyOut(
  cache: string,
  copy: string,
  root: string,
  signal: AbortSignal,
): Promise<Cached | undefined> {
  if (!(await entryAt(cache))) return undefined;
  try {
    await fs.utimes(cache, new Date(), new Date());
    const text = await fs.readFile(join(cache, "manifest.json"), "utf8");
    const manifest = manifestSchema.parse(JSON.parse(text));
    await remove(copy);
    await system(["cp", "-a", "files", copy], cache, signal);
    await relocate(copy, manifest, root);
    return manifest;
  } catch {
    // It is damaged, or another process has just dropped it. Installing afresh mends both.
    await remove(copy);
    signal.throwIfAborted();
    await remove(cache);
    return undefined;
  }
}

/** An editable install would otherwise load the code of the tree that it was made in. */
async function relocate(
  copy: string,
  { root: old, rooted, links }: z.output<typeof manifestSchema>,
  root: string,
): Promise<void> {
  // Latin-1 keeps every other byte as it is.
  const [from = "", to = ""] = [old, root].map((path) => Buffer.from(path).toString("latin1"));
  const rewrite = async (place: string): Promise<void> => {
    const [{ mode }, text] = await Promise.all([fs.stat(place), fs.readFile(place, "latin1")]);
    await fs.rm(place);
    await fs.writeFile(place, text.split(from).join(to), { encoding: "latin1", mode });
  };
  for (let at = 0; at < rooted.length; at += 64) {
    await Promise.all(rooted.slice(at, at + 64).map((path) => rewrite(join(copy, path))));
  }
  for (const place of links.map((path) => join(copy, path))) {
    const target = await fs.readlink(place);
    await fs.rm(place);
    await fs.symlink(target.split(old).join(root), place);
  }
}
