import type { Thread } from "../../ports/store.ts";
import type { Environment } from "../../team/log/environment.ts";
import type { Run } from "../../team/log/state.ts";
import type { BlobStore, Workbench } from "../../team/workbench.ts";
import type { Host } from "../host.ts";

/** The run that may be handed to another team. */
export interface HandOffContext {
  host: Host;
  thread: Thread;
  blobs: BlobStore;
  env: Environment;
  run: Run;
  workbench: Workbench;
  /** The channel's standing instructions. */
  standing: string[];
  signal: AbortSignal;
}
