import type { History } from "../checkpoints/history.ts";
import type { Source } from "./source.ts";
import type { Start } from "./start.ts";
import type { Update } from "./updates.ts";

/** A workspace as git has it, which is enough to describe or deliver it. */
export interface Snapshot {
  history: History;
  source: Source;
  /** With the base as the updates have moved it. */
  start: Start;
  /** The commit that the thread began at. */
  firstBase: string | undefined;
  updates: Update[];
  checkpoint: string;
}
