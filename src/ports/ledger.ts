import type { Cost } from "../team/log/costs.ts";
import type { AccountKind } from "../team/log/environment.ts";

/** The id of one account of each kind. An id belongs to one platform. */
export type Accounts = Partial<Record<Exclude<AccountKind, "day">, string>>;

/** A change to the day's total, which is one for all platforms, and to some accounts' share of it. */
export interface LedgerEntry {
  day: string;
  accounts: Accounts;
  /** Reserves this much, or gives it back. */
  usd: number;
  /** A reservation is refused unless it fits under each of these. */
  caps?: Partial<Record<AccountKind, number>> | undefined;
  /** What a call turned out to cost, which is charged on top of `usd`. */
  cost?: Cost;
}

export interface DailyCost extends Cost {
  day: string;
  platform: string;
}

/** It holds no text, and outlives the runs that it counts. */
export interface Ledger {
  /** For a spend outside the store's threads. Rejects with DailyCapReached when it does not fit. */
  enter(platform: string, entries: LedgerEntry[]): Promise<void>;
  /** The calls that have ended, from this day on. Oldest first. */
  costs(since: string, of?: { platform: string; person: string }): Promise<DailyCost[]>;
  /** For each day from this one on, what its cap counts: the costs, and the reservations of open calls. */
  charged(
    since: string,
    of?: { platform: string; kind: keyof Accounts; id: string },
  ): Promise<Map<string, number>>;
}
