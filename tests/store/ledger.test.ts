import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { openSqliteStore } from "../../src/store/sqlite.ts";
import { closedAfterTest, scratch } from "./support.ts";

test("what an older store counted for each platform today is part of the one total", async () => {
  const folder = scratch();
  const store = await closedAfterTest(openSqliteStore(folder));
  const older = new Sqlite(`${folder}/troupe.db`);
  older.exec(`insert into ledger (platform, day, account, nanos) values
    ('slack', 'd', 'day', 30e9), ('discord', 'd', 'day', 15e9), ('slack', 'c', 'day', 9e9)`);
  older.close();
  const enter = (usd: number) =>
    store.enter("console", { day: "d", user: "u", usd, caps: { user: 50, day: 50 } });
  await expect(enter(6)).rejects.toMatchObject({ cap: "day", leftUsd: 5 });
  await enter(3);
  await expect(enter(3)).rejects.toMatchObject({ cap: "day", leftUsd: 2 });
});
