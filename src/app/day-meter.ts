import { existsSync } from "node:fs";
import type { Settings } from "../config/settings.ts";
import type { Ledger, LedgerEntry } from "../ports/ledger.ts";
import { dailyReason } from "../team/budget/meter.ts";
import { type Cost, dayOf, tallyOf } from "../team/log/costs.ts";
import { DailyCapReached } from "../team/log/environment.ts";
import { charge, type Meter, type Spend, withSettlement, worstCase } from "../team/spend.ts";
import { openStore } from "./store.ts";

const AT_THE_TERMINAL = { id: "terminal", name: "Terminal" };

/** Closing one of two stores on the same file would drop the other's locks, so they take turns. */
let lastEntry: Promise<unknown> = Promise.resolve();

function enter(settings: Settings, platform: string, entries: LedgerEntry[]): Promise<void> {
  const entered = lastEntry.then(async () => {
    const store = await openStore(settings);
    await store.ledger.enter(platform, entries).finally(() => store.close());
  });
  lastEntry = entered.catch(() => undefined);
  return entered;
}

/** Adds what a command pays for outside any run to the day's total. */
export function addToDay(settings: Settings, entry: Partial<LedgerEntry>): Promise<void> {
  return enter(settings, "terminal", [{ day: dayOf(Date.now()), accounts: {}, usd: 0, ...entry }]);
}

export function costOutsideRuns(model: string, spend: Spend): Cost {
  const whose = { person: AT_THE_TERMINAL, channel: "local", team: "No team", model };
  return { ...tallyOf({ spend }), ...whose };
}

/** Adds the costs in a program's own ledger to the settings' store, if there is one. It makes none. */
export async function copyCosts(from: Ledger, settings: Settings): Promise<void> {
  const { databaseFile } = await import("../store/sqlite/open.ts");
  if (settings.databaseUrl === undefined && !existsSync(databaseFile(settings.dataDir))) return;
  const costs = await from.costs(dayOf(0));
  const entries = costs.map((cost) => ({ day: cost.day, accounts: {}, usd: 0, cost }));
  if (costs[0]) await enter(settings, costs[0].platform, entries);
}

/** Holds a command that has no cap of its own to `budget.day`. */
export function dayMeter(settings: Settings): Meter {
  const caps = { day: settings.budget.day };
  return async (model, most, send) => {
    const day = dayOf(Date.now());
    const reserved = charge(worstCase(model, most));
    await addToDay(settings, { day, usd: reserved, caps }).catch((error: unknown) => {
      throw error instanceof DailyCapReached ? new Error(dailyReason(error)) : error;
    });
    return withSettlement(model, most, send, (spend) =>
      addToDay(settings, { day, usd: -reserved, cost: costOutsideRuns(model.name, spend) }),
    );
  };
}
