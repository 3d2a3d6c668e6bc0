import Sqlite from "better-sqlite3";
import { describe, expect, test } from "vitest";
import type { OpenedStore } from "../../src/store/opened.ts";
import { openPostgresStore } from "../../src/store/postgres/open.ts";
import { openSqliteStore } from "../../src/store/sqlite/open.ts";
import { lacksPostgres } from "../support/postgres.ts";
import { closedAfterTest, scratch, sharedPostgres } from "./support.ts";

const OLDER_TOTALS = `insert into ledger (platform, day, account, nanos) values
  ('slack', 'd', 'day', 30e9), ('discord', 'd', 'day', 15e9), ('slack', 'c', 'day', 9e9)`;

async function expectOneTotal(store: OpenedStore) {
  const enter = (usd: number) =>
    store.enter("console", { day: "d", user: "u", usd, caps: { user: 50, day: 50 } });
  await expect(enter(6)).rejects.toMatchObject({ cap: "day", leftUsd: 5 });
  await enter(3);
  await expect(enter(3)).rejects.toMatchObject({ cap: "day", leftUsd: 2 });
}

test("what an older store counted for each platform today is part of the one total", async () => {
  const folder = scratch();
  const store = await closedAfterTest(openSqliteStore(folder));
  new Sqlite(`${folder}/troupe.db`).exec(OLDER_TOTALS).close();
  await expectOneTotal(store);
});

describe.skipIf(lacksPostgres)("PostgreSQL", () => {
  const postgres = sharedPostgres();
  test("takes an older store's totals over too", async () => {
    const url = await postgres().freshDatabase();
    const store = await closedAfterTest(openPostgresStore(url));
    await postgres().query(url, OLDER_TOTALS);
    await expectOneTotal(store);
  });
});
