import { describe, expect, test, vi } from "vitest";
import { runTimers } from "../../src/threads/triggers/timer-loop.ts";
import { lacksPostgres } from "../support/postgres.ts";
import { sharedPostgres, twoViews } from "./support.ts";

const TIMER = { platform: "slack", kind: "digest", key: "a" };
const due = (store, now) => store.timers.claim(["slack"], now, now + 100);

describe("SQLite", () => contract(twoViews));

describe.skipIf(lacksPostgres)("PostgreSQL", () => {
  const postgres = sharedPostgres();
  contract(() => twoViews(postgres()));
});

function contract(open) {
  test("a due timer goes to one process, and to another once the first stops holding it", async () => {
    const [one, other] = await open();
    await one.timers.set(TIMER, 1000);
    await one.timers.ensure(TIMER, 5);
    await one.timers.set({ ...TIMER, platform: "discord" }, 1000);
    expect(await due(one, 999)).toEqual([]);
    const claims = (await Promise.all([due(one, 1000), due(other, 1000)])).flat();
    expect(claims).toMatchObject([{ ...TIMER, at: 1000 }]);
    await one.timers.hold(TIMER, 1200);
    expect(await due(other, 1199)).toEqual([]);
    const [second] = await due(other, 1200);
    await one.timers.settle(claims[0], undefined);
    expect(await due(one, 1250)).toEqual([]);
    await other.timers.settle(second, 2000);
    expect(await due(one, 2000)).toMatchObject([{ at: 2000 }]);
  });

  test("setting or cancelling a timer wins over its handler's answer", async () => {
    const [one, other] = await open();
    await one.timers.set(TIMER, 1000);
    const [first] = await due(one, 1000);
    await other.timers.set(TIMER, 1001);
    expect(await due(other, 1001)).toEqual([]);
    await one.timers.settle(first, undefined);
    const [second] = await due(one, 1001);
    await other.timers.cancel(TIMER);
    await one.timers.settle(second, 1002);
    expect(await due(one, 9000)).toEqual([]);
  });

  test("two processes call a handler once for each time that it asks for", async () => {
    const stores = await open();
    const calls = [];
    const digest = async (_host, { at }) => (calls.push(at) < 2 ? at + 1 : undefined);
    await stores[0].timers.set(TIMER, 1000);
    const stopping = new AbortController();
    const loops = stores.map((store) =>
      runTimers([{ store, chat: { platform: "slack" } }], { digest }, stopping.signal),
    );
    await vi.waitFor(() => expect(calls).toHaveLength(2), 20_000);
    stopping.abort();
    await Promise.all(loops);
    expect(calls).toEqual([1000, 1001]);
  });

  test("a handler whose process was frozen learns that the timer may be another's", async () => {
    const [store] = await open();
    const held = [];
    const digest = async (_host, _timer, _signal, isHeld) => {
      held.push(isHeld());
      const clock = vi.spyOn(performance, "now").mockReturnValue(performance.now() + 20_000);
      held.push(isHeld());
      clock.mockRestore();
    };
    await store.timers.set(TIMER, 1000);
    const stopping = new AbortController();
    const loop = runTimers([{ store, chat: { platform: "slack" } }], { digest }, stopping.signal);
    await vi.waitFor(() => expect(held).toHaveLength(2), 20_000);
    stopping.abort();
    await loop;
    expect(held).toEqual([true, false]);
  });
}
