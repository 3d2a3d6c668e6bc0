import { expect, test } from "vitest";
import { openOffice } from "./office.ts";

const three = { limits: { messagesPerMinute: 3 } };

test("past the rate a person is told once, others are heard, and finish gets through", async () => {
  const o = await openOffice("slack", three);
  const at = (seconds) => ({ extras: { at: 1_000_000 + seconds * 1000 } });
  await o.say(o.ana, "@Troupe team=seat greet", at(0));
  const second = o.message(o.ana, "kept 2", at(1));
  for (let n = 0; n < 5; n++) await o.deliver(second);
  await o.say(o.ana, "kept 3", at(2));
  const dropped = [4, 5].map((n) => o.message(o.ana, `dropped ${n}`, at(n)));
  for (const message of dropped) await o.deliver(message);
  await o.say(o.ben, "kept from Ben", at(6));
  await o.say(o.ana, "@Troupe Finish.", at(7));
  expect((await o.run()).status).toBe("finished");

  await o.restart();
  for (const message of dropped) await o.deliver(message);
  await o.say(o.ana, "kept later", at(64));
  expect(await o.kept()).toMatch(/kept 2.*kept 3.*kept from Ben.*kept later/);
  expect(o.stored.join()).not.toContain("dropped");
  expect(o.whispers).toEqual([
    { user: o.ana, text: expect.stringMatching(/more than 3 .*"dropped 4"/) },
  ]);
});

test("messages that are caught up on at once count by when they were written", async () => {
  const o = await openOffice("slack", three);
  await o.say(o.ana, "@Troupe team=seat greet", { extras: { at: 0 } });
  const missed = Array.from({ length: 9 }, (_, n) => ({ extras: { at: (n + 1) * 25_000 } }));
  await Promise.all(missed.map((when) => o.send(o.ana, "missed", when)));
  await o.idle();
  expect((await o.kept()).match(/"missed"/g)).toHaveLength(9);
});

test("slash commands count too", async () => {
  const o = await openOffice("slack", three);
  for (let n = 0; n < 3; n++) await o.command(o.ana, "help");
  expect((await o.command(o.ana, "help")).text).toContain("more than 3 messages");
  expect((await o.command(o.ana, "stop")).text).toContain("No run is open");
});

test("a task past the length limit is refused, and starts nothing", async () => {
  const o = await openOffice("slack");
  await o.say(o.ana, `@Troupe ${"x".repeat(200_000)}`);
  expect(o.last()).toContain("200,007 characters and the limit is 200,000");
  expect(await o.run()).toBeUndefined();
});
