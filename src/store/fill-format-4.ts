import { sql } from "kysely";
import type { DailyCost } from "../ports/ledger.ts";
import { dayOf, EARLIER, NO_COST, settledBy } from "../team/log/costs.ts";
import type { Logged } from "../team/log/events.ts";
import { apply } from "../team/log/fold.ts";
import { entryOf } from "../team/log/run-entries.ts";
import { currentRun, emptyState, findMessage } from "../team/log/state.ts";
import type { Person } from "../team/message.ts";
import { charge } from "../team/spend.ts";
import { fromRows } from "./event-rows.ts";
import { addCosts, NANOS_PER_USD, TOTAL } from "./ledger.ts";
import { saveRuns, toRunRow } from "./run-index.ts";
import type { Database, Tables } from "./schema.ts";

const THREADS_AT_ONCE = 100;
const USER = "user:";
/** Anything less is what rounding each call has left. */
const LEAST_USD = 1e-6;

interface StoredThread {
  id: number;
  platform: string;
  channel: string;
}

/** A person's day in format 3's ledger, with as much of it as no log has explained yet. */
interface Balance {
  platform: string;
  day: string;
  person: Person;
  usd: number;
}

const keyOf = (...parts: string[]): string => JSON.stringify(parts);

/** Reads each log once, for the list of runs and the breakdown of spend, which format 3 lacks. */
export async function fillFormat4(db: Database): Promise<void> {
  await mergeDayTotals(db);
  const balances = await readBalances(db);
  const names = new Map<string, string>();
  for await (const logs of logsIn(db)) {
    const runs: Tables["runs"][] = [];
    const costs: DailyCost[] = [];
    for (const [{ id, platform, channel }, events] of logs) {
      const explain = ({ id: person }: Person, at: number, usd: number): boolean => {
        const balance = balances.get(keyOf(platform, dayOf(at), person));
        if (balance) balance.usd -= usd;
        return balance !== undefined;
      };
      const state = emptyState();
      for (const event of events) {
        const run = currentRun(state);
        const { call, cost } = (run && settledBy(run, channel, event)) ?? {};
        if (call && cost && explain(cost.person, call.at, charge(cost)))
          costs.push({ ...cost, platform, day: dayOf(call.at) });
        apply(state, event);
      }
      for (const run of state.runs) {
        runs.push(toRunRow(id, entryOf(run, findMessage(state, run.task))));
        names.set(keyOf(platform, run.starter.id), run.starter.name);
        // These stay reserved until they end.
        for (const call of run.calls.values()) explain(run.starter, call.at, charge(call.reserved));
      }
    }
    await saveRuns(db, runs);
    await addCosts(db, costs);
  }
  const unexplained = [...balances.values()].filter(({ usd }) => usd >= LEAST_USD);
  const earlier = unexplained.map((balance) => {
    const { id } = balance.person;
    const person = { id, name: names.get(keyOf(balance.platform, id)) ?? id };
    return { ...NO_COST, ...balance, person, channel: EARLIER, team: EARLIER, model: EARLIER };
  });
  await addCosts(db, earlier);
}

/** Format 3 has a day's total for each platform. */
async function mergeDayTotals(db: Database): Promise<void> {
  const isOwnTotal = sql`account = ${TOTAL.account} and platform <> ${TOTAL.platform}`;
  await sql`insert into ledger (platform, day, account, nanos)
    select ${sql.lit(TOTAL.platform)}, day, account, sum(nanos) from ledger
    where ${isOwnTotal} group by day, account
    on conflict (platform, day, account) do update set nanos = ledger.nanos + excluded.nanos`.execute(
    db,
  );
  await sql`delete from ledger where ${isOwnTotal}`.execute(db);
}

async function readBalances(db: Database): Promise<Map<string, Balance>> {
  const rows = await db
    .selectFrom("ledger")
    .selectAll()
    .where("account", "like", `${USER}%`)
    .execute();
  return new Map(
    rows.map(({ platform, day, account, nanos }) => {
      const id = account.slice(USER.length);
      const balance = { platform, day, person: { id, name: id }, usd: nanos / NANOS_PER_USD };
      return [keyOf(platform, day, id), balance];
    }),
  );
}

/** Of the texts, only people's are read. */
async function* logsIn(db: Database): AsyncGenerator<[StoredThread, Logged[]][]> {
  for (let after = 0; ; ) {
    const threads = await db
      .selectFrom("threads")
      .select(["id", "platform", "channel"])
      .where("id", ">", after)
      .orderBy("id")
      .limit(THREADS_AT_ONCE)
      .execute();
    const last = threads.at(-1);
    if (!last) return;
    const isInPage = sql<boolean>`thread_id > ${after} and thread_id <= ${last.id}`;
    const inOrder = db.selectFrom("events").selectAll().orderBy("thread_id").orderBy("seq");
    const events = await inOrder.where(isInPage).execute();
    const written = db.selectFrom("texts").selectAll().where("owner", "is not", null);
    const texts = await written.where(isInPage).execute();
    yield threads.map((thread) => {
      const isOwn = (row: { thread_id: number }): boolean => row.thread_id === thread.id;
      return [thread, fromRows(events.filter(isOwn), texts.filter(isOwn))];
    });
    after = last.id;
  }
}
