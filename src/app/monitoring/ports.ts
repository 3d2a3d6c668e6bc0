import type { ExpiryMail } from "../../ports/store.ts";

/** What probes, metrics and sweeps ask of the database. */
export interface Upkeep {
  /** Rejects unless a write goes through. */
  checkWritable(): Promise<void>;
  /** For each platform, how many runs are at work or wait for a slot. */
  lines(): Promise<Map<string, number>>;
  /** Erases what has had its time, in small steps. Each gives the number of threads that it erased. */
  expire(retentionMs: number | undefined, now: number, mail: ExpiryMail): AsyncIterable<number>;
  /** Those of the threads that exist. `mark` changes when one of their attachments is erased. */
  describe(
    uids: string[],
  ): Promise<{ uid: string; isBusy: boolean; lastAt: number; mark: string }[]>;
  /** Finishes erasures, down to the bytes in SQLite's files, as far as it can without waiting for another process. */
  purge(): Promise<void>;
}

/** This machine's copies of the threads' files, by the thread's uid. */
export interface Folders {
  list(): Promise<string[]>;
  /** Whether a copy is from before the erasure that left this mark. */
  predates(uid: string, mark: string): Promise<boolean>;
  remove(uid: string): Promise<void>;
}
