import { describe, expect, test } from "vitest";
import { fold } from "../../../src/team/log/fold.ts";
import { pinTeam } from "../../../src/team/teams/pinned-team.ts";
import { defineTeam } from "../../../src/team/teams/team-faults.ts";
import { isSpent } from "../../../src/threads/commands/in-thread.ts";
import { approve } from "../../../src/threads/commands/verdicts.ts";
import { held, solo, withSeat } from "../support.ts";
import { DISCORD, openOffice } from "./office.ts";

const NOT_YOURS = /Only the person who started/;
const STALE = /earlier step/;

describe("under steer: owners", () => {
  test("a bystander's words, commands and clicks do nothing", async () => {
    const o = await openOffice("discord");
    o.world.history = [o.message(o.ben, "said before the run")];
    await o.say(o.ana, "@Troupe team=seat greet");
    await o.say(o.ben, "PLANTED plain");
    expect(o.said(NOT_YOURS)).toEqual([]);
    for (const text of ["Wendy, PLANTED", "@Troupe finish", "@Troupe log"])
      await o.say(o.ben, text);
    expect(await o.press(o.ben, "Approve")).toMatch(NOT_YOURS);
    expect((await o.command(o.ben, "finish", { thread: "t" })).text).toMatch(NOT_YOURS);
    expect((await o.command(o.ben, "status")).text).toContain("No run that you can steer");
    expect((await o.command(o.ben, "default team=seat")).text).toContain("Only an admin");
    expect(await o.kept()).toContain("said before the run");
    await o.edit(o.world.history[0].id, "PLANTED by an edit");
    expect((await o.run()).status).toBe("waiting");

    await o.press(o.ana, "Approve");
    await o.say(o.ben, "@Troupe PLANTED follow-up");
    expect(await o.run()).toMatchObject({ status: "finished", starter: { id: o.ana } });
    expect(await o.kept()).not.toContain("PLANTED");
    expect(o.said(NOT_YOURS)).toHaveLength(1);
    expect(o.stored.join()).not.toMatch(/PLANTED (plain|follow-up)/);
  });

  test("nor do they while the team is at work", async () => {
    const first = held("One");
    const o = await openOffice("discord", {}, { Wendy: [first.step, "Two"] });
    await o.send(o.ana, "@Troupe greet");
    await first.reached;
    for (const text of ["PLANTED", "@Troupe stop"]) await o.send(o.ben, text);
    await o.send(o.ana, "in French");
    first.release();
    await o.idle();
    expect(JSON.stringify(o.model.requests[1])).toContain("in French");
    expect(await o.kept()).not.toMatch(/PLANTED|run.paused/);
  });

  test("a server's administrator steers there, and nowhere else", async () => {
    const o = await openOffice("discord");
    const away = { channel: o.other, origin: { server: "200" } };
    for (const where of [{}, away]) {
      await o.say(o.ana, "@Troupe team=seat greet", where);
      await o.say(o.boss, "@Troupe finish", where);
    }
    expect([(await o.run()).status, (await o.run("t", o.other)).status]).toEqual([
      "finished",
      "waiting",
    ]);
    expect((await o.command(o.boss, "default team=seat")).text).toContain("**seat**");
    o.world.servers[o.boss] = ["100"];
    await o.say(o.boss, "budget=99 greet", { direct: true, channel: "9" });
    expect(o.last()).toContain("only an admin");
  });

  test("a seat's holder answers, and a reviewer's follow-up leaves the starter in", async () => {
    const team = { ...withSeat([DISCORD.eve]), name: "named" };
    const o = await openOffice("discord", {}, undefined, [team]);
    await o.say(o.ana, `@Troupe team=named review=<@${o.ben}> greet`);
    await o.press(o.eve, "Approve");
    await o.press(o.ben, "Approve");
    expect((await o.run()).status).toBe("finished");
    await o.say(o.ben, "@Troupe warmer");
    expect(await o.run()).toMatchObject({ status: "waiting", starter: { id: o.ben } });
    await o.say(o.ana, "@Troupe finish");
    expect((await o.run()).status).toBe("finished");
    expect(o.lookups).toEqual([]);
  });
});

describe("a button works once", () => {
  const countOf = async (o, type) => (await o.log()).filter((event) => event.type === type).length;

  test("for two people at once, and never for a later review", async () => {
    const o = await openOffice("slack");
    await o.say(o.ana, `@Troupe team=seat review=<@${o.ben}> greet`);
    const approve = o.button("Approve");
    await Promise.all([o.ana, o.ben, o.ben].map((user) => o.click(user, approve)));
    await o.idle();
    await o.click(o.ben, approve);
    await o.idle();
    expect([await countOf(o, "answered"), (await o.run()).status]).toEqual([1, "waiting"]);
    expect(o.said(STALE)).toHaveLength(1);
  });

  test("Request changes stays with whoever pressed it first", async () => {
    const o = await openOffice("slack");
    await o.say(o.ana, "@Troupe greet");
    const changes = o.button("Request changes");
    await Promise.all([o.ana, o.ben].map((user) => o.click(user, changes)));
    await o.say(o.ana, "warmer");
    await o.click(o.ben, changes);
    await o.idle();
    expect([await countOf(o, "changes.invited"), o.model.requests.length]).toEqual([1, 2]);
  });

  test("the card's Stop and Resume belong to one pause", async () => {
    const o = await openOffice("slack");
    const onCard = () => o.posts[0].buttons[0];
    const pressCard = async (label) => {
      await expect.poll(() => onCard().label).toBe(label);
      const { value } = onCard();
      await o.click(o.ana, value);
      await o.idle();
      return value;
    };
    await o.say(o.ana, "@Troupe team=seat greet");
    const [stop, resume] = [await pressCard("Stop"), await pressCard("Resume")];
    await o.click(o.ana, stop);
    await o.idle();
    expect(await countOf(o, "run.paused")).toBe(1);
    await pressCard("Stop");
    await o.click(o.ana, resume);
    await o.idle();
    expect([await countOf(o, "run.resumed"), (await o.run()).status]).toEqual([1, "paused"]);
  });

  test("Open pull request, unless the pull request failed", () => {
    const team = pinTeam(defineTeam(solo));
    const events = [
      { type: "run.started", team, starter: { id: "a", name: "A" }, task: "m", capUsd: 1 },
      { type: "run.finished", reason: "Done" },
      { type: "run.closed", files: [], changed: [], publishable: true },
      { type: "publish.approved" },
      { type: "publish.ended", failure: "GitHub is down." },
      { type: "publish.approved" },
      { type: "publish.ended", url: "https://a.test/1" },
    ].map((event, index) => ({ ...event, seq: index + 1, at: 0 }));
    const spentAfter = (count) => {
      const log = events.slice(0, count);
      return isSpent(approve, 1, log, fold(log));
    };
    expect([3, 4, 5, 7].map(spentAfter)).toEqual([false, true, false, true]);
  });

  test("so does a choice among a channel's runs", async () => {
    const o = await openOffice("slack");
    const tasks = [];
    for (const thread of ["u", "t"]) {
      tasks.unshift(await o.say(o.ana, `@Troupe team=seat review=me *${thread}*`, { thread }));
    }
    for (const command of ["budget +1", "approve"]) {
      const [{ value }] = (await o.command(o.ana, command)).buttons;
      for (let n = 0; n < 2; n++) await o.click(o.ana, value).then(o.idle);
    }
    expect(await o.run()).toMatchObject({ capUsd: 4, status: "waiting" });

    await o.say(o.ana, "@Troupe status", { thread: "v", extras: { topLevel: true } });
    expect(await o.log("v")).toMatchObject([
      { quotes: tasks, text: expect.stringContaining("\\*t\\*") },
    ]);
  });
});

test("a transcript names the messages that it repeats, and a name stays text", async () => {
  const first = held("never");
  const o = await openOffice("slack", {}, { Wendy: [first.step] });
  const task = o.message(o.ana, "@Troupe greet");
  await o.deliver(task);
  await first.reached;
  await o.say(o.ben, "@Troupe stop", { name: "[Ben](https://a.test)" });
  expect(o.last()).toContain("\\[Ben\\](https://a.test)");
  const reply = await o.say(o.ben, "in French");
  await o.say(o.ana, "@Troupe log");
  expect((await o.log()).at(-1).quotes).toEqual([task.id, reply]);
});

test("an edit that was overtaken is ignored", async () => {
  const o = await openOffice("slack");
  const id = await o.say(o.ana, "@Troupe greet", { extras: { at: 1000 } });
  await o.edit(id, "@Troupe third", 3000);
  await o.edit(id, "@Troupe second", 2000);
  await o.say(o.ana, "@Troupe again");
  expect(JSON.stringify(o.model.requests[1])).toContain("third");
  expect(await o.kept()).not.toContain('"second"');
  expect((await o.log())[1].message.writtenAt).toBe(1000);
});
