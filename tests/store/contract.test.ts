import { setImmediate } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { ThreadLost } from "../../src/ports/store.ts";
import type { OpenedStore } from "../../src/store/opened.ts";
import { openPostgresStore } from "../../src/store/postgres/open.ts";
import { openSqliteStore } from "../../src/store/sqlite/open.ts";
import { DailyCapReached, InboxNotEmpty } from "../../src/team/log/environment.ts";
import { lacksPostgres } from "../support/postgres.ts";
import {
  address,
  closedAfterTest,
  holdThread,
  mail,
  person,
  said,
  scratch,
  sharedPostgres,
  times,
} from "./support.ts";

describe("SQLite", () => {
  contract(async () => {
    const store = await closedAfterTest(openSqliteStore(scratch()));
    return [store, store];
  });
});

describe.skipIf(lacksPostgres)("PostgreSQL", () => {
  const postgres = sharedPostgres();
  contract(async () => {
    const url = await postgres().freshDatabase();
    return times(2, () => closedAfterTest(openPostgresStore(url)));
  });
});

/** `open` gives a new store as two processes see it. */
function contract(open: () => Promise<OpenedStore[]>) {
  test("events come back as they went in, whatever their text and number", async () => {
    const [store, other] = await open();
    const { id, held } = await holdThread(store);
    const texts = ["", "#looks like a key", "=x", "\ud800 \uffff0000", "nul \0 and 😀 ".repeat(20)];
    const events = await times(40, (n) => {
      const text = texts[n % texts.length];
      const event = said(`m${n}`, text, { data: { text: ["#a"], more: { text } } });
      return { ...event, seq: n + 1, at: 4_102_444_800_000 + n };
    });
    await held.append({ events, ledger: [], erase: [] });
    expect(await other.events(id)).toEqual(events);
  });

  test("keys, names, inbox items and files may hold any character", async () => {
    const [store] = await open();
    const odd = "a\0b \uffff0041 '$1? \\ 😀";
    const place = { channel: odd, thread: odd };
    const letter = { ...mail, text: `${odd}\udc00` };
    const id = await store.enqueue("slack", place, odd, letter);
    expect(await store.threadOfMessage("slack", odd)).toMatchObject({ id, address: place });
    expect(await store.threadOfMessage("slack", "a")).toBeUndefined();
    const held = await store.take(id);
    expect((await held.inbox())[0].item).toEqual(letter);
    await held.savePost(odd, { state: "live", shown: odd });
    expect(await held.postsIn(["live"])).toEqual([{ key: odd, state: "live", shown: odd }]);
    const bytes = Buffer.from(await times(256, (n) => n));
    await held.blobs.put(odd, bytes);
    expect(await store.blobs(id).get(odd)).toEqual(bytes);
    await store.values.set(odd, { odd });
    expect(await store.values.get(odd)).toEqual({ odd });
    expect(await store.values.delete(odd)).toBe(true);
    expect(await store.values.delete(odd)).toBe(false);
  });

  test("a runner that has been replaced cannot write", async () => {
    const [store, other] = await open();
    const { id, held, append } = await holdThread(store);
    await held.savePost("1", { state: "sent", messageId: "m" });
    await held.saveDelivered(3, "m");
    const next = await other.take(id);
    const writes = [
      () => append([said("a", "late")]),
      () => held.savePost("1", { state: "sending" }),
      () => held.savePost("2", { state: "sending" }),
      () => held.forgetPost("1"),
      () => held.saveDelivered(9, "late"),
      () => held.blobs.put("f", Buffer.from("late")),
      () => held.adopt(["late"]),
      () => held.joinQueue(),
      () => held.leaveQueue(1),
      () => held.release(),
    ];
    for (const write of writes) await expect(write()).rejects.toThrow(ThreadLost);
    expect(await store.events(id)).toEqual([]);
    expect(await next.postsIn(["sent", "sending"])).toEqual([
      { key: "1", state: "sent", messageId: "m" },
    ]);
    expect((await other.take(id)).delivered).toEqual({ seq: 3, messageId: "m" });
  });

  test("a write that races with a takeover is either seen by the new runner or refused", async () => {
    const [store, other] = await open();
    await times(20, async (n) => {
      const { id, append } = await holdThread(store, `t${n}`);
      const written = append([said("a", "x")]).then(
        () => 1,
        () => 0,
      );
      await other.take(id);
      expect(await other.events(id)).toHaveLength(await written);
    });
  });

  test("a thread with an unread item can neither end its run nor be released", async () => {
    const [store] = await open();
    const { id, held, append, readMail } = await holdThread(store);
    await expect(
      append([{ type: "run.finished", reason: "" }], { emptyInbox: true }),
    ).rejects.toThrow(InboxNotEmpty);
    expect(await held.release()).toBe(false);
    expect(await store.busyThreads(["slack"])).toEqual([id]);

    await readMail();
    expect(await held.release()).toBe(true);
    expect(await store.enqueue("slack", address, "first-t", mail)).toBeUndefined();
    expect(await store.busyThreads(["slack"])).toEqual([]);
    expect(await store.busyThreads([])).toEqual([]);
  });

  test("an item that races with a release leaves the thread busy", async () => {
    const [store, other] = await open();
    const ids = await times(30, async (n) => {
      const { id, held, readMail } = await holdThread(store, `t${n}`);
      await readMail();
      await Promise.all([
        held.release(),
        other.enqueue("slack", held.thread.address, `k${n}`, mail),
      ]);
      return id;
    });
    expect(await store.markedBusy(["slack"])).toEqual(expect.arrayContaining(ids));
  });

  test("of many deliveries of one key at once, one is stored and makes a thread", async () => {
    const stores = await open();
    const ids = await times(12, (n) =>
      stores[n % 2].enqueue("slack", { channel: "c", thread: `t${n % 3}` }, "key", mail),
    );
    const stored = ids.filter((id) => id !== undefined);
    expect(stored).toHaveLength(1);
    expect(await stores[0].busyThreads(["slack"])).toEqual(stored);
    expect(await (await stores[0].take(stored[0])).inbox()).toHaveLength(1);
    expect(await stores[0].enqueue("discord", address, "key", mail)).toBe(stored[0] + 1);
  });

  test("an item never turns up before one that has been seen", async () => {
    const stores = await open();
    const { held } = await holdThread(stores[0]);
    let isSending = true;
    const sending = times(40, (n) => stores[n % 2].enqueue("slack", address, `k${n}`, mail));
    void sending.finally(() => {
      isSending = false;
    });
    const looks = [];
    for (; isSending; await setImmediate()) looks.push((await held.inbox()).map(({ id }) => id));
    const all = (await held.inbox()).map(({ id }) => id);
    expect(all).toHaveLength(41);
    for (const look of looks) expect(look).toEqual(all.slice(0, look.length));
  });

  test("a refused reservation leaves neither an event nor a charge", async () => {
    const [store] = await open();
    const { id, append } = await holdThread(store);
    const caps = { user: 100, day: 500 };
    const reserve = (usd) =>
      append([said("a", "x")], { ledger: [{ day: "d", accounts: { user: "u" }, usd, caps }] });
    await reserve(75);
    await expect(reserve(50)).rejects.toMatchObject({ cap: "user", leftUsd: 25 });
    await reserve(25);
    expect(await store.events(id)).toHaveLength(2);
  });

  test("a person's cap is for one platform, and a spend outside any run counts for the day", async () => {
    const [store] = await open();
    const entry = { day: "d", accounts: { user: "u" }, usd: 4, caps: { user: 5, day: 10 } };
    await store.ledger.enter("slack", [entry]);
    await store.ledger.enter("discord", [entry]);
    await expect(store.ledger.enter("terminal", [entry])).rejects.toMatchObject({
      cap: "day",
      leftUsd: 2,
    });
  });

  test("the day's cap holds when many threads of all platforms reserve at once", async () => {
    const stores = await open();
    const platforms = ["slack", "discord", "console"];
    const threads = await times(24, (n) => holdThread(stores[n % 2], `t${n}`, platforms[n % 3]));
    const outcomes = await Promise.allSettled(
      threads.map(({ append }, n) => {
        const user = `u${n % 5}`;
        const today = { day: "2", accounts: { user }, usd: 1, caps: { user: 99, day: 10 } };
        const yesterday = { day: "1", accounts: { user }, usd: -0.5 };
        return append([], { ledger: n % 2 ? [today, yesterday] : [yesterday, today] });
      }),
    );
    const refusals = outcomes.filter(({ status }) => status === "rejected");
    expect(refusals.map(({ reason }) => reason)).toEqual(
      Array(14).fill(expect.any(DailyCapReached)),
    );
  });

  test("threads that join the queue at once get a place each, and all can leave at once", async () => {
    const stores = await open();
    const threads = await times(16, (n) => holdThread(stores[n % 2], `t${n}`));
    const places = await Promise.all(threads.map(({ held }) => held.joinQueue()));
    expect(places.toSorted((a, b) => a - b)).toEqual(await times(16, (n) => n));
    expect(await Promise.all(threads.map(({ held }) => held.joinQueue()))).toEqual(places);

    const at = (place) => threads[places.indexOf(place)];
    const called = await times(4, (place) => at(place).held.leaveQueue(4));
    expect(called.flat().sort()).toEqual([4, 5, 6, 7].map((place) => at(place).id).sort());
    await Promise.all(threads.map(({ held }) => held.leaveQueue(4)));
    expect(await at(9).held.joinQueue()).toBe(0);
  });

  test("a queued thread is marked busy only when its place has changed", async () => {
    const [store] = await open();
    const threads = await times(4, (n) => holdThread(store, `t${n}`));
    for (const { held, readMail } of threads) await readMail().then(() => held.joinQueue());
    const [first, second, third, fourth] = threads;
    for (const { held } of [first, third, fourth]) await held.release();
    expect(await store.markedBusy(["slack"])).toEqual([second.id]);
    expect(await store.busyThreads(["slack"])).toHaveLength(4);

    expect(await first.held.leaveQueue(1)).toEqual([second.id]);
    // Its runner may wait out an outage with no place, and a restart must find it.
    expect(await store.markedBusy(["slack"])).toContain(first.id);
    await first.held.release();
    await second.held.release();
    expect(await store.markedBusy(["slack"])).toEqual([second.id]);

    await store.deleteThread(second.id);
    expect(await store.markedBusy(["slack"])).toContain(third.id);
  });

  test("adjust loses no change", async () => {
    const stores = await open();
    const start = 1_790_000_000_000.25;
    expect(await stores[0].adjust("k", (value) => value + start)).toBe(start);
    const values = await times(30, (n) => stores[n % 2].adjust("k", (value) => value + 1));
    expect(values.sort()).toEqual(await times(30, (n) => start + n + 1));
    expect(await stores[1].adjust("other", (value) => value)).toBe(0);
  });

  test("threads are listed by run, channel and age", async () => {
    const [store] = await open();
    const [done, working] = [await holdThread(store, "a"), await holdThread(store, "b")];
    await done.append([{ type: "run.started" }, { type: "run.finished" }]);
    await working.append([{ type: "run.started" }]);
    await store.enqueue("slack", { channel: "newer", thread: "x" }, "x", mail);
    await store.enqueue("slack", done.held.thread.address, "y", mail);
    const ids = async (threads) => (await threads).map(({ id }) => id);
    expect(await ids(store.threads("slack", { channel: "c", only: "open", limit: 5 }))).toEqual([
      working.id,
    ]);
    expect(await ids(store.threads("slack", { only: "open" }))).toEqual([working.id]);
    expect(await ids(store.recentThreads(5))).toEqual([working.id, done.id]);
    expect(await ids(store.recentThreads(5, working.id))).toEqual([done.id]);
    expect(await store.channels("slack", 5)).toEqual(["newer", "c"]);
    expect(await store.channels("discord", 5)).toEqual([]);
  });

  test("a deleted thread is gone and stays gone, and its messages can pass to a new one", async () => {
    const [store] = await open();
    const { id, held, append } = await holdThread(store);
    await append([said("a", "mine", { person })]);
    await held.blobs.put("f", Buffer.from("x"));
    await store.deleteThread(id);
    await expect(append([said("b", "late")])).rejects.toThrow(ThreadLost);
    await expect(store.take(id)).rejects.toThrow(ThreadLost);
    expect([await store.events(id), await store.blobs(id).get("f")]).toEqual([[], undefined]);
    expect(await store.enqueue("slack", address, "first-t", mail)).toBeUndefined();

    const next = await holdThread(store, "next");
    await next.held.adopt(["first-t", "first-t", "first-next"]);
    expect((await store.threadOfMessage("slack", "first-t")).id).toBe(next.id);
    expect(await next.held.inbox()).toHaveLength(1);
  });

  test("a deleted message's text and files are erased, and no other's", async () => {
    const [store] = await open();
    const { id, held, append } = await holdThread(store);
    await held.blobs.put("upload/a/0", Buffer.from("file"));
    await append([said("a", "first", { person }), said("b", "second", { person })]);
    const erase = [{ id: "a", seq: 1, files: ["upload/a/0"] }];
    await append([{ type: "message.deleted", id: "a" }], { erase });
    const texts = (await store.events(id)).map((event) => event.message?.text);
    expect(texts).toEqual(["", "second", undefined]);
    expect(await held.blobs.get("upload/a/0")).toBeUndefined();
  });

  test("the console's records are shared, and go with their thread", async () => {
    const [store, other] = await open();
    const [records, seen] = [store.console, other.console];
    const author = { kind: "person", ...person };
    const files = [{ name: "a.bin", bytes: Buffer.from([0, 255]) }];
    for (const name of ["b", "a", "a"]) await records.addChannel(name);
    await records.addPerson(person);
    expect([await seen.channels(), await seen.people()]).toEqual([["a", "b"], [person]]);

    const before = await seen.revision();
    expect(await seen.revision()).toBe(before);
    const root = await records.add({ channel: "a", author, text: "hi\0", files });
    expect(await seen.revision()).not.toBe(before);
    expect((await seen.awaitingHandOver()).map(({ id }) => id)).toEqual([root.id]);
    const reply = { channel: "a", thread: root.id, author, text: "re", files: [] };
    const { id } = await records.add({ ...reply, key: "k" });
    await times(6, (n) => [records, seen][n % 2].revise(id, { text: "edited" }));
    expect(await seen.idOfPost("k")).toBe(id);
    expect(await seen.replies(root.id)).toMatchObject([{ text: "edited", edits: 6 }]);
    expect(await seen.topLevel("a", 5)).toMatchObject([{ text: "hi\0", replies: 1 }]);
    expect(await seen.file(root.files[0].id)).toEqual(files[0]);

    const place = { channel: "a", thread: root.id };
    await other.deleteThread(await store.enqueue("console", place, root.id, mail));
    expect([await records.message(id), await records.file(root.files[0].id)]).toEqual([
      undefined,
      undefined,
    ]);
    await expect(records.add(reply)).rejects.toThrow("deleted");
  });
}
