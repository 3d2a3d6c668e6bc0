import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import fc from "fast-check";
import { sql } from "kysely";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { tidyFolders } from "../../src/app/sweeps.ts";
import type { Append } from "../../src/ports/store.ts";
import type { Engine } from "../../src/store/engine.ts";
import { storeOn } from "../../src/store/opened.ts";
import { openPostgres } from "../../src/store/postgres/open.ts";
import { noteErasure } from "../../src/store/purge.ts";
import { openSqlite } from "../../src/store/sqlite/open.ts";
import type { Event } from "../../src/team/log/events.ts";
import { WorkspaceFolders } from "../../src/workspace/thread/folders.ts";
import { lacksPostgres, type Postgres, startPostgres } from "../support/postgres.ts";
import { callTool, signal, Thread, temporaryFolder } from "../workspace/harness.ts";
import { filesWith, holds } from "./markers.ts";

const DAY = 86_400_000;
const ANN = { id: "U1", name: "Ann" };
const STEP = { turn: 1, key: "0", match: "m" };
const STARTED = { type: "run.started", starter: ANN, task: "t", capUsd: 1, team: {} } as Event;

function said(id: string, text: string, files?: object[]): Event {
  const message = { id, text, files, from: "Ann", person: ANN, causeBy: "HumanMessage" };
  return { type: "message", message } as Event;
}

function using(engine: Engine) {
  onTestFinished(() => engine.close());
  const store = storeOn(engine);
  const { db } = engine;
  const enqueue = (name: string, key: string, mail: object, platform = "slack") =>
    store.enqueue(platform, { channel: "C1", thread: name }, key, mail as never);

  /** A held thread whose first mail, keyed by its name, has been read. */
  async function thread(name: string, platform = "slack") {
    const id = await enqueue(name, name, { kind: "order" }, platform);
    const held = await store.take(id);
    let seq = 0;
    const append = (
      events: Event[],
      { at = Date.now(), ...rest }: Partial<Append> & { at?: number } = {},
    ) =>
      held.append({
        events: events.map((event) => ({ ...event, seq: ++seq, at })),
        ledger: [],
        erase: [],
        ...rest,
      });
    await append([], { consumes: (await held.inbox())[0].id });
    const erase = (message: string, position: number) =>
      append([{ type: "message.deleted", id: message }], {
        erase: [{ id: message, seq: position, files: [] }],
      });
    return { id, held, append, erase };
  }

  async function tablesWith(marker: string) {
    const tables = [
      "events",
      "texts",
      "files",
      "inbox",
      "console_messages",
      "console_files",
    ] as const;
    const found = [];
    for (const table of tables) {
      const values = (await db.selectFrom(table).selectAll().execute()).flatMap(Object.values);
      if (
        values.some((each) => holds(Buffer.isBuffer(each) ? each : Buffer.from(`${each}`), marker))
      )
        found.push(table);
    }
    return found;
  }

  async function sweep(retentionMs: number | undefined, now = Date.now()) {
    let threads = 0;
    for await (const erased of store.upkeep.expire(retentionMs, now)) threads += erased;
    return threads;
  }
  return { store, db, enqueue, thread, tablesWith, sweep };
}

describe.each(["sqlite", ...(lacksPostgres ? [] : ["postgres"])])("on %s", (dialect) => {
  let postgres: Postgres | undefined;
  beforeAll(async () => {
    if (dialect === "postgres") postgres = await startPostgres();
  });
  afterAll(() => postgres?.close());
  const open = async () =>
    using(await (postgres ? openPostgres(await postgres.freshDatabase()) : openSqlite(undefined)));

  test("a deletion reaches every copy that our code made, and none of a model's words", async () => {
    const { store, thread, enqueue, tablesWith } = await open();
    const [own, other, elsewhere] = [
      await thread("a"),
      await thread("b"),
      await thread("c", "discord"),
    ];
    const line = 'the door code is "PLUM" today';
    const file = {
      name: "PLUM.txt",
      key: "upload/m1/0",
      size: 1,
      text: "a file on PLUM trees\nok",
    };
    await own.held.blobs.put(file.key, Buffer.from(file.text));
    const parts = [
      { role: "user" },
      { text: `Work on ${JSON.stringify({ line })} with great care` },
    ];
    await own.append([
      said("m1", "first, about a PLUM", [file]),
      { type: "message.edited", id: "m1", text: line },
      said("m2", "Another message, which stays"),
      { type: "summary", model: "m", upTo: 3, text: "Ann spoke of PLUM" },
      { type: "call.started", request: { parts } } as Event,
      {
        type: "tool.ended",
        step: STEP,
        result: { text: "1 a file on PLUM trees\n2 ok", data: [line] },
      },
      { type: "step.ended", step: STEP, value: { text: `${line}, and something longer after it` } },
      { type: "call.ended", call: 5, spend: { usd: 0 }, reply: { text: "I saw a PEAR" } } as Event,
    ]);
    await enqueue("a", "edit:2", { kind: "edit", messageId: "m1", text: "PLUM again" });
    await other.held.blobs.put("file/log", Buffer.from(line));
    const files = [{ name: "log.md", key: "file/log", size: 1 }];
    const choices = [{ label: "PLUM", value: "1" }];
    await other.append([
      {
        type: "notice",
        text: `Open runs: ${line}, and others`,
        quotes: ["m0", "m1"],
        files,
        choices,
      },
    ]);
    await elsewhere.append([
      { type: "notice", text: "The same id, another platform", quotes: ["m1"] },
    ]);
    expect(await tablesWith("PLUM")).toEqual(["events", "texts", "files", "inbox"]);

    await own.erase("m1", 1);

    expect(await tablesWith("PLUM")).toEqual([]);
    const log = JSON.stringify(await store.events(own.id));
    for (const kept of ["I saw a PEAR", "which stays", "1 (deleted)\\n2 ok", "with great care"]) {
      expect(log).toContain(kept);
    }
    expect(await store.events(other.id)).toMatchObject([
      { text: expect.stringContaining("deleted") },
    ]);
    expect(await store.events(elsewhere.id)).toMatchObject([
      { text: "The same id, another platform" },
    ]);
  });

  test("an attachment leaves the workspace on every machine, and the team's work stays", async () => {
    const { store, thread, tablesWith } = await open();
    const own = await thread("a");
    const {
      blobs,
      thread: { uid },
    } = own.held;
    const [here, there] = [
      new Thread(undefined, undefined, uid),
      new Thread(undefined, undefined, uid),
    ];
    here.request.blobs = there.request.blobs = blobs;
    const uploads = { m1: "PLUM ".repeat(40), m2: "Twice attached", m3: "Twice attached" };
    for (const [id, text] of Object.entries(uploads))
      await blobs.put(`upload/${id}/0`, Buffer.from(text));
    await here.attach([
      ["plum.txt", uploads.m1],
      ["twice.txt", uploads.m2],
    ]);
    await here.sh("cp plum.txt copy.txt; echo work > work.txt");
    there.request.checkpoint = here.request.checkpoint;
    expect(await there.read("copy.txt")).toBe(uploads.m1);
    const atWork = here.bench();
    expect(await atWork.readFile("plum.txt", signal)).toBeDefined();

    await own.erase("m1", 1);
    await own.erase("m2", 1);

    expect(await tablesWith("PLUM")).toEqual([]);
    expect((await callTool(atWork, "files", "list_files", {})).data).toEqual([
      "twice.txt",
      "work.txt",
    ]);
    expect(filesWith(here.settings.dataDir, "PLUM")).toEqual([]);
    const folders = new WorkspaceFolders(there.settings.dataDir);
    await tidyFolders(store.upkeep, folders, Date.now());
    expect(filesWith(there.settings.dataDir, "PLUM")).not.toEqual([]);
    await own.held.release();
    await tidyFolders(store.upkeep, folders, Date.now());
    expect(filesWith(there.settings.dataDir, "PLUM")).toEqual([]);

    there.request.blobs = store.blobs(own.id);
    await there.sh("echo more >> work.txt");
    await there.loseDisk();
    expect(await there.read("work.txt")).toBe("work\nmore\n");
    expect(await there.read("twice.txt")).toBe(uploads.m3);
    expect((await there.handOver()).changed).toEqual(["work.txt"]);
    await tidyFolders(store.upkeep, folders, Date.now());
    expect(await folders.list()).toEqual([uid]);
    await tidyFolders(store.upkeep, folders, Date.now() + 8 * DAY);
    expect(await folders.list()).toEqual([]);
  });

  test("retention erases idle threads once, and spares those with work or unread items", async () => {
    const { store, db, thread, enqueue, sweep, tablesWith } = await open();
    const ages = { old: 91, waiting: 98, young: 89, queued: 98, mailed: 98, runless: 8 };
    const ids = {};
    for (const [name, days] of Object.entries(ages)) {
      const { id, held, append } = await thread(name);
      ids[name] = id;
      const events = [said(name, `The ${name} text`), ...(name === "runless" ? [] : [STARTED])];
      if (name === "old") events.push({ type: "run.finished", reason: "Done" });
      if (name === "young") events.push({ type: "notice", text: "The old text", quotes: ["old"] });
      const ledger = [
        { day: name === "old" ? "2020-01-01" : "2999-01-01", accounts: { user: "U1" }, usd: 1 },
      ];
      await append(events, { at: Date.now() - days * DAY, ledger });
      if (name === "queued") await held.joinQueue();
      await held.release();
    }
    await enqueue("mailed", "new", { kind: "order" });

    expect(await sweep(undefined)).toBe(1);
    const counts = await Promise.all([sweep(90 * DAY), sweep(90 * DAY)]);

    expect(counts[0] + counts[1]).toBe(2);
    const left = await db.selectFrom("threads").select("thread").orderBy("id").execute();
    expect(left.map((row) => row.thread)).toEqual(["young", "queued", "mailed"]);
    expect(await tablesWith("The old text")).toEqual([]);
    expect(await db.selectFrom("ledger").select("day").distinct().execute()).toEqual([
      { day: "2999-01-01" },
    ]);
    await sweep(undefined, Date.now() + 6 * DAY);
    expect(await enqueue("old", "old", { kind: "order" })).toBeUndefined();
    await sweep(undefined, Date.now() + 8 * DAY);
    expect(await db.selectFrom("inbox").selectAll().where("key", "=", "old").execute()).toEqual([]);
    expect(await store.threadOfMessage("slack", "young")).toBeDefined();
    expect(await store.upkeep.queueLengths()).toEqual(new Map([["slack", 1]]));
  });

  test("the console's chat goes with its thread, and otherwise only by retention", async () => {
    const { store, thread, sweep, tablesWith } = await open();
    const write = async (text: string) => {
      const files = [{ name: "a.txt", bytes: Buffer.from(text) }];
      const author = { kind: "person", ...ANN } as const;
      const { id } = await store.console.add({
        channel: "C1",
        thread: undefined,
        author,
        text,
        files,
      });
      await store.console.markHandedOver(id);
      return id;
    };
    const run = await thread(await write("PLUM"), "console");
    await (await thread(await write("PEAR aside"), "console")).held.release();
    await write("PEAR chatter");

    await store.deleteThread(run.id);
    expect(await tablesWith("PLUM")).toEqual([]);
    await sweep(undefined, Date.now() + 100 * DAY);
    await sweep(90 * DAY, Date.now() + 89 * DAY);
    expect(await store.console.topLevel("C1", 10)).toHaveLength(2);
    await sweep(90 * DAY, Date.now() + 91 * DAY);
    expect(await tablesWith("PEAR")).toEqual([]);
  });
});

/** Seeded writes and erasures, which split and merge pages so that some rows leave copies. */
async function churned(folder: string) {
  const opened = using(await openSqlite(folder));
  const { db, thread } = opened;
  await sql`pragma synchronous = off`.execute(db);
  const threads = [await thread("a"), await thread("b"), await thread("c")];
  // The copies then lie beyond the first step of a wipe.
  await threads[0].held.blobs.put("file/large", Buffer.alloc(3 * 2 ** 20, "\r"));
  const steps = fc.sample(fc.tuple(fc.nat(2), fc.nat(60), fc.nat(9999)), {
    seed: 7,
    numRuns: 1500,
  });
  const live: { id: string; of: number }[] = [];
  for (const [index, [of, length, pick]] of steps.entries()) {
    const id = `m${index}`;
    await threads[of].append([said(id, `<${id}>`.repeat(1 + length))]);
    live.push({ id, of });
    if (index < 500 || pick % 10 === 0) continue;
    const [victim] = live.splice(pick % live.length, 1);
    await threads[victim.of].erase(victim.id, Number.MAX_SAFE_INTEGER);
  }
  return { ...opened, threads, live: live.map(({ id }) => `<${id}>`).sort() };
}

/** Read by another process, since closing the file in this one would drop SQLite's locks. */
function markersIn(folder: string) {
  const files = ["troupe.db", "troupe.db-wal"].map((name) => join(folder, name));
  const bytes = execFileSync("cat", files, { encoding: "latin1", maxBuffer: 2 ** 26 });
  return [...new Set(bytes.match(/<m\d+>/g))].sort();
}

test.each(["its own", "another"])(
  "no erased text is left in SQLite's files, or comes back, when %s connection purges",
  async (which) => {
    const folder = temporaryFolder();
    const { store, db, threads, live } = await churned(folder);
    await sql`pragma wal_checkpoint(truncate)`.execute(db);
    expect(markersIn(folder).length).toBeGreaterThan(live.length);
    const contents = () => Promise.all(threads.map(({ id }) => store.events(id)));
    const before = await contents();

    const purger = which === "another" ? using(await openSqlite(folder)).store : store;
    await purger.upkeep.purge();
    expect(markersIn(folder)).toEqual(live);

    // Writes every page of the table again, from the cache where it is there.
    for (const change of ["coalesce(covers, 0) + 1", "nullif(covers - 1, 0)"])
      await sql.raw(`update texts set covers = ${change}`).execute(db);
    expect(markersIn(folder)).toEqual(live);
    expect(await contents()).toEqual(before);
    const large = await threads[0].held.blobs.get("file/large");
    expect(Buffer.alloc(3 * 2 ** 20, "\r").equals(large)).toBe(true);
    expect((await sql`pragma integrity_check`.execute(db)).rows).toEqual([
      { integrity_check: "ok" },
    ]);
  },
);

test("a purge zeroes no row of a page whose header is damaged", async () => {
  const folder = temporaryFolder();
  const file = join(folder, "troupe.db");
  const engine = await openSqlite(folder);
  await engine.db.insertInto("console_channels").values({ name: "<m1>" }).execute();
  await noteErasure(engine.db);
  await engine.close();
  const bytes = readFileSync(file);
  const page = bytes.indexOf("<m1>") & ~1023;
  // The header now says that the cells begin at the page's end.
  bytes.writeUInt16BE(1024, page + 5);
  writeFileSync(file, bytes);

  const { store } = using(await openSqlite(folder));
  await store.upkeep.purge();
  expect(markersIn(folder)).toEqual(["<m1>"]);
});

test("a purge that a reader holds up is finished by the next", async () => {
  const folder = temporaryFolder();
  const { store, thread } = using(await openSqlite(folder));
  const own = await thread("a");
  await own.append([said("m1", "<m1>".repeat(20))]);
  const backup = new Sqlite(join(folder, "troupe.db"), { readonly: true });
  onTestFinished(() => void backup.close());
  backup.exec("begin; select * from texts");
  await own.erase("m1", 1);

  await store.upkeep.purge();
  expect(markersIn(folder)).toEqual(["<m1>"]);
  backup.exec("commit");
  await store.upkeep.purge();
  expect(markersIn(folder)).toEqual([]);
});

test("other threads write while a large thread is erased, and lose nothing", async () => {
  const folder = temporaryFolder();
  const { store, db, thread, tablesWith } = using(await openSqlite(folder));
  const [kept, gone] = [await thread("kept"), await thread("gone")];
  for (let n = 0; n < 8; n++) await gone.held.blobs.put(`file/${n}`, Buffer.alloc(2 ** 20, "<m1>"));
  await gone.append(Array.from({ length: 1200 }, (_, n) => said(`m${n}`, `<m${n}>`.repeat(20))));
  await store.deleteThread(gone.id);
  expect(await store.thread(gone.id)).toBeUndefined();

  let isPurged = false;
  const purged = store.upkeep.purge().finally(() => {
    isPurged = true;
  });
  let writes = 0;
  for (; !isPurged; await setImmediate()) await kept.append([said(`k${writes++}`, "Still here")]);
  await purged;

  expect(writes).toBeGreaterThan(15);
  expect(await store.events(kept.id)).toHaveLength(writes);
  expect(await tablesWith("<m1")).toEqual([]);
  expect(markersIn(folder)).toEqual([]);
  expect(await db.selectFrom("key_values").selectAll().execute()).toEqual([]);
});
