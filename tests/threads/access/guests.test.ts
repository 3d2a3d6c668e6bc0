import { expect, test } from "vitest";
import { DISCORD, openOffice } from "./office.ts";

test("a guest is heard from the invitation on, and gives no command, approval or task", async () => {
  const o = await openOffice("discord");
  await o.say(o.ana, "@Troupe team=seat greet");
  const early = { ...o.message(o.ben, "Wendy, EARLY"), at: Date.now() - 1000 };
  await o.deliver(early);
  await expect.poll(o.last).toContain("`invite @Person 2`");
  await o.say(o.ana, `@Troupe invite <@${o.ben}>`);
  expect(o.last()).toMatch(/invited \*\*Person 2\*\*.*send again/);
  await o.restart();
  // As a catch-up would bring it.
  await o.deliver(early);

  const evidence = await o.say(o.ben, "the name is Bea");
  await o.edit(evidence, "the name is Beatrix");
  for (const text of [
    "approve",
    "LGTM",
    "not good",
    "please stop",
    "budget 1",
    `invite <@${o.eve}>`,
  ])
    await o.say(o.ben, `@Troupe ${text}`);
  expect(await o.press(o.ben, "Approve")).toContain("As a guest");
  expect((await o.command(o.ben, "finish", { thread: "t" })).text).toContain("As a guest");
  await o.say(o.eve, "UNINVITED");
  expect(await o.run()).toMatchObject({ status: "waiting", capUsd: 3 });
  expect(o.model.requests).toHaveLength(1);

  await o.say(o.ana, "@Troupe use their name");
  expect(JSON.stringify(o.model.requests[1])).toContain("Beatrix");
  await o.press(o.ana, "Approve");
  await o.say(o.ben, "@Troupe now add a poem");
  expect(o.last()).toContain("when it next works");
  expect(o.model.requests).toHaveLength(2);
  expect(await o.kept()).not.toMatch(/EARLY|UNINVITED/);
});

test("only someone who is admitted and not yet heard is invited", async () => {
  const access = { discord: { users: [DISCORD.ana, DISCORD.ben] } };
  const o = await openOffice("discord", { access });
  await o.say(o.ana, "@Troupe team=seat greet");
  await o.say(o.ana, `@Troupe invite <@${o.eve}> and <@${o.boss}>`);
  expect(o.said(/cannot be invited|already reads/)).toHaveLength(2);
  await o.say(o.ana, "@Troupe invite Ben");
  expect(o.last()).toContain("needs a person");
  await o.say(o.eve, "PLANTED");
  expect(await o.kept()).not.toMatch(/PLANTED|person.invited/);
});

test("a thread is told once that a bystander's evidence is not heard, and small talk gets no word", async () => {
  const o = await openOffice("discord");
  const told = () => o.posts.filter(({ text }) => text.includes("`invite @"));
  await o.say(o.ana, "@Troupe team=seat greet");
  for (const text of ["nice", "+1", `<@${o.ana}> lunch at 12?`, "@Troupe aside it took 900 ms"])
    await o.say(o.eve, text);
  await o.say(o.ben, "PLANTED: p99 was 900 ms");
  await expect.poll(told).toMatchObject([{ notify: [o.ben] }]);
  await o.restart();
  for (const user of [o.ben, o.eve]) await o.say(user, "PLANTED: see https://example.com/graph");
  expect(told()).toHaveLength(1);
  await o.say(o.eve, "Wendy, PLANTED");
  await expect.poll(told).toMatchObject([{ notify: [o.ben] }, { notify: [o.eve] }]);
  expect(o.stored.join()).not.toContain("PLANTED");
});
