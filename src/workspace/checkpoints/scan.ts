import type { Dirent } from "node:fs";
import { readdir } from "node:fs/promises";
import { join, posix } from "node:path";
import { Pace } from "../../team/util/pace.ts";
import { FolderReader } from "../files/folder-reader.ts";
import { type Git, nulSeparated } from "../git/git.ts";
import { SCRATCH_FOLDER } from "../sandbox/port.ts";

/** What tools leave behind, wherever it lies. Nobody misses it, so it is not named as left out. */
const CACHES = new Set([
  SCRATCH_FOLDER,
  "__pycache__",
  ".pytest_cache",
  ".mypy_cache",
  ".ruff_cache",
  ".hypothesis",
  ".coverage",
  ".nyc_output",
  ".gradle",
  ".DS_Store",
]);
const CACHE_ENDING = /\.(pyc|pyo|egg-info|tsbuildinfo)$/;
/** No tool leaves such a file at the top of its cache, so there it is the team's work. */
const SOURCE_ENDING = /\.(py|[cm]?[jt]sx?|sh|sql|gradle|kts?|java|go|rs|rb|c|h|cpp|html|css)$/;
const DEPENDENCY_FOLDERS = new Set(["node_modules", ".tox", ".nox", ".venv"]);

/** These are also names of source folders, so they count only beside the file of their build tool. */
const BUILD_FOLDERS = new Map([
  ["target", ["Cargo.toml", "pom.xml", "build.sbt"]],
  ["build", ["build.gradle", "build.gradle.kts", "setup.py"]],
]);

/** A folder that holds one of these is a cache or a virtual environment. */
const CACHE_MARKS = new Set(["CACHEDIR.TAG", "pyvenv.cfg"]);

/** A file of such a name decides whether other files count. */
const RULE_FILES = new Set([".gitignore", ...CACHE_MARKS, ...[...BUILD_FOLDERS.values()].flat()]);

export function isRuleFile(path: string): boolean {
  return RULE_FILES.has(posix.basename(path));
}

interface ScanOptions {
  /** The folders above `tracked`, if the caller has them. */
  trackedFolders?: Set<string>;
  /** One that has read the tree before. */
  reader?: FolderReader;
  /** Other paths are not looked at. */
  isWanted?: ((path: string) => boolean) | undefined;
}

interface Scan {
  /** Regular files and links. */
  files: string[];
  /** Pipes and the like under names that git opens, and would wait on for ever. */
  blockers: string[];
  /** What is passed over, but for caches and `skip`. A folder ends in a slash. */
  skipped: string[];
}

/** Every folder above the paths. */
export function foldersOf(paths: Iterable<string>): Set<string> {
  const folders = new Set<string>();
  for (const path of paths) {
    let folder = posix.dirname(path);
    for (; folder !== "." && !folders.has(folder); folder = posix.dirname(folder)) {
      folders.add(folder);
    }
  }
  return folders;
}

/**
 * Lists a folder without what is generated or in `skip`, though what is tracked always counts.
 * Git's own walk would take a nested repository for a submodule: it would lose its files, and
 * run git inside it, under settings that a command wrote.
 */
export async function scan(
  root: string,
  tracked: Set<string>,
  skip: Set<string>,
  maxFiles = Number.POSITIVE_INFINITY,
  { trackedFolders = foldersOf(tracked), isWanted, reader = new FolderReader() }: ScanOptions = {},
): Promise<Scan> {
  const found: Scan = { files: [], blockers: [], skipped: [] };
  const pace = new Pace();

  async function visit(folder: string): Promise<void> {
    if (pace.isDue) await pace.rest();
    const entries = reader.entriesOf(`${root}/${folder}`);
    const isCache = entries?.some((entry) => CACHE_MARKS.has(entry.name));
    if (!entries || (isCache && folder !== "" && !trackedFolders.has(folder))) {
      found.skipped.push(`${folder}/`);
      return;
    }
    for (const entry of entries) {
      const path = folder ? `${folder}/${entry.name}` : entry.name;
      if (isWanted && !isWanted(path)) continue;
      const isFile = entry.isFile() || entry.isSymbolicLink();
      if (isFile && tracked.has(path)) {
        found.files.push(path);
        continue;
      }
      const isSpecial = !isFile && !entry.isDirectory();
      const isKnown = tracked.has(path) || trackedFolders.has(path);
      const lowerName = entry.name.toLowerCase();
      if (!isKnown && skip.has(path)) continue;
      if (!isKnown && isCacheName(entry.name)) {
        const mayHoldWork = entry.isDirectory() && entry.name !== SCRATCH_FOLDER;
        const names = mayHoldWork ? await readdir(join(root, path)).catch(() => []) : [];
        for (const name of names)
          if (SOURCE_ENDING.test(name)) found.skipped.push(`${path}/${name}`);
        continue;
      }
      if (isSpecial && lowerName.startsWith(".git")) found.blockers.push(path);
      else if (isSpecial || lowerName === ".git" || (!isKnown && isGenerated(entry, entries))) {
        found.skipped.push(entry.isDirectory() ? `${path}/` : path);
      } else if (isFile) found.files.push(path);
      else await visit(path);
    }
    if (found.files.length > maxFiles) {
      throw new Error(`${root} holds more than ${maxFiles} files. Name a smaller folder.`);
    }
  }

  await visit("");
  return found;
}

export function isCacheName(name: string): boolean {
  return CACHES.has(name) || CACHE_ENDING.test(name);
}

function isGenerated(entry: Dirent, siblings: Dirent[]): boolean {
  if (DEPENDENCY_FOLDERS.has(entry.name)) return true;
  const buildFiles = BUILD_FOLDERS.get(entry.name);
  if (!buildFiles || !entry.isDirectory()) return false;
  return siblings.some((sibling) => buildFiles.includes(sibling.name));
}

/** The paths that no .gitignore file of the work tree excludes. */
export async function withoutIgnored(
  git: Git,
  paths: string[],
  config: Record<string, string> = {},
): Promise<string[]> {
  if (paths.length === 0) return [];
  // The prefix keeps a name that starts with a colon from being read as a pathspec.
  const input = nulSeparated(paths.map((path) => `./${path}`));
  const args = ["check-ignore", "--no-index", "-z", "--stdin"];
  const ignored = new Set(await git.list(args, { input, config, accept: [1] }));
  return paths.filter((path) => !ignored.has(`./${path}`));
}
