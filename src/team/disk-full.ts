import { describeError } from "./stage.ts";

/** SQLite's words, and the system's as Node, git and PostgreSQL pass them on. */
const DISK_FULL = /database or disk is full|no space left on device|disk quota exceeded/i;

/** Takes an error, or a text that may quote one. */
export function isDiskFull(error: unknown): boolean {
  return DISK_FULL.test(describeError(error));
}
