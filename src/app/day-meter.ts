import type { Settings } from "../config/settings.ts";
import type { LedgerEntry } from "../ports/store.ts";
import { dailyReason } from "../team/budget/meter.ts";
import { DailyCapReached } from "../team/log/environment.ts";
import { charge, type Meter, withSettlement, worstCase } from "../team/spend.ts";
import { dayOf } from "../threads/runner/thread-log.ts";
import { openStore } from "./store.ts";

/** Adds what a command pays for outside any run to the day's total. */
export async function addToDay(
  settings: Settings,
  entry: Pick<LedgerEntry, "usd"> & Partial<LedgerEntry>,
): Promise<void> {
  const store = await openStore(settings);
  try {
    await store.enter("terminal", { day: dayOf(Date.now()), user: "terminal", ...entry });
  } finally {
    await store.close();
  }
}

/** Holds a command that has no cap of its own to `budget.day`. */
export function dayMeter(settings: Settings): Meter {
  const caps = { user: Number.POSITIVE_INFINITY, day: settings.budget.day };
  return async (model, most, send) => {
    const day = dayOf(Date.now());
    const reserved = charge(worstCase(model, most));
    await addToDay(settings, { day, usd: reserved, caps }).catch((error: unknown) => {
      throw error instanceof DailyCapReached ? new Error(dailyReason(error)) : error;
    });
    return withSettlement(model, most, send, (spend) =>
      addToDay(settings, { day, usd: charge(spend) - reserved }),
    );
  };
}
