import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ThreadLost } from "../../../src/ports/store.ts";
import { type Mishap, sleep } from "../platform.ts";
import { LONG, pass, rig } from "../rig.ts";

async function start() {
  const { chat, start } = await rig();
  return { chat, thread: await start() };
}

describe("a doubtful write", () => {
  test("that lands within the settling time is not sent again", async () => {
    const { chat, thread } = await start();
    chat.plan("send", "Hello", { late: 1900 });
    await thread.say("Hello");
    await pass(2000);
    expect(chat.timesOf("send", "Hello")).toHaveLength(1);
    expect(await thread.held.postsIn(["doubted"])).toEqual([]);
  });

  test.each([3000, 25_000, 110_000])(
    "that lands after %i ms has its copy removed",
    async (late) => {
      const { chat, thread } = await start();
      chat.plan("send", "Hello", { late });
      await thread.say("Hello");
      await thread.say("Bye");
      await pass(late);
      expect(thread.said()).toEqual(["Hello", "Bye", "Hello"]);
      let isSettled = false;
      void thread.delivery.settle().then(() => {
        isSettled = true;
      });
      await pass(121_000 - late);
      expect(isSettled).toBe(false);
      await pass(1000);
      expect(isSettled).toBe(true);
      expect(thread.said()).toEqual(["Hello", "Bye"]);
      expect(await thread.held.postsIn(["doubted"])).toEqual([]);
    },
  );

  test("is swept by the next runner, however much later", async () => {
    const { chat, thread } = await start();
    chat.plan("send", "Hello", { late: 10_000 });
    await thread.say("Hello");
    await pass(3000);
    const next = await thread.crash();
    await pass(LONG);
    expect(next.said()).toEqual(["Hello"]);
    expect(chat.timesOf("remove")).toHaveLength(1);
  });

  test("is swept for no longer because its runners keep dying", async () => {
    const { chat, start } = await rig();
    let thread = await start();
    chat.plan("send", "Hello", { late: 110_000 });
    await thread.say("Hello");
    await pass(3000);
    for (let crashes = 0; crashes < 7; crashes++) {
      thread = await thread.crash();
      await pass(20_000);
    }
    expect(thread.said()).toEqual(["Hello"]);
    expect(await thread.held.postsIn(["doubted"])).toEqual([]);
  });

  test("from before a crash is given the settling time too", async () => {
    const { chat, thread } = await start();
    chat.plan("send", "Hello", { frozen: 1500 });
    await thread.say("Hello");
    await thread.crash();
    await pass(LONG);
    expect(chat.timesOf("send", "Hello")).toHaveLength(1);
    expect(thread.said()).toEqual(["Hello"]);
  });

  test("costs a later post with the same text nothing, even while that is under way", async () => {
    const { chat, thread } = await start();
    chat.plan("send", "Same", "failed", undefined, { slow: 10_000 });
    for (const text of ["Same", "Other", "Same"]) await thread.say(text);
    await pass(LONG);
    expect(thread.said()).toEqual(["Same", "Other", "Same"]);
    expect(chat.timesOf("remove")).toEqual([]);
  });

  test("costs a later post with the same text nothing, when a crash has left that unrecorded", async () => {
    const { chat, thread } = await start();
    // As Discord does for a nonce that it knows, even once that message is deleted.
    const { send } = chat;
    const known = new Map();
    chat.send = async (address, post) => {
      if (!known.has(post.key)) known.set(post.key, await send(address, post));
      return known.get(post.key);
    };
    chat.plan("send", "Same", "failed", undefined, { slow: 4500 });
    for (const text of ["Same", "Same"]) await thread.say(text);
    await pass(6000);
    await thread.crash();
    await pass(LONG);
    expect(thread.said()).toEqual(["Same", "Same"]);
  });

  test("is not taken for a later post with the same text", async () => {
    const { chat, thread } = await start();
    chat.plan("send", "Same", { late: 3000 }, undefined, "failed");
    for (const text of ["Same", "Same"]) await thread.say(text);
    await pass(3000);
    const lateCopy = thread.shown().at(-1).id;
    await pass(LONG);
    expect(thread.said()).toEqual(["Same", "Same"]);
    expect(thread.shown().map(({ id }) => id)).not.toContain(lateCopy);
  });

  test("makes no later post go twice where posts are found by their keys", async () => {
    const { chat, thread } = await start();
    const findCopies = async (_, post) =>
      chat.messages.filter(({ key }) => key === post.key).map(({ id }) => id);
    Object.assign(chat, { findsByKey: true, findCopies });
    chat.plan("send", "Same", "failed", undefined, "lost");
    for (const text of ["Same", "Same"]) await thread.say(text);
    await pass(LONG);
    expect(thread.said()).toEqual(["Same", "Same"]);
    expect(chat.timesOf("remove")).toEqual([]);
  });

  test("keeps one copy when the thread lists it under another id than its answer gave", async () => {
    const { chat, thread } = await start();
    const { send } = chat;
    chat.send = async (address, post) => `${await send(address, post)}.0`;
    chat.plan("send", "Hello", { late: 3000 });
    await thread.say("Hello");
    await pass(LONG);
    expect(thread.said()).toEqual(["Hello"]);
  });

  test("holds up no post while its copy cannot be removed", async () => {
    const { chat, thread } = await start();
    chat.plan("send", "Hello", { late: 3000 });
    chat.plan("remove", "", { frozen: 60_000 });
    await thread.say("Hello");
    await pass(8000);
    await thread.say("Bye");
    expect(thread.said()).toEqual(["Hello", "Hello", "Bye"]);
  });
});

describe("a frozen runner that wakes", () => {
  test.each([
    ["before the new one has looked", 1000, 0],
    ["after the new one has posted", 3000, 1],
    ["after the last sweep", 150_000, 1],
  ])("%s leaves one message", async (_when, frozen, removals) => {
    const { chat, thread } = await start();
    chat.plan("send", "Hello", { frozen });
    await thread.say("Hello");
    await thread.takeOver();
    await pass(LONG);
    expect(thread.said()).toEqual(["Hello"]);
    expect(chat.timesOf("remove")).toHaveLength(removals);
    expect(thread.errors[0]).toBeInstanceOf(ThreadLost);
  });

  test("in the middle of a card's edit leaves the card as the new one has it", async () => {
    const { chat, thread } = await start();
    await pass(10_000);
    chat.plan("edit", "Queued", { frozen: 20_000 });
    await thread.write({ type: "run.queued", ahead: 1 });
    await (await thread.takeOver()).finish();
    await pass(LONG);
    expect(thread.card()).toContain("Finished");
  });

  test("to a doubtful answer looks for its message, and removes it", async () => {
    const { chat, thread } = await start();
    const { send } = chat;
    chat.send = async (address, post) => {
      chat.send = send;
      await sleep(150_000);
      chat.plan("send", "Hello", "lost");
      return send(address, post);
    };
    await thread.say("Hello");
    await thread.takeOver();
    await pass(LONG);
    expect(chat.timesOf("remove")).toHaveLength(1);
    expect(thread.said()).toEqual(["Hello"]);
  });

  test("keeps the message that the new one has found and recorded", async () => {
    const { chat, thread } = await start();
    chat.plan("send", "Hello", { slow: 30_000 });
    await thread.say("Hello");
    await thread.takeOver();
    await pass(LONG);
    expect(thread.said()).toEqual(["Hello"]);
    expect(chat.timesOf("remove")).toEqual([]);
  });

  test("sends nothing that was only waiting for its turn", async () => {
    const { chat, thread } = await start();
    chat.plan("send", "Hello", { wait: 30_000 });
    await thread.say("Hello");
    await thread.takeOver();
    await pass(LONG);
    expect(chat.timesOf("send", "Hello")).toHaveLength(2);
    expect(thread.said()).toEqual(["Hello"]);
  });
});

describe("a post that fails each time", () => {
  test("goes as a file", async () => {
    const { chat, thread } = await start();
    chat.mishap = (_write, text) => (text === "Cursed" ? "failed" : undefined);
    for (const text of ["Cursed", "Next"]) await thread.say(text);
    await pass(LONG);
    const [, file, next] = thread.shown();
    expect([file.persona.name, String(file.files[0].bytes)]).toEqual(["Wendy", "Cursed"]);
    expect(next.text).toBe("Next");
  });

  test.each(["failed", "rejected"])("is given up when the file is %s", async (fault) => {
    const { chat, thread } = await start();
    chat.mishap = (_write, text, post) =>
      text === "Cursed" ? "failed" : post.files ? fault : undefined;
    for (const text of ["Cursed", "Next"]) await thread.say(text);
    await pass(3 * LONG);
    expect(thread.shown().slice(1)).toMatchObject([
      { text: expect.stringContaining("A message from Wendy could not be posted") },
      { text: "Next" },
    ]);
    expect(await thread.held.postsIn(["dropped"])).toHaveLength(1);
  });

  test("is posted as it is after an outage of hours", async () => {
    const { chat, thread } = await start();
    chat.mishap = () => "failed";
    chat.isUnreadable = true;
    for (const text of ["One", "Two"]) await thread.say(text);
    await pass(3 * 3_600_000);
    chat.mishap = () => undefined;
    chat.isUnreadable = false;
    await pass(LONG);
    expect(thread.said()).toEqual(["One", "Two"]);
  });

  test.each([6, 7, 8, 9, 10])("is not lost when an outage ends after %i writes", async (writes) => {
    const { chat, thread } = await start();
    chat.plan("send", "", ...Array(writes).fill("failed"));
    await thread.say("One");
    await pass(4 * LONG);
    const rest = thread.shown().slice(1);
    expect(rest.map(({ text, files }) => text || String(files[0].bytes))).toEqual(["One"]);
  });
});

test("any mix of faults, repeated texts and crashes leaves each post once and in order", async () => {
  const { chat, start } = await rig();
  const mishap = fc.constantFrom<Mishap | undefined>(
    undefined,
    "lost",
    "failed",
    { late: 1000 },
    { late: 4000 },
    { late: 40_000 },
    { slow: 3000 },
    { frozen: 2500 },
    { wait: 1500 },
  );
  const step = fc.record({
    text: fc.constantFrom("a", "b", "c"),
    ms: fc.integer({ min: 0, max: 6000 }),
    crashes: fc.boolean(),
  });
  let runs = 0;
  const property = fc.asyncProperty(
    fc.array(step, { minLength: 1, maxLength: 5 }),
    fc.array(mishap, { maxLength: 5 }),
    async (steps, mishaps) => {
      chat.mishap = () => undefined;
      let thread = await start(`t${runs++}`);
      chat.plan("send", "", ...mishaps);
      for (const { text, ms, crashes } of steps) {
        await thread.say(text);
        await pass(ms);
        if (crashes) thread = await thread.crash();
      }
      await pass(2 * LONG);
      expect(thread.said()).toEqual(steps.map(({ text }) => text));
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 150 });
});
