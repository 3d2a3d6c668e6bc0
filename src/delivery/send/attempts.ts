import type { Post } from "../../ports/chat.ts";
import type { PostRecord } from "../../ports/store.ts";

/** The attempts at an uncertain post or a live reply, stored so that it can be found again. It holds no words of people or agents. */
export interface Attempts {
  /** The event that the post shows, or for a live reply the last before it. */
  seq?: number | undefined;
  /** A system notice, which cannot be rendered again from an event. */
  remark?: Post | undefined;
  /** Who writes a live reply. */
  role?: string | undefined;
  /** The id of the post before it. */
  after?: string | undefined;
  /** When it was last written. */
  at: number;
  /** How many writes may have landed, and how many were answered with a failure. */
  sends: number;
  failures: number;
  /** The recorded message only says that the post was given up. */
  isDropped?: boolean;
}

export function attemptsOf(record: PostRecord | undefined): Attempts | undefined {
  return record?.shown?.startsWith("{") ? JSON.parse(record.shown) : undefined;
}

export function withAttempts(record: PostRecord, attempts: Attempts): PostRecord {
  return { ...record, shown: JSON.stringify(attempts) };
}

/** Whether the post was given up, and at most an apology was posted in its place. */
export function isDropped(record: PostRecord): boolean {
  return record.state === "dropped" || attemptsOf(record)?.isDropped === true;
}
