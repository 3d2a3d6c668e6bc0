import type { Run } from "../team/log/state.ts";

/** A run must meet all of these. */
export interface RunFilter {
  /** Each word is in the task, the team, the repository or the starter's name. Or it is the thread's id. */
  search?: string | undefined;
  statuses?: Run["status"][] | undefined;
  team?: string | undefined;
  /** When it started: from the first time, and before the second. */
  from?: number | undefined;
  to?: number | undefined;
}

/** Finds runs on every platform, and reads no log. */
export interface RunIndex {
  /** Those that need a person come first, then those that are working, each newest first. */
  find(filter: RunFilter, limit: number): Promise<{ thread: number; run: number }[]>;
  /** Those that have had a run, in order. */
  teams(): Promise<string[]>;
}
