import { statfsSync } from "node:fs";
import { DiskFull } from "../../team/util/errors.ts";

/** Space, and the number of files, which can run out first. */
export type Resource = "kb" | "files";

export interface Volume {
  free: Record<Resource, number>;
  /** What is free beyond the part that is kept for the database. Below zero, that part is in use. */
  spare: Record<Resource, number>;
  isFull: boolean;
}

const KEPT_SHARE = 0.1;
const LEAST_KEPT_KB = 8 * 1024;
const MOST_KEPT_KB = 512 * 1024;
const MOST_KEPT_FILES = 10_000;
const FULL_KB = 128;

export function volumeOf(folder: string): Volume {
  const { bsize, blocks, bavail, files, ffree } = statfsSync(folder);
  const kb = (count: number): number => Math.floor((count * bsize) / 1024);
  // Some file systems have no fixed number of files, and report 0.
  const free = { kb: kb(bavail), files: files === 0 ? Number.MAX_SAFE_INTEGER : ffree };
  const keptKb = Math.min(MOST_KEPT_KB, Math.max(LEAST_KEPT_KB, kb(blocks * KEPT_SHARE)));
  const keptFiles = Math.min(MOST_KEPT_FILES, files * KEPT_SHARE);
  const spare = { kb: free.kb - keptKb, files: free.files - keptFiles };
  return { free, spare, isFull: free.kb < FULL_KB || free.files === 0 };
}

/** Throws what a write would, so that the service waits for room and tries again. */
export function refuseFullVolume(folder: string): void {
  if (volumeOf(folder).isFull) throw new DiskFull();
}
