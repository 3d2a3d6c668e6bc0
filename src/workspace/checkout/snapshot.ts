import type { History } from "../checkpoints/history.ts";
import type { Source } from "./source.ts";
import type { Start } from "./start.ts";

/** A workspace as git has it, which is enough to describe or deliver it. */
export interface Snapshot {
  history: History;
  source: Source;
  start: Start;
  checkpoint: string;
}
