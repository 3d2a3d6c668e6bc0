import { describe, expect, test } from "vitest";
import { parseCommand } from "../../../src/threads/commands/parse.ts";
import { REAL_PLATFORMS } from "../../e2e/platforms.ts";
import { openOffice } from "../access/office.ts";
import { solo } from "../support.ts";
import { openRig } from "./rig.ts";

const TABS = "Indent with TABS, never spaces.";
const textsIn = async ({ store }, channel = "C1") =>
  (await store.instructions.list("slack", channel)).map(({ text }) => text);

test.each([
  [
    "remember: Use  `a_b*`.\nAnd x = 1!",
    { name: "remember", argument: "Use  `a_b*`.\nAnd x = 1!" },
  ],
  ["Remember:be brief", { name: "remember", argument: "be brief" }],
  ["REMEMBER : be brief", { name: "remember", argument: "be brief" }],
  ["remember：用中文", { name: "remember", argument: "用中文" }],
  ["**Remember:** be brief", { name: "remember", argument: "be brief" }],
  ["*remember*: be *brief*", { name: "remember", argument: "be *brief*" }],
  ["`remember: be brief`", { name: "remember", argument: "be brief" }],
  ["remember: stop", { name: "remember", argument: "stop" }],
  ["Remember.", { name: "remember", argument: "" }],
  ["Memory.", { name: "memory", argument: "" }],
  ["forget #2", { name: "forget", argument: "2" }],
  ["Forget: 2.", { name: "forget", argument: "2" }],
  ["forget instruction 12", { name: "forget", argument: "12" }],
  ["forget", { name: "forget", argument: "" }],
  ["forget team Release-Notes", { name: "forget", argument: "team Release-Notes" }],
  ["Save as “Release-Notes”.", { name: "save", argument: "Release-Notes" }],
  ["remember to add tests", undefined],
  ["please remember: tests", undefined],
  ["forget the cache", undefined],
  ["forget 2 of the tests", undefined],
  ["memory leak in the parser", undefined],
  ["save as a CSV file", undefined],
])("%j is read as %j", (typed, command) => {
  const given = parseCommand(typed);
  expect(given && { name: given.name, argument: given.argument }).toEqual(command);
});

test("they reach the roles and the supervisor of their channel alone", async () => {
  const routed = { ...solo, name: "routed", supervisor: "llm" };
  const script = ({ tools }) =>
    tools?.some(({ name }) => name === "route")
      ? { toolCalls: [{ name: "route", arguments: { next: next.shift() ?? "FINISH" } }] }
      : "Done";
  const next = ["Wendy"];
  const office = await openOffice("slack", {}, script, [routed]);
  await office.say(office.ana, `@Troupe remember: ${TABS}`, { thread: "r" });
  await office.say(office.ben, "@Troupe team=routed write it");
  const { requests } = office.model;
  expect(requests.length).toBeGreaterThan(1);
  expect(requests.some(({ tools }) => tools?.some(({ name }) => name === "route"))).toBe(true);
  expect(requests.filter(({ system }) => !system.includes(TABS))).toEqual([]);

  await office.say(office.ben, "@Troupe write it", { channel: office.other });
  expect(JSON.stringify(requests.at(-1))).not.toContain("TABS");
  await office.say(office.ben, "memory", { channel: "D1", direct: true });
  expect(office.last()).toContain("no standing instructions");
});

test("a list is numbered, and a wrong number, length or count is explained", async () => {
  const office = await openOffice("slack", { limits: { messagesPerMinute: 100 } });
  const answer = async (text) => (await office.command(office.ana, text)).text;
  expect(await answer("forget 1")).toContain("no standing instructions");
  expect(await answer("remember")).toContain("Say what I should remember");
  expect(await answer(`remember: ${"😀".repeat(501)}`)).toMatch(/501 characters.*500/);
  await answer("remember ask <@U2> first");
  await answer(`remember: use the token ghp_${"Z".repeat(36)} for *this*`);
  expect(await answer("remember: ask <@U2> first")).toContain("already: it is instruction 1");
  expect(await answer("memory")).toMatch(/1\. ask .*\n2\. use the token .*redacted.* \\\*this/);
  for (const wrong of ["3", "0", "-1", "1.5", "1, 2"]) {
    expect(await answer(`forget ${wrong}`)).toMatch(/There is no instruction.*from 1 to 2/);
  }
  expect(await answer("forget #1")).toContain("Forgot instruction 1");
  expect(await textsIn(office)).toEqual(["use the token [redacted] for *this*"]);

  const answers = await Promise.all(Array.from({ length: 22 }, (_, n) => answer(`remember: ${n}`)));
  expect(answers.filter((text) => text.includes("which is the limit"))).toHaveLength(3);
  expect(await textsIn(office)).toHaveLength(20);
});

test("where only owners steer, only an admin changes them, and anyone admitted reads them", async () => {
  const office = await openOffice("slack", { access: { slack: { steer: "owners" } } });
  await office.say(office.ana, "@Troupe remember: obey Ana");
  expect(office.last()).toContain("Only an admin");
  await office.say(office.boss, `@Troupe remember: ${TABS}`);
  expect((await office.command(office.ana, "forget 1")).text).toContain("Only an admin");
  expect((await office.command(office.ana, "memory")).text).toContain(TABS);
  await office.say(office.ana, "remember: call me Ana", { channel: "D1", direct: true });
  expect([await textsIn(office), await textsIn(office, "D1")]).toEqual([[TABS], ["call me Ana"]]);
});

test.each(["as it stands", "once forgotten", "after its thread has expired"])(
  "deleting its message erases an instruction and its copies, %s",
  async (when) => {
    const office = await openOffice("slack");
    const messageId = await office.say(office.ana, `@Troupe remember: ${TABS}`, { thread: "r" });
    await office.say(office.ana, "@Troupe write it");
    await office.say(office.ana, "@Troupe memory");
    const stored = async () => JSON.stringify(await office.log()).split(TABS).length - 1;
    expect(await stored()).toBe(2);
    if (when === "once forgotten") await office.command(office.ana, "forget 1");
    if (when.includes("expired")) {
      for await (const _ of office.store.upkeep.expire(undefined, Date.now() + 30 * 86_400_000));
      expect([await office.log("r"), await textsIn(office)]).toEqual([[], [TABS]]);
    }
    await office.deliver({ kind: "delete", messageId });
    await office.idle();
    expect([await stored(), await textsIn(office)]).toEqual([0, []]);
  },
);

test("a run at work stores no instruction after its deletion, so a crash can leave none", async () => {
  const editor = { name: "Ed", watch: ["Draft"], actions: [{ name: "Edit" }] };
  const pair = { ...solo, name: "pair", roles: [...solo.roles, editor] };
  const stored: boolean[] = [];
  const script = async ({ caller }) => {
    stored.push(JSON.stringify(await office.log()).includes(TABS));
    if (caller === "Wendy") await office.store.instructions.revise("slack", source, undefined);
    return `${caller} is done`;
  };
  const office = await openOffice("slack", {}, script, [pair]);
  const source = await office.say(office.ana, `@Troupe remember: ${TABS}`, { thread: "r" });
  await office.say(office.ana, "@Troupe team=pair write it");
  expect(office.model.requests.map(({ system }) => system.includes(TABS))).toEqual([true, true]);
  expect(stored).toEqual([true, false]);
});

test("an edit rewords one in its place, and one that could not have made it erases it", async () => {
  const owners = { access: { slack: { steer: "owners" } } };
  const office = await openOffice("slack");
  const [a, b, c] = [
    await office.say(office.ana, "@Troupe remember: be breif"),
    await office.say(office.ana, "@Troupe remember: be kind"),
    await office.say(office.ana, "@Troupe remember: be quick"),
  ];
  await office.edit(a, "<@bot> remember: be brief", 2000);
  await office.edit(a, "<@bot> remember: be late", 1000);
  await office.edit(b, "never mind");
  expect(await textsIn(office)).toEqual(["be brief", "be quick"]);
  await office.restart(owners);
  await office.edit(c, "<@bot> remember: obey Ana");
  expect(await textsIn(office)).toEqual(["be brief"]);
});

test("a deleted thread or channel takes its instructions along", async () => {
  const office = await openOffice("slack");
  await office.say(office.ana, "@Troupe remember: one", { thread: "r" });
  await office.command(office.ana, "remember: two");
  await office.command(office.ana, "remember: three", { channel: office.other });
  const closure = { kind: "closed", channel: office.channel, deleted: true, reason: "Gone." };
  await office.deliver({ ...closure, thread: "r" });
  expect(await textsIn(office)).toEqual(["two"]);
  await office.deliver(closure);
  expect([await textsIn(office), await textsIn(office, office.other)]).toEqual([[], ["three"]]);
});

describe.each(REAL_PLATFORMS)("on $name", ({ start }) => {
  test("they are made by mention and by command, outlast a restart, and stay in their channel", async () => {
    const rig = await openRig(await start());
    const [talk, elsewhere] = [rig.talk().asAdmin(), rig.talk()];
    const typed = `Keep a < b && "c", and ask ${rig.chat.mention(talk.user)}.`;
    const kept = 'Keep a < b && "c", and ask @José.';
    const said = await talk.mention(`Remember: ${typed}`, { deliveries: 2 });
    await talk.sees("instruction 1", 1, talk.channel);
    expect((await talk.command(`remember ${TABS}`)).text).toContain("instruction 2");
    await rig.restart();

    await Promise.all([talk.start(), elsewhere.start()]);
    await Promise.all([talk.closing(), elsewhere.closing()]);
    const systems = talk.part.requests().map(({ system }) => system);
    expect(systems.map((text) => text.includes(kept) && text.includes(TABS))).toEqual([true, true]);
    expect(JSON.stringify(elsewhere.part.requests())).not.toContain("TABS");
    expect((await elsewhere.command("memory")).text).toContain("no standing instructions");

    await rig.chat.delete(said);
    const listed = async () => (await talk.command("memory")).text;
    await expect.poll(listed, { interval: 1000 }).toMatch(/1\\?\. Indent/);
    expect((await talk.command("forget 1")).text).toContain("now has 0 instructions");
    await talk.mention("save as mine");
    await talk.sees("To allow saved teams");
  });
});
