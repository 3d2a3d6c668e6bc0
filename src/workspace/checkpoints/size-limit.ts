import { join } from "node:path";
import { entryAt } from "../files/disk.ts";
import type { Git } from "../git/git.ts";
import { refuseFullVolume, volumeOf } from "../sandbox/volume.ts";

export const MB = 2 ** 20;
const LIMIT_MB = 100;
/** In git, in the database, and in what is delivered. */
const COPIES = 3;
const MOST_NAMED = 10;

/** A change is more than may be stored. Its message tells the role what is undone. */
export class TooLarge extends Error {
  /** The files without which the rest can be kept. Empty when all of it has to go. */
  readonly paths: string[];

  constructor({ reason, largest, paths }: Excess) {
    const undone = paths.length > 0 ? largest : `every change, including ${largest}`;
    super(`${reason} Undone: ${undone}. Write large data to new files that .gitignore lists.`);
    this.paths = paths;
  }
}

interface Excess {
  reason: string;
  /** Their names and sizes. */
  largest: string;
  /** The few files without which the rest fits, if there are such. */
  paths: string[];
}

function describeSizes(files: { path: string; size: number }[]): string {
  return files.map(({ path, size }) => `${path} (${Math.ceil(size / MB)} MB)`).join(", ");
}

/** New and changed files go into the database whole, so their size is bounded. None of them is read. */
export async function findExcess(
  git: Git,
  root: string,
  paths: string[],
): Promise<Excess | undefined> {
  const files: { path: string; size: number }[] = [];
  for (const path of paths)
    files.push({ path, size: (await entryAt(join(root, path)))?.size ?? 0 });
  const total = files.reduce((sum, { size }) => sum + size, 0);
  const roomMb = Math.max(1, Math.floor(volumeOf(git.directory).spare.kb / 1024 / COPIES));
  const limitMb = Math.min(LIMIT_MB, roomMb);
  let over = total - limitMb * MB;
  if (over <= 0) return undefined;
  refuseFullVolume(git.directory);

  const named: typeof files = [];
  for (const file of files.sort((a, b) => b.size - a.size).slice(0, MOST_NAMED)) {
    if (over > 0) named.push(file);
    over -= file.size;
  }
  const why = roomMb < LIMIT_MB ? ", as the disk has little room" : "";
  return {
    reason:
      `${Math.ceil(total / MB)} MB of new and changed files is too much to keep: ` +
      `the limit is ${limitMb} MB at a time${why}.`,
    largest: describeSizes(named),
    paths: over <= 0 ? named.map(({ path }) => path) : [],
  };
}

/** A deliverable is packed in memory, where it takes several times its size. */
const DELIVERY_LIMIT_MB = 100;

export class TooLargeToDeliver extends Error {}

export function requireDeliverable(files: { path: string; size: number }[]): void {
  const total = files.reduce((sum, { size }) => sum + size, 0);
  if (total <= DELIVERY_LIMIT_MB * MB) return;
  const largest = files.toSorted((a, b) => b.size - a.size).slice(0, 5);
  throw new TooLargeToDeliver(
    `they come to ${Math.ceil(total / MB)} MB, and a deliverable may hold ${DELIVERY_LIMIT_MB} MB. ` +
      `The largest: ${describeSizes(largest)}. The work is kept: ask the team to shrink or remove them.`,
  );
}
