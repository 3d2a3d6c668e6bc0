import { expect, test } from "vitest";
import { spendView } from "../../src/console/spend.ts";
import { openSqliteStore } from "../../src/store/sqlite/open.ts";
import { EARLIER, NO_COST } from "../../src/team/log/costs.ts";
import { closedAfterTest } from "../store/support.ts";
import { openOffice } from "../threads/access/office.ts";

const NOW = Date.parse("2030-03-30T23:59:59Z");
const CAPS = { budget: { user: 10, day: 50 }, access: { slack: {}, discord: {} } };

async function open() {
  const { ledger } = await closedAfterTest(openSqliteStore());
  const pay = (platform: string, day: string, usd: number, more = {}) => {
    const whose = { person: { id: "1", name: "Ana" }, channel: "c", team: "dev", model: "big" };
    const cost = { ...NO_COST, ...whose, usd, calls: 1, ...more };
    return ledger.enter(platform, [{ day, accounts: { user: cost.person.id }, usd: 0, cost }]);
  };
  return { ledger, pay, view: () => spendView(ledger, CAPS, NOW) };
}

test("the 30 days end with today, and a person's cap is for one platform", async () => {
  const { pay, view } = await open();
  await pay("slack", "2030-02-28", 40);
  await pay("slack", "2030-03-01", 7);
  await pay("slack", "2030-03-30", 5, { person: { id: "1", name: "Ana Lee" } });
  await pay("discord", "2030-03-30", 0.2);
  await pay("terminal", "2030-03-30", 0.1);
  const { today, last30Days, days } = await view();
  expect([today.usd, last30Days.usd, days.length, days[0].usd]).toEqual([5.3, 12.3, 30, 7]);
  expect(today.by.person.map(({ ofCap }) => ofCap)).toEqual([0.5, 0.02, undefined]);
  expect(last30Days.by.person[0]).toMatchObject({ name: "Ana Lee", usd: 12 });
});

test("reservations count against the cap but not as spend, and the release's spend counts", async () => {
  const { ledger, pay, view } = await open();
  await pay("slack", "2030-03-30", 6, { channel: EARLIER, team: EARLIER, model: EARLIER });
  await ledger.enter("slack", [{ day: "2030-03-30", accounts: {}, usd: 4 }]);
  const { today } = await view();
  expect(today).toMatchObject({ usd: 6, reservedUsd: 4, ofCap: 0.2 });
  expect(today.by.model).toMatchObject([{ name: "Earlier spend", usd: 6 }]);
  expect(today.notes.join()).toMatch(/\$4\.00 is reserved.*\$6\.00.*before the upgrade/);
});

test("an empty ledger gives zeros", async () => {
  const view = await (await open()).view();
  expect(view.today).toMatchObject({ usd: 0, savedShare: 0, ofCap: 0, notes: [] });
  expect(view.last30Days.caching).toBe("0% of the input came from a cache.");
});

test("`status` outside a thread gives only the asker's own day", async () => {
  const o = await openOffice("slack");
  const day = new Date().toISOString().slice(0, 10);
  const whose = { person: { id: o.ana, name: "Ana" }, channel: "c", team: "dev", model: "big" };
  const cost = { ...NO_COST, ...whose, usd: 3 };
  await o.store.ledger.enter("slack", [{ day, accounts: { user: o.ana }, usd: 0, cost }]);
  expect((await o.command(o.ana, "status")).text).toContain("spent $3.00 of your $10.00 cap");
  expect((await o.command(o.ben, "status")).text).toContain("spent $0.00 of your $10.00 cap");
});
