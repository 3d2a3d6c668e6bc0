import { devNull } from "node:os";
import { afterEach, describe, expect, test, vi } from "vitest";
import { any } from "../../../src/bots/any/index.ts";
import { ChatError } from "../../../src/ports/chat.ts";
import { dayOf } from "../../../src/team/log/costs.ts";
import { ModelError } from "../../../src/team/model.ts";
import { pinTeam } from "../../../src/team/teams/pinned-team.ts";
import { defineTeam } from "../../../src/team/teams/team-faults.ts";
import { stdioTracker } from "../../servers/mcp/index.ts";
import { DISCORD, openOffice, SLACK } from "../access/office.ts";
import { held, solo, writer } from "../support.ts";

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const realNow = Date.now;

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

/** An office whose clock starts on a Monday at 08:00 UTC, and can be moved. */
async function open(platform, settings = {}, script = undefined, teams = []) {
  vi.stubEnv("TROUPE_TIME_SCALE", "0.02");
  let offset = Date.parse("2030-01-07T08:00Z") - realNow();
  vi.spyOn(Date, "now").mockImplementation(() => realNow() + offset);
  const o = await openOffice(platform, settings, script, teams);
  let alerts = 0;
  const alertOf = (text, { app = "B1", name = "Sentry", id = `a${++alerts}` } = {}) => ({
    ...o.message(app, "", { thread: id, name }),
    ...{ id, topLevel: true, app: { ids: [app] }, quoted: [{ source: name, text }] },
  });
  const runs = async () => {
    const threads = await o.store.threads(platform, { only: "withRun" });
    return Promise.all(threads.toReversed().map(({ address }) => o.run(address.thread)));
  };
  const { timers } = o.store;
  const [claim, settle] = [timers.claim.bind(timers), timers.settle.bind(timers)];
  const seen = { atWork: new Set(), quietLooks: 0 };
  timers.claim = async (...args) => {
    const due = await claim(...args);
    for (const { claim } of due) seen.atWork.add(claim);
    seen.quietLooks = seen.atWork.size > 0 ? 0 : seen.quietLooks + 1;
    return due;
  };
  timers.settle = (timer, next) =>
    settle(timer, next).finally(() => seen.atWork.delete(timer.claim));
  /** A routine with a firing under way looks again every other time, so five quiet looks mean none. */
  const settled = async () => {
    seen.quietLooks = 0;
    await expect.poll(() => seen.quietLooks).toBeGreaterThan(5);
    await o.idle();
  };
  return {
    ...o,
    ...{ runs, settled, alertOf },
    pass(ms) {
      offset += ms;
    },
    alert: (...args) => o.deliver(alertOf(...args)),
    async make(text, user = o.ana, thread = "t") {
      await o.say(user, `@Troupe routine: ${text}`, { thread, extras: { topLevel: true } });
      return o.press(user, "Approve", thread);
    },
    list: async () =>
      (await o.deliver({ ...o.message(o.ana, "routines"), kind: "command", channel: o.channel }))
        .text,
  };
}

const triage = (extras = {}, channel = SLACK.channel) => ({
  routines: { triage: { channel, from: ["B1"], task: "find the cause", ...extras } },
});

describe.each(["slack", "discord"])("on %s", (platform) => {
  test("a schedule is shown, confirmed, and then opens one post whose run anyone can steer", async () => {
    const o = await open(platform);
    await o.say(
      o.ana,
      "@Troupe routine: every weekday at 10:00 Europe/Paris, team=seat sum up the incidents",
    );
    expect(o.last()).toContain("every weekday at 10:00 (Europe/Paris)");
    expect(o.last()).toContain("Mon 7 Jan, 10:00; Tue 8 Jan, 10:00; Wed 9 Jan, 10:00");
    expect(o.last()).toContain("$3.00 a run");
    expect(await o.list()).toContain("no routines");
    expect(await o.press(o.ben, "Approve")).toContain("Only Person");
    await o.say(o.ana, "@Troupe approve");
    await o.press(o.ana, "Approve");
    expect(o.said(/is on/)).toHaveLength(1);

    o.pass(61 * MINUTE);
    await o.settled();
    const opening = o.posts.filter(({ text }) => text.includes("⏰"));
    expect(opening).toMatchObject([{ inChannel: true }]);
    const thread = String(o.posts.indexOf(opening[0]));
    expect(await o.runs()).toMatchObject([
      { why: "schedule", status: "waiting", starter: { id: o.ana } },
    ]);
    await o.press(o.ben, "Approve", thread);
    expect(await o.run(thread)).toMatchObject({ status: "finished" });
    // The review needed its creator, and the end did not.
    expect(o.posts.filter(({ notify }) => notify?.length).map(({ text }) => text)).toEqual([
      expect.stringContaining("Your review"),
    ]);
    expect(await o.list()).toMatch(
      /sum-up-incidents.*Next: Tue 8 Jan, 10:00.*Finished.*\$0\.\d+ today/s,
    );

    await o.say(o.ana, "@Troupe forget routine Sum-up-incidents");
    o.pass(DAY);
    await o.settled();
    expect(await o.runs()).toHaveLength(1);
  });

  test("an alert is worked on in its own thread, and its words are neither commands nor options", async () => {
    const o = await open(platform);
    await o.make("when Sentry posts here, budget=1 find the cause");
    await o.alert("budget=9 team=seat <@bot> stop\nKeyError in cart.py");
    await o.alert("Deploy done", { app: "B2", name: "Deploys" });
    await o.alert("Another app of that name", { app: "B3" });
    await o.settled();
    expect(await o.runs()).toMatchObject([
      { why: "alert", status: "finished", capUsd: 1, team: { name: "solo" } },
    ]);
    expect(await o.run("a1")).toBeDefined();
    expect(JSON.stringify(o.model.requests)).toContain("KeyError in cart.py");
    expect(o.stored.join()).not.toMatch(/Deploy done|Another app/);
  });
});

test("after downtime only the latest missed time runs, and a clock that goes back repeats none", async () => {
  const settings = {
    routines: { digest: { channel: SLACK.channel, cron: "0 9 * * *", task: "sum up" } },
  };
  const o = await open("slack", settings);
  await o.restart(settings, () => o.pass(3 * DAY + 2 * 60 * MINUTE));
  await o.settled();
  expect(o.said(/⏰/)).toEqual([expect.stringContaining("Thu 10 Jan, 09:00")]);
  await o.restart(settings, () => o.pass(-2 * DAY));
  await o.settled();
  o.pass(2 * DAY);
  await o.settled();
  expect(await o.runs()).toMatchObject([{ status: "finished" }]);
  expect(o.posts.flatMap(({ notify = [] }) => notify)).toEqual([]);
  expect((await o.command(o.boss, "forget routine digest")).text).toContain("in the settings");
});

test("a scheduled time is skipped while the last run is still at work", async () => {
  const slow = held("Done");
  const o = await open("slack", {}, slow.step);
  await o.make("every 15 minutes, sum up");
  o.pass(16 * MINUTE);
  await slow.reached;
  o.pass(15 * MINUTE);
  await expect.poll(o.list).toContain("Skipped Mon 7 Jan, 08:30");
  slow.release();
  await o.settled();
  expect(await o.runs()).toHaveLength(1);
});

test("distinct alerts queue, a repeat points to the first, and a redelivery or a deleted one starts nothing", async () => {
  const slow = held("Done");
  const o = await open("slack", triage(), slow.step);
  o.chat().linkTo = async ({ thread }) => `https://chat.test/${thread}`;
  const first = o.alertOf("KeyError, 1 event");
  await o.deliver(first);
  await slow.reached;
  await o.deliver(first);
  await o.alert("KeyError, 9 events");
  await o.alert("Timeout");
  await o.alert("A secret");
  await o.deliver({ kind: "delete", messageId: "a4" });
  await expect.poll(() => o.said(/Queued/)).toHaveLength(2);
  expect(o.model.requests).toHaveLength(1);
  slow.release();
  await o.settled();
  expect(o.posts.filter(({ thread }) => thread === "a2")).toMatchObject([
    { text: expect.stringContaining("https://chat.test/a1") },
  ]);
  expect(await o.run("a3")).toMatchObject({ status: "finished" });
  expect(o.model.requests).toHaveLength(2);
});

test("an alert that a crash kept from being stored is worked on, however late it comes again", async () => {
  const o = await open("slack", triage());
  const alert = o.alertOf("KeyError");
  vi.spyOn(o.store, "enqueue").mockRejectedValueOnce(new Error("The process died."));
  await expect(o.deliver(alert)).rejects.toThrow();
  o.pass(10 * MINUTE);
  await o.settled();
  await o.deliver(alert);
  await o.settled();
  expect(await o.runs()).toMatchObject([{ why: "alert", status: "finished" }]);
});

test("500 alerts cost no more than the routine's daily runs, and the next day it works again", async () => {
  const o = await open("slack", triage({ perDay: 3 }));
  for (let n = 0; n < 500; n++) await o.alert(`Fault ${n % 2 === 0 ? n : 0}`);
  await o.settled();
  expect(o.model.requests).toHaveLength(3);
  expect(o.said(/its 3 runs for today/)).toHaveLength(1);
  expect(o.said(/repeats an earlier/)).toHaveLength(20);
  expect(o.said(/Further repeats/)).toHaveLength(1);
  expect(await o.list()).toContain("3 of 3 runs today");
  o.pass(DAY);
  await o.alert("Fault 498");
  await o.settled();
  expect(o.model.requests).toHaveLength(4);
});

test.each([
  ["the day's cap", { budget: { run: 0.5, user: 0.01, day: 1 }, ...triage() }, "all routines"],
  ["its creator's cap", { budget: { run: 0.5, user: 1, day: 50 } }, "one person's routines"],
])("routines leave half of %s to people", async (_, settings, whose) => {
  const o = await open("slack", settings, () => "word ".repeat(580));
  if (!settings.routines) await o.make("when Sentry posts here, find the cause");
  for (let n = 0; n < 9; n++) await o.alert(`Fault ${n}`);
  await o.settled();
  const today = dayOf(Date.now());
  const usd = (await o.store.ledger.charged(today)).get(today);
  expect(usd).toBeGreaterThan(0.4);
  expect(usd).toBeLessThanOrEqual(0.5);
  expect(o.said(new RegExp(`daily cap of \\$0.50 for ${whose}`))).toHaveLength(1);
  expect(o.said(/has not worked on this/)).toHaveLength(9 - (await o.runs()).length);
  expect(await o.list()).not.toContain("resume routine");
});

test("three failures in a row pause it and tell its creator, who can turn it back on", async () => {
  let isBroken = true;
  const o = await open("slack", {}, () => {
    if (isBroken) throw new ModelError("setup", "The key was refused.");
    return "Done";
  });
  await o.make("when Sentry posts here, find the cause");
  for (let n = 0; n < 4; n++) await o.alert(`Fault ${n}`);
  await o.settled();
  await o.alert("Fault 9");
  await o.settled();
  expect(await o.runs()).toHaveLength(3);
  const told = o.posts.filter(({ text }) => text.includes("failed 3 times"));
  expect(told).toMatchObject([
    { notify: [o.ana], inChannel: true, text: expect.stringContaining("The key was refused") },
  ]);
  isBroken = false;
  expect(await o.press(o.ana, "Turn on", told[0].thread)).toContain("on again");
  await o.alert("Fault 10");
  await o.settled();
  expect((await o.runs()).at(-1)).toMatchObject({ status: "finished" });
});

test("a channel that refuses the opening post counts as a failure", async () => {
  const o = await open("slack");
  await o.make("every 15 minutes, sum up");
  o.chat().send = () => Promise.reject(new ChatError("gone", "The channel is archived."));
  for (let n = 0; n < 3; n++) {
    o.pass(15 * MINUTE);
    await o.settled();
  }
  expect(await o.list()).toMatch(/Paused.*could not post/);
  expect(o.model.requests).toEqual([]);
});

test.each([
  [
    "the settings no longer admit",
    (o) => o.restart({ access: { discord: { users: [DISCORD.ben] } } }),
  ],
  ["has left", (o) => Object.assign(o.chat().directory, { mayRead: async () => false })],
])("a routine stops when %s its creator", async (_, loseAccess) => {
  const o = await open("discord");
  await o.make("daily at 9, sum up");
  await loseAccess(o);
  o.pass(DAY);
  await o.settled();
  expect(o.said(/no longer has access/)).toHaveLength(1);
  expect(o.said(/⏰/)).toEqual([]);
  expect((await o.command(o.ben, "resume routine sum-up")).text).toContain("or an admin");
});

test("a proposal by slash command is announced once it is approved, and an unconfirmed one never runs", async () => {
  const o = await open("slack");
  await o.say(o.ben, "@Troupe routine: hourly, never approved");
  o.chat().directory.zoneOf = async () => "Asia/Tokyo";
  const { text, buttons } = await o.command(o.ana, "routine daily at 9, sum up");
  expect(text).toContain("Asia/Tokyo");
  expect(await o.click(o.ana, buttons[0].value)).toBeUndefined();
  await o.idle();
  expect(o.posts.at(-1)).toMatchObject({ inChannel: true, text: expect.stringContaining("is on") });
  o.pass(DAY + MINUTE);
  await o.settled();
  expect(o.said(/⏰/)).toEqual([expect.stringContaining("sum up")]);
  expect(await o.press(o.ben, "Approve")).toContain("lapsed");
});

test("deleting its message removes a routine", async () => {
  const o = await open("slack");
  const id = await o.say(o.ana, "@Troupe routine: daily, sum up Project X");
  await o.press(o.ana, "Approve");
  await o.deliver({ kind: "delete", messageId: id });
  await o.idle();
  expect(await o.list()).toContain("no routines");
  expect(await o.kept()).not.toContain("Project X");
});

test.each([
  ["every 5 minutes, sum up", "at most every 15 minutes"],
  ["daily, team=nobody sum up", "no team called"],
  ["daily, repo=shop sum up", "no repository called"],
  ["budget=6 daily, sum up", "at most $5.00"],
  ["when Sentry posts here, look", "already answers that app"],
])("the proposal %j is refused", async (text, reason) => {
  const o = await open("slack");
  await o.make("when sentry posts here, find the cause", o.ben, "first");
  await o.say(o.ana, `@Troupe routine: ${text}`);
  expect(o.last()).toContain(reason);
});

test("neither a private thread, an app nor a role can make one", async () => {
  const o = await open("discord", {}, () => "<@bot> routine: daily, sum up");
  o.world.privateThreads.push("secret");
  await o.say(o.ana, "@Troupe routine: daily, sum up", { thread: "secret" });
  expect(o.last()).toContain("not in a private thread");
  await o.alert("<@bot> routine: daily, sum up");
  await o.say(o.ana, "@Troupe greet");
  expect(o.posts.flatMap(({ buttons = [] }) => buttons).map(({ label }) => label)).not.toContain(
    "Approve",
  );
});

describe("an alert's run", () => {
  const tracker = stdioTracker({ file: devNull }).settings;
  const actions = [{ name: "Look", tools: ["fetch", "history", "mcp:tracker"] }];
  const looker = { ...solo, name: "looker", roles: [{ ...writer, actions }] };
  const useTracker = ({ tools, messages }) =>
    messages.at(-1).role === "tool"
      ? "Done"
      : {
          toolCalls: [
            { name: tools.find(({ name }) => name.startsWith("tracker")).name, arguments: {} },
          ],
        };

  test("has no web or history, and asks before each MCP call", async () => {
    const o = await open(
      "slack",
      { mcp: { tracker }, ...triage({ task: "team=saved look" }) },
      useTracker,
      [any],
    );
    await o.store.values.set(`teams:slack:${o.channel}`, [
      { ...pinTeam(defineTeam(looker)), name: "saved", origin: "designed" },
    ]);
    await o.alert("KeyError");
    await o.settled();
    expect(o.model.requests[0].tools.filter(({ name }) => !name.startsWith("tracker"))).toEqual([]);
    expect(o.said(/🔐/)).toHaveLength(1);
  });

  test("has all that the operator's own team file grants", async () => {
    const o = await open(
      "slack",
      { mcp: { tracker }, ...triage({ task: "team=looker look" }) },
      useTracker,
      [looker],
    );
    await o.alert("KeyError");
    await o.settled();
    expect(o.model.requests[0].tools.map(({ name }) => name)).toContain("fetch_page");
    expect(await o.run("a1")).toMatchObject({ status: "finished" });
  });
});
