import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { route } from "../../e2e/script.ts";
import { isFullSuite } from "../../support/needs.ts";
import { openFarOffice, refused } from "./rig.ts";

const WAITING = "Waiting for far";

test.each(isFullSuite ? [529, 429] : [529])(
  "thirty runs outlast a %i together, and hold no slot",
  async (status) => {
    const o = await openFarOffice(0.2, { limits: { runs: 5, messagesPerMinute: 1000 } });
    o.provider.answer = () => refused(status);
    const threads = Array.from({ length: 30 }, (_, n) => `t${n}`);
    for (const thread of threads) await o.send(o.ana, "@Troupe team=far greet", { thread });
    for (const thread of threads) await o.shows(WAITING, thread);
    await o.send(o.ben, "@Troupe greet", { thread: "other" });
    await o.shows("Finished", "other");
    expect(await o.count("run.queued", "other")).toBe(0);

    const [before, from] = [o.provider.calledAt.length, Date.now()];
    await sleep(1000);
    // No pause is under 140 ms at this scale.
    expect(o.provider.calledAt.length - before).toBeLessThanOrEqual((Date.now() - from) / 140 + 2);
    const posted = o.posts.length;
    let [atOnce, mostAtOnce] = [0, 0];
    o.provider.answer = async () => {
      mostAtOnce = Math.max(mostAtOnce, ++atOnce);
      await sleep(30);
      atOnce--;
      return "Hello";
    };
    await o.idle();
    for (const thread of threads) {
      expect(o.card(thread)).toContain("Finished");
      expect(await o.count("outage.began", thread)).toBe(1);
    }
    // A reply and a closing message each, and no word of the queue.
    expect(o.posts).toHaveLength(posted + 60);
    expect(mostAtOnce).toBeLessThanOrEqual(6);
  },
);

test("one failure changes no card", async () => {
  const o = await openFarOffice(1);
  o.provider.answer = () => (o.provider.calledAt.length === 1 ? refused(500) : "Hello");
  await o.say(o.ana, "@Troupe team=far greet");
  expect([(await o.run()).status, await o.count("outage.began")]).toEqual(["finished", 0]);
});

test("the card and `status` name the wait until it ends, and a reply is heard meanwhile", async () => {
  const o = await openFarOffice(0.05);
  await o.send(o.ana, "@Troupe team=twins greet");
  await o.shows(WAITING);
  expect(o.card()).toContain("529: Overloaded");
  await o.send(o.ana, "in French");
  await o.send(o.ana, "@Troupe status");
  await expect.poll(o.last).toMatch(/^\*\*⏳ Waiting for far.*carry on by myself/s);

  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  o.provider.answer = ({ text }) => released.then(() => (/in French/.test(text) ? "Salut" : "Hi"));
  await o.shows("are working");
  expect(o.card()).not.toContain("Overloaded");
  release();
  await o.idle();
  expect(o.said(/^Hi/)).toEqual([]);
  expect((await o.run()).status).toBe("finished");
});

test("the supervisor waits too, and chooses afresh after a reply", async () => {
  const o = await openFarOffice(0.05);
  await o.send(o.ana, "@Troupe team=led greet");
  await o.shows(WAITING);
  await o.send(o.ana, "in French");
  o.provider.answer = () => route(o.model.requests.length === 0 ? "Wendy" : "FINISH");
  await o.idle();
  expect(o.card()).toContain("Finished");
  expect(JSON.stringify(o.model.requests[0])).toContain("in French");
});

test.each([
  ["stop", "Paused"],
  ["finish", "Finished"],
])("%s ends a long wait at once", async (command, shown) => {
  const o = await openFarOffice(1);
  o.provider.answer = () => refused(429, { "retry-after": "5400" });
  await o.send(o.ana, "@Troupe team=far greet");
  await o.shows("UTC as it asks");
  await o.say(o.ana, `@Troupe ${command}`);
  expect(o.card()).toContain(shown);
  expect(o.card()).not.toContain("trying");
  expect(o.provider.calledAt).toHaveLength(1);
});

test("the wait that was asked for holds for new runs, and across restarts that are no crash loop", async () => {
  const o = await openFarOffice(0.05);
  o.provider.answer = () => refused(429, { "retry-after-ms": "3500" });
  await o.send(o.ana, "@Troupe team=far greet");
  await o.shows(WAITING);
  o.provider.answer = () => "Hello";
  await o.restart();
  await expect.poll(() => o.count("outage.extended")).toBe(1);
  expect((await o.run()).retries).toBe(0);
  await o.say(o.ben, "@Troupe team=far greet", { thread: "new" });
  const [first, ...rest] = o.provider.calledAt;
  expect(rest).toHaveLength(2);
  expect(Math.min(...rest) - first).toBeGreaterThanOrEqual(3500);
  expect([o.card(), o.card("new")].join()).toMatch(/Finished.*Finished/s);
});

test("Gemini's retryDelay is waited out", async () => {
  const o = await openFarOffice(0.01);
  const details = [{ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "1s" }];
  const error = { code: 429, status: "RESOURCE_EXHAUSTED", message: "Quota exceeded.", details };
  o.provider.answer = () =>
    o.provider.calledAt.length === 1 ? { status: 429, body: [{ error }] } : "Hello";
  await o.say(o.ana, "@Troupe team=far greet");
  const [first, second] = o.provider.calledAt;
  expect(second - first).toBeGreaterThanOrEqual(1000);
  expect(o.card()).toContain("Finished");
});

test("after an hour the run pauses and says why, and `resume` carries on", async () => {
  const o = await openFarOffice(0.0003);
  await o.say(o.ana, "@Troupe team=far greet");
  expect(o.last()).toMatch(/Paused.*I waited an hour for far.*still unavailable.*Overloaded/);
  expect(Date.now() - o.provider.calledAt[0]).toBeGreaterThanOrEqual(1080);
  expect(await o.count("outage.began")).toBe(1);
  o.provider.answer = () => "Hello";
  await o.press(o.ana, "Resume");
  expect(o.card()).toContain("Finished");
});

test("a stream that keeps breaking is paid for eight times in that hour at most", async () => {
  const o = await openFarOffice(0.0003);
  o.provider.answer = () => ({ text: "Hel", fault: "drop" });
  await o.say(o.ana, "@Troupe team=far greet");
  expect(o.last()).toMatch(/I waited an hour.*broke off/);
  expect(o.provider.calledAt.length).toBeGreaterThan(1);
  expect(o.provider.calledAt.length).toBeLessThanOrEqual(8);
});

test("one that breaks while others are answered is tried sooner, but no more often", async () => {
  const o = await openFarOffice(0.02);
  o.provider.answer = ({ text }) => (/cursed/.test(text) ? { text: "Hel", fault: "drop" } : "Hi");
  await o.send(o.ana, "@Troupe team=far cursed");
  for (let n = 0; !o.card().includes("Paused"); n++) {
    await o.send(o.ben, "@Troupe team=far greet", { thread: `other${n}` });
    await o.shows("Finished", `other${n}`);
  }
  await o.idle();
  expect(o.said(/has failed 8 times, and each try costs money/)).toHaveLength(1);
  expect((await o.run()).modelCalls).toBe(8);
});

test("a request that alone keeps failing holds up no other run", async () => {
  const o = await openFarOffice(0.05);
  o.provider.answer = ({ text }) => (text.includes("cursed") ? refused(500) : "Hello");
  await o.send(o.ana, "@Troupe team=far cursed");
  await o.shows(WAITING);
  await o.send(o.ben, "@Troupe team=far greet", { thread: "other" });
  await o.shows("Finished", "other");
  expect(await o.count("outage.began", "other")).toBe(0);
  await o.say(o.ana, "@Troupe stop");
});

test("a wait of days is not begun", async () => {
  const o = await openFarOffice(1);
  o.provider.answer = () => refused(429, { "retry-after": "180000" });
  await o.say(o.ana, "@Troupe team=far greet");
  expect(o.last()).toContain("I cannot wait the 3000 minutes that far");
});
