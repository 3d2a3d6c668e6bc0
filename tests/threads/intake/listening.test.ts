import { setMaxListeners } from "node:events";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openScratch } from "../../../src/app/scratch.ts";
import { ChatError } from "../../../src/ports/chat.ts";
import { emptyState } from "../../../src/team/log/state.ts";
import { readArchive } from "../../../src/threads/intake/archive-reads.ts";
import { catchUp } from "../../../src/threads/intake/catch-up.ts";
import { Gaps } from "../../../src/threads/intake/gaps.ts";
import { Listener } from "../../../src/threads/intake/listener.ts";
import { openOffice } from "../access/office.ts";

const HOUR_AGO = Date.now() - 3_600_000;
const never = () => new Promise<never>(() => {});

/** Each channel has a top level and two threads, with one message each, written while Troupe was down. */
async function afterDowntime(channels: string[]) {
  const { store, discard } = await openScratch();
  const lives: AbortController[] = [];
  onTestFinished(() => {
    for (const life of lives) life.abort();
    return discard();
  });
  await store.values.set("heard:slack", HOUR_AGO);
  for (const channel of channels) {
    await store.enqueue("slack", { channel, thread: "old" }, `mail:${channel}`, {
      kind: "catchUp",
      since: 0,
    });
  }
  const at = HOUR_AGO + 1;
  return {
    store,
    /** `before` may hold up or fail the reading of a stretch. */
    live(before: (id: string) => unknown = () => {}) {
      const life = new AbortController();
      lives.push(life);
      const [asked, passed]: string[][] = [[], []];
      const stretch = (id: string) => ({
        id,
        async read(since: number) {
          if (since > at) return [];
          asked.push(id);
          await before(id);
          return [{ kind: "message", id, at }];
        },
      });
      const archive = { channel: async (id) => [id, `${id}/1`, `${id}/2`].map(stretch) };
      const logger = { debug() {}, warn() {} };
      const chat = { platform: "slack", archive };
      const host = { store, logger, settings: { routines: [] }, wake() {}, chat };
      const gaps = new Gaps(host, async ({ id }) => passed.push(id), life.signal);
      return { host, gaps, asked, passed, life };
    },
  };
}

describe("the scan of the channels", () => {
  test("carries on in the next life from the thread that it had reached", async () => {
    const { live } = await afterDowntime(["A"]);
    const first = live((id) => id === "A/2" && never());
    await first.gaps.start();
    await expect.poll(() => first.asked).toEqual(["A", "A/1", "A/2"]);
    expect(first.passed).toEqual(["A", "A/1"]);
    first.life.abort();

    const second = live();
    await second.gaps.start();
    await expect.poll(() => second.passed).toEqual(["A/2"]);
    // The top level is read back for a mention that an edit added.
    expect(second.asked).toEqual(["A", "A/2"]);
  });

  test("waits neither for a channel that hangs nor for the threads' reads", async () => {
    const { live } = await afterDowntime(["A", "B", "C"]);
    const { host, gaps, passed, life } = live((id) => (id === "A" || id === "C") && never());
    setMaxListeners(0, life.signal);
    const urgent = { signal: life.signal, isUrgent: () => true };
    for (let count = 0; count < 6; count++) readArchive(host, urgent, never).catch(() => {});
    await gaps.start();
    await expect.poll(() => passed).toEqual(["B", "B/1", "B/2"]);
  });

  test("waits out a rate limit, and asks again only for the thread that met it", async () => {
    const { live } = await afterDowntime(["A"]);
    const limits = [Object.assign(new ChatError("busy", "Not now."), { retryAfterMs: 1 })];
    const { gaps, asked, passed } = live((id) => {
      if (id === "A/2" && limits.length > 0) throw limits.pop();
    });
    await gaps.start();
    await expect.poll(() => passed).toEqual(["A", "A/1", "A/2"]);
    expect(asked).toEqual(["A", "A/1", "A/2", "A/2"]);
  });

  test("reads while the open threads are told, and passes nothing on until they are", async () => {
    const { store, live } = await afterDowntime(["A"]);
    const { gaps, asked, passed } = live();
    const enqueue = store.enqueue.bind(store);
    store.enqueue = async (...mail) => {
      await expect.poll(() => asked).toEqual(["A"]);
      await enqueue(...mail);
      passed.push("told");
    };
    await gaps.start();
    await expect.poll(() => passed).toEqual(["told", "A", "A/1", "A/2"]);
  });
});

test("a deletion is kept when another `serve` stores its message at that very moment", async () => {
  const { store, discard } = await openScratch();
  const life = new AbortController();
  onTestFinished(() => {
    life.abort();
    return discard();
  });
  const connect = vi.fn(async (_receive) => {});
  const host = {
    store,
    settings: { databaseUrl: "postgres://shared", routines: [] },
    chat: { platform: "slack", archive: { channel: async () => [] }, connect },
    redact: (text: string) => text,
    wake() {},
  };
  await new Listener(host, life.signal).connect();

  const address = { channel: "A", thread: "1" };
  const enqueue = vi.spyOn(store, "enqueue");
  // The last place that intake looks in, before it gives the deletion up.
  vi.spyOn(store.instructions, "madeBy").mockImplementationOnce(async () => {
    await store.enqueue("slack", address, "m1", { kind: "message", id: "m1", address, text: "Hi" });
  });
  await connect.mock.calls[0]?.[0]({ kind: "delete", messageId: "m1" });
  await expect.poll(() => enqueue.mock.calls.map(([, , key]) => key)).toEqual(["m1", "delete:m1"]);
});

test.each(["finish", "stop", "approve"])(
  "a missed `%s` leaves alone a run that began after it was written",
  async (command) => {
    const office = await openOffice("slack");
    await office.say(office.ana, "@Troupe Draft a note");
    const extras = { at: Date.now() - 1 };
    await office.say(office.ana, "@Troupe team=seat Once more");
    await office.say(office.ana, `@Troupe ${command}`, { extras });
    expect(office.last()).toContain("written before this run began");
    expect((await office.run()).status).toBe("waiting");
  },
);

test("a deletion is kept when it comes while a catch-up is fetching its message", async () => {
  const { store, discard } = await openScratch();
  const life = new AbortController();
  onTestFinished(() => {
    life.abort();
    return discard();
  });
  const address = { channel: "A", thread: "1" };
  const [task, missed] = ["task", "m1"].map((id) => {
    const author = { id: "U1", name: "Ana" };
    return { kind: "message", id, address, author, text: "Hi", mentions: [], at: Date.now() };
  });
  const connect = vi.fn(async (_receive) => {});
  const thread = async () => {
    await connect.mock.calls[0]?.[0]({ kind: "delete", messageId: "m1" });
    return [task, missed];
  };
  const host = {
    store,
    settings: { access: {}, audiences: {}, routines: [], limits: { messagesPerMinute: 60 } },
    chat: { platform: "test", archive: { channel: async () => [], thread }, connect },
    redact: (text: string) => text,
    wake() {},
  };
  await store.enqueue("test", address, "task", task);
  await new Listener(host, life.signal).connect();

  const enqueue = vi.spyOn(store, "enqueue");
  const held = { thread: await store.threadAt("test", address) };
  const { signal } = life;
  const state = emptyState();
  await catchUp({ host, held, state, unread: [task], since: 0, signal, isUrgent: () => true });
  expect(enqueue.mock.calls.map(([, , key]) => key)).toEqual(["m1", "delete:m1"]);
});
