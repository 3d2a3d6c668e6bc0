import { sql } from "kysely";
import type { LedgerEntry } from "../ports/store.ts";
import { DailyCapReached } from "../team/log/environment.ts";
import type { Database } from "./schema.ts";

const NANOS_PER_USD = 1e9;
/** A person's id belongs to one platform, but the day's total is for all of them. */
const TOTAL = { platform: "all", account: "day" };

/** Must run inside a transaction, which a refusal rolls back. */
export async function enterAll(
  db: Database,
  platform: string,
  entries: LedgerEntry[],
): Promise<void> {
  // Around midnight, two transactions must not lock the two days in opposite orders.
  const byDay = entries.toSorted((a, b) => Number(a.day > b.day) - Number(a.day < b.day));
  for (const entry of byDay) await enter(db, platform, entry);
}

async function enter(db: Database, platform: string, entry: LedgerEntry): Promise<void> {
  const nanos = Math.round(entry.usd * NANOS_PER_USD);
  const { day, user, caps } = entry;
  const totals = await db
    .insertInto("ledger")
    // The day's row comes first, so that all entries of a day wait for the same lock.
    .values([
      { ...TOTAL, day, nanos },
      { platform, account: `user:${user}`, day, nanos },
    ])
    .onConflict((conflict) =>
      conflict
        .columns(["platform", "day", "account"])
        .doUpdateSet({ nanos: sql`ledger.nanos + excluded.nanos` }),
    )
    .returning(["account", "nanos"])
    .execute();
  const ofDay = totals.find(({ account }) => account === TOTAL.account);
  if (ofDay?.nanos === nanos) ofDay.nanos += await mergePlatformTotals(db, day);
  if (!caps) return;
  const [tightest] = totals
    .map((total) => {
      const cap = total === ofDay ? ("day" as const) : ("user" as const);
      return { cap, left: Math.floor(caps[cap] * NANOS_PER_USD) - (total.nanos - nanos) };
    })
    .sort((a, b) => a.left - b.left);
  if (tightest && tightest.left < nanos) {
    throw new DailyCapReached(tightest.cap, caps[tightest.cap], tightest.left / NANOS_PER_USD);
  }
}

/** Troupe 0.1.0 stored a total for each platform. The day's first entry adds those to the one total. */
async function mergePlatformTotals(db: Database, day: string): Promise<number> {
  const merged = await db
    .deleteFrom("ledger")
    .where((row) => row.and({ day, account: TOTAL.account }))
    .where("platform", "in", ["slack", "discord", "console"])
    .returning("nanos")
    .execute();
  const nanos = merged.reduce((sum, row) => sum + row.nanos, 0);
  await db
    .updateTable("ledger")
    .set((row) => ({ nanos: row("nanos", "+", nanos) }))
    .where((row) => row.and({ ...TOTAL, day }))
    .execute();
  return nanos;
}
