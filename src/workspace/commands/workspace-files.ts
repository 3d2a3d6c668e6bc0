// A command can leave links anywhere in its workspace, and this process is not confined, so nothing
// here follows one. Callers hold the workspace's lock: no command can swap a path once it is checked.

import { constants, type Dirent, readdirSync, type Stats } from "node:fs";
import { lstat, mkdir, open, rm, writeFile } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { decodeText } from "../../team/text/encoding.ts";
import { Pace } from "../../team/util/pace.ts";
import { SCRATCH_FOLDER } from "../sandbox/port.ts";

const LARGEST_FILE_BYTES = 32 * 2 ** 20;
const MOST_FILES = 50_000;
const NOT_SOURCE = /^(\..*|node_modules|target|vendor|venv|dist|__pycache__|testdata)$/;

/** What is at the path, or undefined when it is missing, outside the root or behind a link. */
export async function entryAt(root: string, path: string): Promise<Stats | undefined> {
  let current = root;
  let entry = await lstat(`${root}${sep}.`);
  for (const part of relative(root, path).split(sep).filter(Boolean)) {
    if (part === ".." || !entry.isDirectory()) return undefined;
    current = join(current, part);
    const next = await lstat(current).catch(() => undefined);
    if (!next || next.isSymbolicLink()) return undefined;
    entry = next;
  }
  return entry;
}

/** Undefined for anything but a plain file of a reasonable size. */
export async function readText(root: string, path: string): Promise<string | undefined> {
  const entry = await entryAt(root, path);
  if (!entry?.isFile() || entry.size > LARGEST_FILE_BYTES) return undefined;
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  const file = await open(path, flags).catch(() => undefined);
  try {
    return file && decodeText(await file.readFile()).text;
  } finally {
    await file?.close();
  }
}

/** The project's own files under a folder, relative to it, the shallowest first. */
export async function sourceFiles(root: string, folder: string): Promise<string[]> {
  if (!(await entryAt(root, folder))?.isDirectory()) return [];
  const files: string[] = [];
  const folders = [""];
  const pace = new Pace();
  for (const current of folders) {
    if (pace.isDue) await pace.rest();
    for (const entry of entriesIn(join(folder, current))) {
      if (NOT_SOURCE.test(entry.name)) continue;
      if (entry.isDirectory()) folders.push(join(current, entry.name));
      if (entry.isFile()) files.push(join(current, entry.name));
    }
    if (files.length > MOST_FILES) break;
  }
  return files;
}

function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** A real folder inside the scratch folder. Whatever else stands in its way is removed. */
export async function scratchFolder(root: string, name: string): Promise<string> {
  const folder = join(root, SCRATCH_FOLDER, name);
  for (const path of [join(root, SCRATCH_FOLDER), folder]) {
    if ((await entryAt(root, path))?.isDirectory()) continue;
    await rm(path, { force: true });
    await mkdir(path);
  }
  return folder;
}

/** For a path in a folder that `scratchFolder` gave. */
export async function replaceFile(path: string, text: string): Promise<void> {
  await rm(path, { force: true, recursive: true });
  await writeFile(path, text, { flag: "wx" });
}
