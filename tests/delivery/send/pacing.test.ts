import { describe, expect, test, vi } from "vitest";
import { ANA, LONG, pass, rig } from "../rig.ts";

const CHANNEL = { key: "channel", everyMs: 1000, burst: 1 };
const gapsOf = (times: number[]) => times.slice(1).map((time, index) => time - times[index]);
const parts = (name: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${name}${index}`).join("\f");
const stop = { type: "run.paused", cause: "stopped", reason: "Stopped.", by: ANA };

describe("posts", () => {
  test("of several processes take turns within a limit, however many parts one has", async () => {
    const stage = await rig();
    stage.shares = false;
    const [chatty, quiet] = [await stage.start("chatty"), await stage.start("quiet")];
    stage.chat.limitsOf.send = [{ ...CHANNEL, burst: 2 }];
    await chatty.say(parts("long", 20));
    await quiet.say(parts("short", 2));
    await pass(LONG);
    const sends = stage.chat.writes.filter(({ write }) => write === "send").slice(2);
    expect(sends.slice(0, 7).map(({ text }) => text)).toEqual(
      "long0 long1 long2 short0 long3 short1 long4".split(" "),
    );
    expect(gapsOf(sends.map(({ at }) => at))).toEqual([0, ...Array(20).fill(1000)]);
  });

  test("all wait out one thread's refusal, even those that had their turn booked", async () => {
    const { chat, start } = await rig();
    const threads = [await start("a"), await start("b"), await start("c")];
    chat.limitsOf.send = [CHANNEL];
    chat.plan("send", "Hi 1", { wait: 30_000 });
    for (const [index, thread] of threads.entries()) await thread.say(`Hi ${index}`);
    await pass(LONG);
    expect(gapsOf(chat.timesOf("send", "Hi"))).toEqual([1000, 30_000, 1000]);
  });

  test("in other channels are not held up by one channel's backlog or refusal", async () => {
    const { chat, start } = await rig();
    const [busy, calm] = [await start("busy"), await start("calm")];
    chat.limits = (_write, { thread }) => [
      { key: "all", everyMs: 20, burst: 50 },
      { ...CHANNEL, key: thread },
    ];
    chat.plan("send", "Slow", { wait: 30_000 });
    await busy.say("Slow");
    await calm.say("Quick");
    expect(calm.said()).toEqual(["Quick"]);
  });

  test("do not lose a minute's allowance to a short refusal", async () => {
    const { chat, start } = await rig();
    const thread = await start();
    chat.limitsOf.send = [
      { key: "minute", everyMs: 2000, burst: 30, soft: true },
      { key: "moment", everyMs: 400, burst: 5, soft: true },
    ];
    chat.plan("send", "p0", { wait: 1500 });
    await thread.say(parts("p", 3));
    await pass(LONG);
    expect(gapsOf(chat.timesOf("send").slice(1))).toEqual([1500, 400, 400]);
  });

  test("keep to a soft limit only for five minutes after a refusal", async () => {
    const { chat, start } = await rig();
    const thread = await start();
    chat.limitsOf.send = [{ ...CHANNEL, soft: true }];
    await thread.say(parts("before", 3));
    chat.plan("send", "during", { wait: 2000 });
    await thread.say(parts("during", 3));
    await pass(302_000);
    await thread.say(parts("after", 3));
    expect(["before", "during", "after"].map((name) => gapsOf(chat.timesOf("send", name)))).toEqual(
      [
        [0, 0],
        [2000, 1000, 1000],
        [0, 0],
      ],
    );
  });

  test("cost two stored writes each while the team works", async () => {
    const { start } = await rig();
    const thread = await start();
    const spies = ["savePost", "saveDelivered", "forgetPost"].map((name) =>
      vi.spyOn(thread.held, name),
    );
    for (let turn = 0; turn < 10; turn++) await thread.say(`Take ${turn}`);
    expect(spies.map(({ mock }) => mock.calls.length)).toEqual([20, 0, 0]);
  });

  test("that lag far behind let an answer to `finish` go ahead, and all follow", async () => {
    const { chat, start } = await rig();
    const thread = await start();
    chat.limitsOf.send = [CHANNEL];
    await thread.say(parts("p", 20));
    await pass(2500);
    await thread.finish();
    await pass(1500);
    expect(thread.card()).toContain("Finished");
    expect(thread.shown().at(-1).text).toContain("Ana ended the run");
    await pass(LONG);
    expect(thread.said()).toEqual(parts("p", 20).split("\f"));
    expect(chat.timesOf("send", "ended the run")).toHaveLength(1);
  });

  test("that are nearly through need no such word", async () => {
    const { chat, start } = await rig();
    const thread = await start();
    chat.limitsOf.send = [CHANNEL];
    await thread.say(parts("p", 4));
    await thread.finish();
    await pass(LONG);
    expect(chat.timesOf("send", "ended the run")).toEqual([]);
  });
});

describe("a card", () => {
  test("waits for room that posts leave, and then shows only its latest value", async () => {
    const { chat, start } = await rig();
    const thread = await start();
    await pass(5000);
    const shared = [{ ...CHANNEL, burst: 4 }];
    chat.limitsOf = { send: shared, edit: shared };
    const edits = chat.timesOf("edit").length;
    await thread.say(parts("p", 10));
    for (const capUsd of [4, 5, 6]) {
      await thread.write({ type: "budget.set", capUsd, by: ANA });
      await pass(1000);
    }
    await pass(LONG);
    expect(gapsOf(chat.timesOf("send").slice(1))).toEqual([0, 0, 0, ...Array(9).fill(1000)]);
    expect(chat.timesOf("edit")).toHaveLength(edits + 1);
    expect(thread.card()).toContain("of $6.00");
  });

  test("that has come to rest goes before others' progress, and none of them polls", async () => {
    const { chat, store, start } = await rig();
    chat.limitsOf.edit = [CHANNEL];
    const adjust = vi.spyOn(store, "adjust");
    const threads = [];
    for (let index = 0; index < 30; index++) threads.push(await start(`t${index}`));
    await threads.at(-1).finish();
    await pass(2000);
    expect(threads.at(-1).card()).toContain("Finished");
    await pass(LONG);
    expect(threads.filter(({ card }) => card().includes("Starting"))).toEqual([]);
    expect(adjust.mock.calls.length).toBeLessThanOrEqual(2 * 30);
  });

  test("reaches its final state through failed edits and a crash", async () => {
    const { chat, start } = await rig();
    const thread = await start();
    chat.mishap = (write) => (write === "edit" ? "failed" : undefined);
    await thread.finish();
    await pass(LONG);
    const next = await thread.crash();
    await pass(LONG);
    chat.mishap = () => undefined;
    await pass(LONG);
    expect(next.shown()[0]).toMatchObject({
      text: expect.stringContaining("Finished"),
      buttons: [],
    });
    expect(await next.unfinished()).toEqual([]);
    const edits = chat.timesOf("edit").length;
    await next.crash();
    await pass(LONG);
    expect(chat.timesOf("edit")).toHaveLength(edits);
  });

  test.each([false, true])(
    "is mended after an old edit lands late (crash: %s)",
    async (crashes) => {
      const { chat, start } = await rig();
      const thread = await start();
      chat.plan("edit", "Paused", { late: 20_000 });
      await thread.write(stop);
      await pass(1000);
      await thread.finish();
      await pass(4000);
      if (crashes) await thread.crash();
      await pass(16_000);
      expect(thread.card()).toContain("Paused");
      await pass(LONG);
      expect(thread.card()).toContain("Finished");
    },
  );

  test("that was doubted comes to rest although its runners keep dying", async () => {
    const { chat, start } = await rig();
    let thread = await start();
    chat.plan("edit", "Paused", "failed");
    await thread.write(stop);
    await pass(1000);
    await thread.finish();
    const crashEvery20Seconds = async (times: number) => {
      for (let count = 0; count < times; count++) {
        thread = await thread.crash();
        await pass(20_000);
      }
    };
    await crashEvery20Seconds(8);
    expect(await thread.unfinished()).toEqual([]);
    const edits = chat.timesOf("edit").length;
    await crashEvery20Seconds(3);
    expect(chat.timesOf("edit")).toHaveLength(edits);
    expect(thread.card()).toContain("Finished");
  });

  test("that a locked thread refused is edited once the run moves on", async () => {
    const { chat, start } = await rig();
    const thread = await start();
    chat.plan("edit", "Paused", "gone");
    await thread.write(stop);
    await pass(LONG);
    await thread.delivery.settle();
    await thread.finish();
    await pass(1000);
    expect(thread.card()).toContain("Finished");
  });
});

test("spent buttons hold up no post, and go even if the runner dies first", async () => {
  const { chat, start } = await rig();
  const thread = await start();
  await thread.write(stop);
  chat.plan("edit", "Stopped.", { wait: 60_000 });
  await thread.write({ type: "run.resumed", by: ANA });
  await thread.say("Back");
  expect(thread.said()).toEqual(["Back"]);
  await thread.finish();
  expect(thread.shown()[1].buttons).toHaveLength(2);
  const next = await thread.crash();
  await pass(LONG);
  expect(thread.shown()[1].buttons).toEqual([]);
  expect(await next.unfinished()).toEqual([]);
});
