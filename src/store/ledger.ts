import { sql } from "kysely";
import type { DailyCost, Ledger, LedgerEntry } from "../ports/ledger.ts";
import { type AccountKind, DailyCapReached } from "../team/log/environment.ts";
import { charge } from "../team/spend.ts";
import { type Engine, inBatches, transact } from "./engine.ts";
import type { Database, Tables } from "./schema.ts";

type CostRow = Tables["costs"];

export const NANOS_PER_USD = 1e9;
/** An account's id belongs to one platform, but the day's total is for all of them. */
export const TOTAL = { platform: "all", account: "day" };

export const COST_KEY = ["day", "platform", "person", "channel", "team", "model"] as const;
const COST_SUMS = [
  "nanos",
  "unpriced",
  "calls",
  "estimated_calls",
  "estimated_nanos",
  "input_tokens",
  "cached_tokens",
  "saved_nanos",
] as const;

/** The same both ways, so that giving a reservation back leaves nothing of it. */
function toNanos(usd: number): number {
  return Math.sign(usd) * Math.round(Math.abs(usd) * NANOS_PER_USD) || 0;
}

export class SqlLedger implements Ledger {
  readonly #engine: Engine;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  async enter(platform: string, entries: LedgerEntry[]): Promise<void> {
    await transact(this.#engine.db, (db) => enterAll(db, platform, entries));
    await this.#engine.durable();
  }

  async costs(...[since, of]: Parameters<Ledger["costs"]>): Promise<DailyCost[]> {
    let query = this.#engine.db.selectFrom("costs").selectAll().where("day", ">=", since);
    if (of) query = query.where((row) => row.and(of));
    return (await query.orderBy("day").execute()).map(fromCostRow);
  }

  async charged(...[since, of]: Parameters<Ledger["charged"]>): Promise<Map<string, number>> {
    const account = of ? { platform: of.platform, account: `${of.kind}:${of.id}` } : TOTAL;
    const query = this.#engine.db.selectFrom("ledger").select(["day", "nanos"]);
    const rows = await query
      .where((row) => row.and(account))
      .where("day", ">=", since)
      .execute();
    return new Map(rows.map(({ day, nanos }) => [day, nanos / NANOS_PER_USD]));
  }
}

/** Must run inside a transaction, which a refusal rolls back. */
export async function enterAll(
  db: Database,
  platform: string,
  entries: LedgerEntry[],
): Promise<void> {
  // Before the day's row is locked, which every thread waits for.
  await addCosts(
    db,
    entries.flatMap(({ day, cost }) => (cost ? { ...cost, day, platform } : [])),
  );
  // Around midnight, two transactions must not lock the two days in opposite orders.
  const byDay = entries.toSorted((a, b) => Number(a.day > b.day) - Number(a.day < b.day));
  for (const entry of byDay) await enter(db, platform, entry);
}

async function enter(db: Database, platform: string, entry: LedgerEntry): Promise<void> {
  const { day, accounts, caps, cost } = entry;
  const nanos = toNanos(entry.usd) + (cost ? toNanos(charge(cost)) : 0);
  const own = Object.entries(accounts).map(([kind, id]) => ({
    platform: kind === "dayRoutines" ? TOTAL.platform : platform,
    account: `${kind}:${id}`,
  }));
  const totals = await db
    .insertInto("ledger")
    // The day's row comes first, so that all entries of a day wait for the same lock.
    .values([TOTAL, ...own].map((account) => ({ ...account, day, nanos })))
    .onConflict((conflict) =>
      conflict
        .columns(["platform", "day", "account"])
        .doUpdateSet({ nanos: sql`ledger.nanos + excluded.nanos` }),
    )
    .returning(["account", "nanos"])
    .execute();
  const [tightest] = totals
    .flatMap((total) => {
      const kind = total.account.split(":")[0] as AccountKind;
      const capUsd = caps?.[kind];
      if (capUsd === undefined) return [];
      return { kind, capUsd, left: Math.floor(capUsd * NANOS_PER_USD) - (total.nanos - nanos) };
    })
    .sort((a, b) => a.left - b.left);
  if (tightest && tightest.left < nanos) {
    throw new DailyCapReached(tightest.kind, tightest.capUsd, tightest.left / NANOS_PER_USD);
  }
}

/** Adds to the breakdown alone. Must run inside a transaction. */
export async function addCosts(db: Database, costs: DailyCost[]): Promise<void> {
  // One statement may change a row only once, and all transactions must lock rows in one order.
  const byKey = new Map<string, CostRow>();
  for (const row of costs.map(toCostRow)) {
    const key = JSON.stringify(COST_KEY.map((column) => row[column]));
    for (const column of COST_SUMS) row[column] += byKey.get(key)?.[column] ?? 0;
    byKey.set(key, row);
  }
  const rows = [...byKey].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row);
  const sums = COST_SUMS.map((column) => [column, sql.raw(`costs.${column} + excluded.${column}`)]);
  const update = { ...Object.fromEntries(sums), name: sql`excluded.name` };
  for (const batch of inBatches(rows)) {
    const insert = db.insertInto("costs").values(batch);
    await insert.onConflict((conflict) => conflict.columns(COST_KEY).doUpdateSet(update)).execute();
  }
}

function toCostRow(cost: DailyCost): CostRow {
  const { day, platform, person, channel, team, model } = cost;
  return {
    day,
    platform,
    person: person.id,
    channel,
    team,
    model,
    // A migration writes to PostgreSQL without the driver that escapes these.
    name: person.name.replace(/[\0\uffff]/g, ""),
    nanos: toNanos(cost.usd),
    // A server may report any number, and these columns take only whole ones.
    unpriced: Math.round(cost.unpriced),
    calls: cost.calls,
    estimated_calls: cost.estimatedCalls,
    estimated_nanos: toNanos(cost.estimatedUsd),
    input_tokens: Math.round(cost.inputTokens),
    cached_tokens: Math.round(cost.cachedTokens),
    saved_nanos: toNanos(cost.savedUsd),
  };
}

function fromCostRow(row: CostRow): DailyCost {
  const { day, platform, channel, team, model, unpriced, calls } = row;
  return {
    day,
    platform,
    person: { id: row.person, name: row.name },
    channel,
    team,
    model,
    usd: row.nanos / NANOS_PER_USD,
    unpriced,
    calls,
    estimatedCalls: row.estimated_calls,
    estimatedUsd: row.estimated_nanos / NANOS_PER_USD,
    inputTokens: row.input_tokens,
    cachedTokens: row.cached_tokens,
    savedUsd: row.saved_nanos / NANOS_PER_USD,
  };
}
