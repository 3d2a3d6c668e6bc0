export function describeError(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/**
 * The words of SQLite, of git, and of the system as Node and PostgreSQL pass them on.
 * When git cannot write a file that it checks out, it gives no cause.
 */
const DISK_FULL =
  /database or disk is full|out of diskspace|error: unable to write file |no space left on device|disk quota exceeded/i;

/** Failures that are further apart than this are reported as two. */
export const DISK_FULL_QUIET_MS = 120_000;

/** For a full disk that was found by measuring it. */
export class DiskFull extends Error {
  constructor() {
    super("There is no space left on device.");
  }
}

/** Takes an error, or a text that may quote one. */
export function isDiskFull(error: unknown): boolean {
  return DISK_FULL.test(describeError(error));
}
