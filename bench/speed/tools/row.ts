import type { Settings } from "../../../src/config/settings.ts";
import type { ToolResult } from "../../../src/team/tool.ts";
import type { Size } from "./trees.ts";

/** What a row has to work with, on one tree. */
export interface Rig {
  size: Size;
  /** For the row's own files. It is removed at the end. */
  folder: string;
  /** The repository, which `settings` names "bench". */
  origin: string;
  settings: Settings;
  /** A plain clone of it, for the floors. */
  clone: string;
  /** Calls a tool of one thread that is already at work. Rejects if the call fails. */
  call(tool: string, args?: Record<string, unknown>): Promise<ToolResult>;
}

/** A step of Troupe's, and the least that the same job takes. `round` counts up from 0. */
export interface Row {
  /** What `--tools` selects it by. */
  name: string;
  floorName: string;
  /** The most times its floor that it may take, on the large tree. */
  target?: number;
  /** For a slow step. The first round only warms up, and comes on top of these. */
  rounds?: number;
  /** Not timed. */
  prepare?(rig: Rig, round: number): Promise<unknown>;
  step(rig: Rig, round: number): Promise<unknown>;
  floor(rig: Rig, round: number): Promise<unknown>;
}
