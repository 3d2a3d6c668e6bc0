import { expect, test } from "vitest";
import { any } from "../../../src/bots/any/index.ts";
import { storedTeams } from "../../../src/threads/channel/saved-teams.ts";
import { startDiscord } from "../../servers/discord/index.ts";
import { openRig } from "../channel/rig.ts";
import { DESIGN, designs, POET } from "../planning/designs.ts";
import { openOffice } from "./office.ts";

const SECRET = { thread: "secret" };

test("what is remembered in a private thread is told and listed there alone", async () => {
  const rig = await openRig(await startDiscord());
  const open = rig.talk().asAdmin();
  const secret = rig.talk().asAdmin();
  secret.thread = rig.chat.addPrivateThread(open.channel);
  await secret.mention("remember: PLANTED by message");
  await secret.sees("this private thread, and no other");
  await secret.command("remember PLANTED by command");
  await open.mention("remember: be brief");
  await open.sees("Remembered, as instruction 1.");
  await rig.chat.archive(secret.thread);
  await rig.restart();

  expect((await open.command("memory")).text).not.toContain("PLANTED");
  for (const t of [open, secret]) await t.start();
  expect((await secret.command("memory")).text).toMatch(/by message.*by command.*be brief/s);
  expect((await secret.request("Alice")).text).toMatch(/by message.*by command.*be brief/s);
  const { text } = await open.request("Alice");
  expect([text.includes("be brief"), text.includes("PLANTED")]).toEqual([true, false]);
  await Promise.all([open.closing(), secret.closing()]);
});

async function open() {
  const plans = [DESIGN, designs(POET)];
  const script = ({ caller }) => (caller === "Planner" ? plans.shift() : "Done");
  const o = await openOffice("discord", { sandbox: "off" }, script, [any]);
  o.world.privateThreads = ["secret"];
  const answer = async (text, where = {}) => {
    await o.say(o.boss, `@Troupe ${text}`, where);
    return o.last();
  };
  return { ...o, answer };
}

test("the channel cannot guess at, count or forget a private thread's instructions", async () => {
  const o = await open();
  await o.answer("remember: the merger is on", SECRET);
  expect(await o.answer("forget 1")).toContain("no standing instructions");
  expect(await o.answer("remember: the merger is on")).toContain("Remembered, as instruction 1.");
  expect(await o.answer("forget 1")).toContain("now has 0 instructions");
  expect(await o.answer("memory", SECRET)).toContain("1. the merger is on");
});

test("a team that is saved in a private thread works there alone", async () => {
  const o = await open();
  await o.answer("team=any write a verse", SECRET);
  expect(await o.answer("save as merger", SECRET)).toContain("this private thread alone");
  expect(await o.answer("teams")).not.toContain("merger");
  expect(await o.answer("team=merger go")).toContain("There is no team called");
  expect(await o.answer("forget team merger")).toContain("It has saved none.");
  await o.answer("team=merger go", SECRET);
  expect((await o.run("secret")).team.name).toBe("merger");
  expect(await o.answer("forget team merger", SECRET)).toContain("is dropped");
  expect(await o.answer("teams", SECRET)).not.toContain("merger");

  await o.answer("save as again", SECRET);
  const kept = () => storedTeams({ store: o.store, chat: { platform: "discord" } }, "secret");
  expect(await kept()).toHaveLength(1);
  await o.deliver({
    kind: "closed",
    channel: o.channel,
    ...SECRET,
    deleted: true,
    reason: "Gone.",
  });
  expect(await kept()).toEqual([]);
});

test.each([
  [["secret"], false],
  [[], true],
])(
  "with the private threads %j, the channel keeps what 0.1.0 saved: %s",
  async (threads, isKept) => {
    const o = await open();
    // That version took every thread for a public one, and left no mark.
    o.world.privateThreads = [];
    for (const text of [
      "team=any write a verse",
      "save as merger",
      "default team=merger",
      "remember: merger",
    ])
      await o.answer(text, SECRET);
    await o.store.values.delete(`teams:discord:${o.channel}:sorted`);
    o.world.privateThreads = threads;

    for (const command of ["default", "teams", "memory"])
      expect((await o.answer(command)).includes("merger")).toBe(isKept);
    expect(await o.answer("teams", SECRET)).toContain("merger");
  },
);

test("a private thread sets no defaults, and its run is in no list outside it", async () => {
  const o = await open();
  expect(await o.answer("default team=seat", SECRET)).toContain("this thread is private");
  expect(await o.answer("default")).toContain("**solo**");
  await o.answer("team=seat plan the merger", SECRET);
  const outside = { extras: { topLevel: true } };
  expect(await o.answer("status", outside)).toContain("No run that you can steer is open");
  expect((await o.command(o.boss, "status", SECRET)).text).toContain("plan the merger");
});
