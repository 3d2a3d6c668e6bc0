import type { ConsoleRecords } from "../adapters/console/records.ts";
import type { Logger } from "../ports/logger.ts";
import type { Backlog, Scheduler } from "../ports/scheduler.ts";
import type { LedgerEntry, Store } from "../ports/store.ts";
import { SqlConsoleRecords } from "./console-records.ts";
import { type Engine, transact } from "./engine.ts";
import { enterAll } from "./ledger.ts";
import { SqlStore } from "./sql-store.ts";
import { Upkeep } from "./upkeep.ts";

export interface OpenedStore extends Store, Backlog {
  console: ConsoleRecords;
  upkeep: Upkeep;
  /** For a spend outside any run. Rejects with DailyCapReached when it does not fit its caps. */
  enter(platform: string, entry: LedgerEntry): Promise<void>;
  /** Only where several processes can share the threads. */
  sharedScheduler?(logger: Logger): Promise<Scheduler>;
}

export function storeOn(engine: Engine): OpenedStore {
  return Object.assign(new SqlStore(engine), {
    console: new SqlConsoleRecords(engine),
    upkeep: new Upkeep(engine),
    async enter(platform: string, entry: LedgerEntry): Promise<void> {
      await transact(engine.db, (db) => enterAll(db, platform, [entry]));
      await engine.durable();
    },
  });
}
