import type { ConsoleRecords } from "../adapters/console/records.ts";
import type { Logger } from "../ports/logger.ts";
import type { Backlog, Scheduler } from "../ports/scheduler.ts";
import type { Store } from "../ports/store.ts";
import { SqlConsoleRecords } from "./console-records.ts";
import type { Engine } from "./engine.ts";
import { SqlStore } from "./sql-store.ts";
import { Upkeep } from "./upkeep.ts";

export interface OpenedStore extends Store, Backlog, Pick<Engine, "tryHold"> {
  console: ConsoleRecords;
  upkeep: Upkeep;
  /** Only where several processes can share the threads. */
  sharedScheduler?(logger: Logger): Promise<Scheduler>;
}

export function storeOn(engine: Engine): OpenedStore {
  return Object.assign(new SqlStore(engine), {
    console: new SqlConsoleRecords(engine),
    upkeep: new Upkeep(engine),
    tryHold: engine.tryHold,
  });
}
