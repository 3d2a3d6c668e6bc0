import { setImmediate as nextTurn } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { totalSpend } from "../../../src/team/log/state.ts";
import { held, solo, writer } from "../support.ts";
import { openOffice } from "./office.ts";

/** It speaks until it is stopped, and every reply costs all that was reserved for it. */
const endless = {
  ...solo,
  name: "endless",
  roles: [
    { ...writer, watch: ["UserRequirement", "Check"] },
    { name: "Carl", watch: ["Draft"], actions: [{ name: "Check" }] },
  ],
};

function spender() {
  let calls = 0;
  return async () => {
    const word = `w${++calls} `;
    await nextTurn();
    return word.repeat(2000);
  };
}

/** What the model server would bill, whatever the service has booked. */
function billed(o, marker = "") {
  const mine = o.model.requests.filter((request) =>
    JSON.stringify(request.messages).includes(marker),
  );
  return Number(
    mine.reduce((sum, { maxOutputTokens }) => sum + maxOutputTokens / 10_000, 0).toFixed(6),
  );
}

describe("caps hold", () => {
  test("for each run, person and day, with all runs at once and again after a restart", async () => {
    const budget = { run: 0.25, user: 0.45, day: 1 };
    const o = await openOffice("slack", { budget, defaultTeam: "endless" }, spender(), [endless]);
    const people = [o.ana, o.ben, o.eve];
    const runs = people.flatMap((user) =>
      [1, 2, 3].map((n) => ({ user, thread: `${user}-run${n}` })),
    );
    const everyone = async (text) => {
      await Promise.all(
        runs.map(({ user, thread }) => o.send(user, `@Troupe ${text(thread)}`, { thread })),
      );
      await o.idle();
    };
    await everyone((thread) => `write ${thread}`);
    await o.restart();
    await everyone(() => "resume");

    expect(billed(o)).toBeLessThanOrEqual(1);
    expect(billed(o)).toBeGreaterThan(0.9);
    for (const user of people) expect(billed(o, `${user}-run`)).toBeLessThanOrEqual(0.45);
    for (const { thread } of runs) {
      expect(billed(o, thread)).toBeLessThanOrEqual(0.25);
      const run = await o.run(thread);
      expect([run.status, totalSpend(run).usd]).toEqual([
        "paused",
        expect.closeTo(billed(o, thread), 6),
      ]);
    }
  });

  test("for one person's concurrent runs, and leave others theirs", async () => {
    const budget = { run: 0.25, user: 0.45, day: 9 };
    const o = await openOffice("slack", { budget, defaultTeam: "endless" }, spender(), [endless]);
    await Promise.all(
      ["a", "b", "c", "d"].map((thread) => o.send(o.ana, "@Troupe by-ana", { thread })),
    );
    await o.say(o.ben, "@Troupe by-ben");
    expect([billed(o, "by-ana"), billed(o, "by-ben")]).toEqual([
      expect.closeTo(0.45, 3),
      expect.closeTo(0.25, 3),
    ]);
  });

  test("against calls that are cut short, with a restart after each", async () => {
    const budget = { run: 0.3, user: 0.2, day: 9 };
    const o = await openOffice("slack", { budget }, () => held("never").step());
    await o.send(o.ana, "@Troupe greet");
    const isPaused = async () => (await o.run())?.pause?.cause === "daily";
    for (let calls = 1; calls < 10 && !(await isPaused()); calls++) {
      await expect.poll(async () => o.model.requests.length === calls || isPaused()).toBe(true);
      await o.say(o.ana, "@Troupe stop");
      await o.restart();
      await o.send(o.ana, "@Troupe resume");
    }
    await o.idle();
    const run = await o.run();
    // A lost call is charged its whole output limit.
    expect([run.pause.cause, o.model.requests.length]).toEqual(["daily", 2]);
    expect(totalSpend(run).usd).toBeCloseTo(0.2);
  });
});

describe("a cap is raised", () => {
  test("by the starter within the daily caps, and by an admin beyond them", async () => {
    const o = await openOffice("slack");
    await o.say(o.ana, "@Troupe team=seat budget=11 greet");
    expect(o.last()).toMatch(/only an admin.*at most \$10\.00/);
    await o.say(o.ana, "@Troupe team=seat budget=9 greet");
    const capAfter = async (user, text) => {
      await o.say(user, `@Troupe ${text}`);
      const { capUsd, beyondCaps = false } = await o.run();
      return [capUsd, beyondCaps];
    };
    expect(await capAfter(o.ben, "budget +1")).toEqual([9, false]);
    expect(o.last()).toContain("who started this run");
    expect(await capAfter(o.ben, "budget 8")).toEqual([8, false]);
    expect(await capAfter(o.ana, "budget +2")).toEqual([10, false]);
    expect(await capAfter(o.ana, "budget +1")).toEqual([10, false]);
    expect(await capAfter(o.boss, "budget 20")).toEqual([20, true]);
    expect(await capAfter(o.ana, "budget 5")).toEqual([5, true]);
    expect(await capAfter(o.ana, "budget 9")).toEqual([9, false]);

    await o.say(o.boss, "@Troupe team=seat budget=50 greet", { thread: "u" });
    expect(await o.run("u")).toMatchObject({ capUsd: 50, beyondCaps: true });
  });

  test("by an admin to carry on a run that a daily cap paused, and that run alone", async () => {
    const o = await openOffice("slack", { budget: { run: 1, user: 0.01, day: 9 } });
    await o.say(o.ana, "@Troupe budget=0.5 greet");
    await o.say(o.ana, "@Troupe budget 1");
    expect((await o.run()).pause.cause).toBe("daily");
    expect(o.last()).toContain("An admin can carry it on");
    await o.say(o.boss, "@Troupe budget +1");
    expect((await o.run()).status).toBe("finished");
    await o.say(o.ana, "@Troupe again");
    expect((await o.run()).pause.cause).toBe("daily");
  });
});
