import { copyFileSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { describe, expect, test } from "vitest";
import type { OpenedStore } from "../../src/store/opened.ts";
import { openPostgresStore } from "../../src/store/postgres/open.ts";
import { POSTGRES_STEPS } from "../../src/store/postgres/steps.ts";
import { databaseFile, openSqliteStore } from "../../src/store/sqlite/open.ts";
import { dayOf } from "../../src/team/log/costs.ts";
import { lacksPostgres } from "../support/postgres.ts";
import { fixtureFile } from "./fixtures/office.ts";
import { closedAfterTest, person, scratch, sharedPostgres } from "./support.ts";

const DAY = dayOf(0);
const team = { name: "pair", roles: [], maxTurns: 9 };
const call = { type: "call.started", role: "Bob", model: "big", reserved: { usd: 4 }, seen: 0 };
const LOG = [
  { type: "run.started", team, starter: person, task: "m", capUsd: 9 },
  { type: "message", message: { id: "m", from: "Ana", person, text: "=Ärger\0 im Shop" } },
  call,
  { type: "call.ended", call: 3, spend: { usd: 2 } },
  call,
];
/** Ana's $30 are a call of $2, a reservation of $4, and runs that have been deleted. */
const FORMAT_3_ROWS = `
  insert into ledger (platform, day, account, nanos) values
    ('slack', '${DAY}', 'day', 30e9), ('slack', '${DAY}', 'user:U1', 30e9),
    ('discord', '${DAY}', 'day', 15e9), ('discord', '${DAY}', 'user:7', 15e9);
  insert into threads (id, uid, platform, channel, thread, open) values (500, 'u', 'slack', 'C1', 't', 1);
  insert into events (thread_id, seq, at, body) values
    ${LOG.map((event, index) => `(500, ${index + 1}, 0, '${JSON.stringify(event)}')`).join()}`;

async function expectFilledIn({ ledger, runs }: OpenedStore) {
  const costs = (await ledger.costs(DAY)).filter(({ day }) => day === DAY);
  expect(costs.map((it) => [it.person.name, it.channel, it.model, it.usd].join()).sort()).toEqual([
    "7,,,15",
    "Ana,,,24",
    "Ana,C1,big,2",
  ]);
  const enter = (usd: number) =>
    ledger.enter("console", [{ day: DAY, accounts: { user: "u" }, usd, caps: { day: 50 } }]);
  await expect(enter(6)).rejects.toMatchObject({ cap: "day", leftUsd: 5 });
  await enter(3);
  await expect(enter(3)).rejects.toMatchObject({ cap: "day", leftUsd: 2 });
  expect(await runs.find({ search: "shop ÄRGER" }, 9)).toEqual([{ thread: 500, run: 1 }]);
  expect(await runs.teams()).toContain("pair");
}

test("format 3's spend becomes one total, broken down as far as its logs go", async () => {
  const folder = scratch();
  copyFileSync(fixtureFile(3), databaseFile(folder));
  new Sqlite(databaseFile(folder)).exec(FORMAT_3_ROWS).close();
  const store = await closedAfterTest(openSqliteStore(folder));
  await expectFilledIn(store);
  expect(await store.runs.find({ search: "greeting", statuses: ["finished"] }, 9)).toHaveLength(1);
});

describe.skipIf(lacksPostgres)("PostgreSQL", () => {
  const postgres = sharedPostgres();
  test("takes format 3's spend over too", async () => {
    const url = await postgres().freshDatabase();
    const format = "create table format (version integer not null); insert into format values (3)";
    await postgres().query(url, [format, ...POSTGRES_STEPS[0], FORMAT_3_ROWS].join(";"));
    await expectFilledIn(await closedAfterTest(openPostgresStore(url)));
  });
});
