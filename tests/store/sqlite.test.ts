import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { sql } from "kysely";
import { expect, onTestFinished, test, vi } from "vitest";
import { storeOn } from "../../src/store/opened.ts";
import { openSqlite, openSqliteStore } from "../../src/store/sqlite/open.ts";
import { address, closedAfterTest, holdThread, mail, person, said, scratch } from "./support.ts";

async function openThread() {
  const folder = scratch();
  const store = await closedAfterTest(openSqliteStore(folder));
  const bytesOnDisk = async () => {
    await store.close();
    return readdirSync(folder)
      .map((name) => readFileSync(join(folder, name), "latin1"))
      .join("");
  };
  return { store, bytesOnDisk, ...(await holdThread(store)) };
}

test("a text is stored once, however many events hold it", async () => {
  const { append, bytesOnDisk } = await openThread();
  const text = `a reply that is long enough to be kept apart ${"x".repeat(30)}`;
  await append([said("a", text), said("b", text)]);
  expect((await bytesOnDisk()).split(text)).toHaveLength(2);
});

test("erasing a message removes its text, edits, files and summaries from the disk, and no other's", async () => {
  const { store, id, held, append, bytesOnDisk } = await openThread();
  await held.blobs.put("upload/a/0", Buffer.from("secret file"));
  await append([
    { type: "summary", model: "m", upTo: 0, text: "older summary" },
    said("a", "yes", {
      person,
      files: [{ name: "f", key: "upload/a/0", size: 1, text: "secret text" }],
    }),
    said("b", "yes", { person }),
    { type: "message.edited", id: "a", text: "secret edit" },
    { type: "summary", model: "m", upTo: 3, text: "secret summary" },
  ]);
  await append([{ type: "message.deleted", id: "a" }], {
    erase: [{ id: "a", seq: 2, files: ["upload/a/0"] }],
  });
  const texts = (await store.events(id)).map((event) => event.text ?? event.message?.text);
  expect(texts).toEqual(["older summary", "", "yes", "", "", undefined]);
  expect(await bytesOnDisk()).not.toContain("secret");
});

test("a newer database is refused and left as it was, even with a log that a crash left", async () => {
  const [folder, crashed] = [scratch(), scratch()];
  await (await openSqliteStore(folder)).close();
  const newer = new Sqlite(join(folder, "troupe.db")).exec("update format set version = 99");
  const files = ["troupe.db", "troupe.db-wal"];
  for (const name of files) copyFileSync(join(folder, name), join(crashed, name));
  newer.pragma("journal_mode = DELETE");
  newer.close();
  for (const [place, names] of [
    [folder, ["troupe.db"]],
    [crashed, files],
  ]) {
    const read = () => names.map((name) => readFileSync(join(place, name), "hex"));
    const before = read();
    await expect(openSqliteStore(place)).rejects.toThrow(/format 99, from a newer Troupe/);
    expect(read()).toEqual(before);
  }
});

test("a file that is no database is named", async () => {
  const folder = scratch();
  writeFileSync(join(folder, "troupe.db"), "not a database, and long enough to be looked at");
  await expect(openSqliteStore(folder)).rejects.toThrow(
    /troupe\.db cannot be opened.*TROUPE_DATA_DIR/,
  );
});

test("a full disk refuses each write whole, and all works again once there is room", async () => {
  const engine = await closedAfterTest(openSqlite(scratch()));
  const store = storeOn(engine);
  const { id, held, append } = await holdThread(store);
  const text = "x".repeat(50_000);
  const writes = [
    () => store.enqueue("slack", { channel: "c", thread: "new" }, "k", { ...mail, text }),
    () => append([said("a", "short"), said("b", text)]),
    () => held.savePost("p", { state: "sending", shown: text }),
    () => held.blobs.put("f", Buffer.from(text)),
  ];
  // SQLite takes the present size for any limit below it.
  await sql`pragma max_page_count = 1`.execute(engine.db);
  for (const write of writes) await expect(write()).rejects.toMatchObject({ code: "SQLITE_FULL" });
  expect(await store.events(id)).toEqual([]);
  expect(await store.busyThreads(["slack"])).toEqual([id]);

  await sql`pragma max_page_count = 100000`.execute(engine.db);
  for (const write of writes) await write();
  expect(await store.events(id)).toHaveLength(2);
  expect(await store.busyThreads(["slack"])).toHaveLength(2);
});

test("what is acknowledged or acted on waits for the disk, and the rest does not", async () => {
  const folder = scratch();
  const store = await closedAfterTest(openSqliteStore(folder));
  const { held, append } = await holdThread(store);
  const handle = await open(folder);
  const datasync = vi.spyOn(Object.getPrototypeOf(handle), "datasync");
  await handle.close();
  onTestFinished(() => datasync.mockRestore());
  datasync.mockRejectedValue(new Error("no sync"));

  await append([said("a", "x")]);
  await held.savePost("p", { state: "sent" });
  const promising = [
    () => store.enqueue("slack", address, "k", mail),
    () => store.enqueue("slack", address, "k", mail),
    () => held.savePost("q", { state: "sending" }),
    () => store.values.set("k", 1),
    () => store.console.addChannel("general"),
    () => append([{ type: "call.started" }]),
  ];
  for (const write of promising) await expect(write()).rejects.toThrow("no sync");
});

test("nothing that a start or a turn asks reads through the finished threads", async () => {
  const folder = scratch();
  const store = await closedAfterTest(openSqliteStore(folder));
  const prepare = vi.spyOn(Sqlite.prototype, "prepare");
  onTestFinished(() => prepare.mockRestore());
  const { id, held, append, readMail } = await holdThread(store);
  await readMail();
  await held.joinQueue();
  await append([{ type: "run.started" }, said("a", "x", { person })], {
    emptyInbox: true,
    ledger: [{ day: "d", accounts: { user: "u" }, usd: 1 }],
  });
  await held.savePost("p", { state: "sent" });
  await Promise.all([held.post("p"), held.postsIn(["live"]), held.saveDelivered(1, "m")]);
  await Promise.all([held.release(), held.leaveQueue(1), store.events(id), store.isBusy(id)]);
  await Promise.all([store.busyThreads(["slack", "discord"]), store.channels("slack", 9)]);
  await Promise.all([
    store.threads("slack", { channel: "c", only: "open", limit: 9 }),
    store.threads("slack", { only: "open" }),
  ]);
  await Promise.all([store.postOfMessage("slack", "m"), store.gists("slack", "c", 9)]);
  await Promise.all([
    store.instructions.list("slack", "c"),
    store.instructions.madeBy("slack", "m"),
  ]);
  await Promise.all([store.threadAt("slack", address), store.console.awaitingHandOver()]);

  const statements = prepare.mock.calls.map(([text]) => text);
  const reader = new Sqlite(join(folder, "troupe.db"), { readonly: true });
  onTestFinished(() => void reader.close());
  const steps = statements.flatMap((text) => {
    const values = [...text.matchAll(/\?/g)].map(() => null);
    const plan = reader.prepare(`explain query plan ${text}`).all(values);
    return plan.map(({ detail }) => `${detail}: ${text}`);
  });
  const isNarrow =
    /INDEX (threads_(busy|open|line|with_run)|console_waiting|instructions_of)|\((rowid|thread_id|message_id|owner)=|(thread|key|source|account)=\?\)|SEARCH channels|SCAN heard/;
  const reads = steps.filter((step) => /^(SCAN|SEARCH) [a-z]/.test(step));
  expect(reads.length).toBeGreaterThan(15);
  expect(reads.filter((step) => !isNarrow.test(step))).toEqual([]);
});
