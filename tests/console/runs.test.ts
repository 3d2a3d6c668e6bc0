import { expect, test } from "vitest";
import { Runs } from "../../src/console/runs.ts";
import { dayOf } from "../../src/team/log/costs.ts";
import { openOffice } from "../threads/access/office.ts";
import { openPull } from "../threads/triggers/pull-request-rig.ts";

const KIM = { id: "kim", name: "Kim" };

async function open(platforms = ["slack"]) {
  const o = await openOffice("slack");
  const wake = (id: number) => o.service().wake(id);
  const runs = new Runs({ store: o.store, records: o.store.console, platforms, wake });
  const newest = async () => (await runs.list({}, 1)).runs[0];
  return {
    ...o,
    async view() {
      const { thread, id } = await newest();
      return runs.view(thread, id);
    },
    async order(action: string, amount?: string) {
      const { thread, id } = await newest();
      await runs.steer(thread, id, { action, amount }, KIM);
      await o.idle();
    },
  };
}

test("a top-up lifts the daily cap that holds a run, and the thread is told", async () => {
  const o = await open();
  const spent = { day: dayOf(Date.now()), accounts: { user: o.ana }, usd: 11 };
  await o.store.ledger.enter("slack", [spent]);
  await o.say(o.ana, "@Troupe team=seat greet");
  expect(await o.view()).toMatchObject({ status: "paused", topUp: { liftsDailyCaps: true } });
  await o.order("budget", "1");
  expect(await o.view()).toMatchObject({ status: "waiting", topUp: undefined });
  expect(o.said(/The operator.*lifted the daily caps/)).toHaveLength(1);
});

test("a bad amount, or an order to a finished run, is refused and leaves nothing in the thread", async () => {
  const o = await open();
  await o.say(o.ana, "@Troupe team=seat greet");
  for (const amount of ["", "0", "-1", "1e3", "2,50", "1 finish"])
    await expect(o.order("budget", amount)).rejects.toThrow("is not a budget");
  await o.order("finish");
  const { length } = await o.log();
  await expect(o.order("resume")).rejects.toThrow("finished now");
  expect(await o.log()).toHaveLength(length);
});

test("a resting run that no process here would take up offers nothing, and says why", async () => {
  const o = await open(["console"]);
  await o.say(o.ana, "@Troupe team=seat greet");
  expect(await o.view()).toMatchObject({ actions: [], whyNoActions: expect.any(String) });
  await expect(o.order("finish")).rejects.toThrow("does not run slack threads");
});

test.each([
  ["merged", (p) => p.shop.closePull(1, { merge: true })],
  ["closed", (p) => p.shop.closePull(1)],
  [undefined, (p) => p.say(p.ana, "@Troupe unfollow")],
])("a row has its pull request's state, which becomes %s", async (state, change) => {
  const p = await openPull();
  const runs = new Runs({ store: p.store, records: p.store.console });
  const shown = async () => (await runs.list({}, 9)).runs.map(({ pullRequest }) => pullRequest);
  const url = expect.stringMatching(/\/pull\/1$/);
  expect(await shown()).toEqual([{ url, state: "open" }]);
  await change(p);
  if (state) await p.poll();
  expect(await shown()).toEqual([{ url, state }]);
});
