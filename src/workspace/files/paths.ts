import { constants } from "node:fs";
import { mkdir, open, readlink, writeFile } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { entryAt } from "./disk.ts";

/** The request cannot be met, and the message says what to try instead. */
export class PathError extends Error {}

const MAX_LINKS = 40;
const MAX_READ_MB = 100;

/** A path of the repository, as seen from one of its folders. Both count from its root. */
export function pathFrom(folder: string, path: string): string {
  return relative(`/${folder}`, `/${path}`);
}

/**
 * The real place of a path, which need not exist. Links are followed a step at a time, and no
 * step may leave `root`. It holds only while the workspace's lock keeps commands out.
 */
export async function resolveInside(
  { root, cwd }: { root: string; cwd: string },
  path: string,
  lastLink: "follow" | "keep" = "follow",
): Promise<string> {
  if (path.includes("\0")) throw new PathError("A path cannot hold a NUL character.");
  const pending = relative(root, resolve(cwd, path)).split("/");
  let place = root;
  let links = 0;
  for (let name = pending.shift(); name !== undefined; name = pending.shift()) {
    if (name === ".." && place === root) {
      throw new PathError(
        `${path} leads outside the workspace. Use a path inside it, such as src/main.py.`,
      );
    }
    if (name.toLowerCase() === ".git") {
      throw new PathError(`${path} is git's own data, which is off limits. Use another path.`);
    }
    const next = join(place, name);
    const isKept = lastLink === "keep" && pending.length === 0;
    if (isKept || !(await entryAt(next))?.isSymbolicLink()) {
      place = next;
      continue;
    }
    if (++links > MAX_LINKS) throw new PathError(`${path} is a loop of links. Delete the link.`);
    const target = await readlink(next);
    if (isAbsolute(target)) place = root;
    pending.unshift(...(isAbsolute(target) ? relative(root, target) : target).split("/"));
  }
  return place;
}

/** The bytes at a resolved place, or undefined when nothing is there. `shown` names it in errors. */
export async function readRegular(place: string, shown: string): Promise<Buffer | undefined> {
  const size = await sizeOfRegular(place, shown);
  if (size === undefined) return undefined;
  if (size > MAX_READ_MB * 2 ** 20) {
    throw new PathError(`${shown} is over ${MAX_READ_MB} MB. Look into it with a command.`);
  }
  const file = await open(place, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    return await file.readFile();
  } finally {
    await file.close();
  }
}

/** Writes at a resolved place. An existing file keeps its mode. */
export async function writeRegular(
  place: string,
  shown: string,
  content: string | Uint8Array,
): Promise<void> {
  await sizeOfRegular(place, shown);
  await mkdir(dirname(place), { recursive: true });
  const { O_WRONLY, O_CREAT, O_TRUNC, O_NOFOLLOW, O_NONBLOCK } = constants;
  await writeFile(place, content, { flag: O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NONBLOCK });
}

async function sizeOfRegular(place: string, shown: string): Promise<number | undefined> {
  const entry = await entryAt(place);
  if (entry?.isDirectory()) throw new PathError(`${shown} is a folder. Name a file in it.`);
  if (entry && !entry.isFile()) {
    throw new PathError(`${shown} is a pipe, socket or device, not a file. Use another path.`);
  }
  return entry?.size;
}
