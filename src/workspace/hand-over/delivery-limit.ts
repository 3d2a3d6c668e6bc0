import { describeSizes, MB } from "../checkpoints/size-limit.ts";

/** A deliverable is packed in memory, where it takes several times its size. */
const LIMIT_MB = 100;
const MOST_NAMED = 5;

export class TooLargeToDeliver extends Error {}

export function requireDeliverable(files: { path: string; size: number }[]): void {
  const total = files.reduce((sum, { size }) => sum + size, 0);
  if (total <= LIMIT_MB * MB) return;
  const largest = files.toSorted((a, b) => b.size - a.size).slice(0, MOST_NAMED);
  throw new TooLargeToDeliver(
    `they come to ${Math.ceil(total / MB)} MB, and a deliverable may hold ${LIMIT_MB} MB. ` +
      `The largest: ${describeSizes(largest)}. The work is kept: ask the team to shrink or remove them.`,
  );
}
