import { describe, expect, test } from "vitest";
import { ChatError } from "../../../src/ports/chat.ts";
import { emptyState } from "../../../src/team/log/state.ts";
import { notAnOwner } from "../../../src/threads/access/refusals.ts";
import { tell } from "../../../src/threads/access/tell.ts";
import { held } from "../support.ts";
import { DISCORD, HOME, openOffice, SLACK } from "./office.ts";

const OUTSIDER = { origin: { outsider: true } };
const byGroup = { access: { slack: { users: [SLACK.ana], groups: ["S1"] } } };

test.each(["slack", "discord"])("the defaults need no lookup on %s", async (platform) => {
  const o = await openOffice(platform);
  await o.say(o.ana, "@Troupe budget=2 greet");
  await o.say(o.ana, "@Troupe again");
  expect(o.model.requests).toHaveLength(2);
  expect(o.lookups).toEqual([]);
});

describe("someone who is not admitted", () => {
  test("is told once and privately, across a restart, and nothing of theirs is stored", async () => {
    const o = await openOffice("slack");
    await o.say(o.ana, "@Troupe team=seat greet");
    const posts = o.posts.length;
    await o.say(o.eve, "PLANTED plain", OUTSIDER);
    expect(o.whispers).toEqual([]);
    await o.say(o.eve, "@Troupe PLANTED", OUTSIDER);
    await expect.poll(() => o.whispers).toHaveLength(1);
    await o.restart();
    await o.say(o.eve, "@Troupe approve", OUTSIDER);
    await o.say(o.eve, "@Troupe PLANTED", { ...OUTSIDER, thread: "new" });
    expect((await o.click(o.eve, o.button("Approve"), OUTSIDER)).text).toContain(
      "do not have access",
    );
    for (const command of ["teams", "status", "finish", "default team=seat"]) {
      expect((await o.command(o.eve, command, OUTSIDER)).text).toContain("do not have access");
    }
    expect((await o.run()).status).toBe("waiting");
    expect([o.whispers.length, o.posts.length, o.stored.length]).toEqual([1, posts, 1]);
  });

  test("is told once by two processes that get the same message, and the log says why", async () => {
    const { store } = await openOffice("slack");
    const [told, logged] = [[], []];
    const logger = { info: (_details, line) => logged.push(line) };
    const [first, second] = [1, 2].map(() => {
      const chat = { platform: "slack", whisper: async (_address, user) => told.push(user) };
      return { store, chat, logger };
    });
    const rebuff = {
      user: "U4",
      address: { channel: "C1" },
      at: Date.now(),
      ...notAnOwner(7, emptyState(), { id: "U4" }),
    };
    await Promise.all([tell(first, rebuff), tell(second, rebuff)]);
    await tell(second, { ...rebuff, user: "U5" });
    expect(told).toEqual(["U4", "U5"]);
    expect(logged[0]).toBe("Refused: the person may not steer this run.");
  });

  test("cannot flood a channel, even as a crowd", async () => {
    const o = await openOffice("discord", { access: { discord: { channels: [DISCORD.other] } } });
    for (let n = 0; n < 40; n++) await o.say(String(n + 1), "@Troupe hello", { thread: `t${n}` });
    await o.say(o.ana, "@Troupe greet", { channel: o.other });
    expect(o.said(/do not work in this channel/)).toHaveLength(3);
    expect(o.stored).toHaveLength(1);
  });

  test("is left out of a thread's history", async () => {
    const o = await openOffice("slack", byGroup);
    o.world.groups[o.ben] = "S1";
    o.world.history = [
      o.message(o.ben, "from the group"),
      o.message("U9", "PLANTED unlisted"),
      o.message(o.eve, "PLANTED outside", OUTSIDER),
      o.message(o.boss, "from the admin"),
    ];
    await o.say(o.ana, "@Troupe sum this up");
    expect(JSON.stringify(o.model.requests)).toMatch(/from the group.*from the admin/);
    expect(await o.kept()).not.toContain("PLANTED");
  });

  test("any longer cannot slip text in by an edit", async () => {
    const o = await openOffice("slack");
    await o.say(o.ana, "@Troupe greet");
    const id = await o.say(o.ben, "in French");
    await o.restart(byGroup);
    await o.edit(id, "PLANTED");
    await o.say(o.ana, "@Troupe again");
    expect(await o.kept()).not.toMatch(/PLANTED|French/);
  });

  test("cannot be let in by review=", async () => {
    const o = await openOffice("slack", byGroup);
    await o.say(o.ana, `@Troupe review=<@${o.ben}> greet`);
    expect(o.last()).toContain("has no access to me here");
    expect(await o.run()).toBeUndefined();
  });
});

test("a Discord DM is open to members who hold the role in an admitted server", async () => {
  const o = await openOffice("discord", { access: { discord: { servers: [HOME], roles: ["7"] } } });
  o.world.servers = { [o.ana]: [HOME], [o.ben]: ["200"], [o.boss]: [HOME] };
  o.world.groups = { [o.ana]: "7", [o.ben]: "7" };
  for (const user of [o.eve, o.ben, o.boss, o.ana]) {
    await o.say(user, `greet from ${user}`, { direct: true, channel: `9${user}` });
  }
  expect(o.stored).toEqual([expect.stringContaining(`greet from ${o.ana}`)]);
  expect(o.model.requests).toHaveLength(1);
});

describe("a lookup", () => {
  test.each([
    ["S1", 1],
    ["S2", 0],
  ])("that hangs holds up no acknowledgement (group %s)", async (group, requests) => {
    const o = await openOffice("slack", byGroup);
    const slow = held("");
    o.world.groups[o.ben] = group;
    o.world.beforeLookup = slow.step;
    await o.send(o.ben, "@Troupe greet");
    const command = { ...o.message(o.ben, "teams"), kind: "command", channel: o.channel };
    expect((await o.deliver(command)).text).toContain("could not check");
    expect(o.model.requests).toEqual([]);
    slow.release();
    await o.idle();
    expect(o.model.requests).toHaveLength(requests);
    expect((await o.log()).length > 0).toBe(requests > 0);
  });

  test("that fails keeps the message, across a restart, and lets a stop past", async () => {
    const first = held("never");
    const o = await openOffice("slack", byGroup, { Wendy: [first.step, "Done"] });
    o.world.groups[o.ben] = "S1";
    await o.send(o.ana, "@Troupe greet");
    await first.reached;
    o.world.beforeLookup = () => Promise.reject(new ChatError("busy", "Slack is down."));
    await o.send(o.ben, "in French");
    await o.send(o.ana, "@Troupe stop");
    await expect.poll(async () => (await o.run()).status).toBe("paused");
    await o.restart();
    expect(await o.kept()).not.toContain("French");
    o.world.beforeLookup = async () => {};
    await o.say(o.ana, "@Troupe resume");
    expect(JSON.stringify(o.model.requests[1]).match(/in French/g)).toHaveLength(1);
  });

  test("that can never work admits nobody, and says so", async () => {
    const o = await openOffice("slack", byGroup);
    o.world.beforeLookup = () => Promise.reject(new ChatError("setup", "A scope is missing."));
    await o.say(o.ben, "@Troupe greet");
    await expect.poll(() => o.whispers[0]?.text).toContain("could not check your access");
    expect(await o.log()).toEqual([]);
  });
});

test("a follow-up is refused once the channel has lost the thread's repository", async () => {
  const repos = (channels) => ({ repos: { shop: { url: "/nowhere", channels } } });
  const o = await openOffice("slack", repos([SLACK.channel]));
  await o.say(o.ana, "@Troupe repo=shop greet");
  await o.restart(repos([o.other]));
  await o.say(o.ana, "@Troupe again");
  expect(o.last()).toContain('no repository called "shop"');
  expect(o.model.requests).toHaveLength(1);
});

test("a team that is not listed reads as one that does not exist", async () => {
  const o = await openOffice("discord", { access: { discord: { teams: ["solo"] } } });
  await o.say(o.ana, "@Troupe team=seat greet");
  expect(o.last()).toBe('There is no team called "seat". Choose one of solo.');
  expect((await o.command(o.ana, "teams")).text).not.toContain("seat");
});

test("where the default team is not listed, the first listed one stands in", async () => {
  const o = await openOffice("discord", { access: { discord: { teams: ["Seat"] } } });
  await o.say(o.ana, "@Troupe greet");
  expect((await o.run())?.team.name).toBe("seat");
  expect((await o.command(o.ana, "default")).text).toContain("**seat**");
});
