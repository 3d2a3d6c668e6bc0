import { describe, expect, test } from "vitest";
import { StoreError, ThreadLost } from "../../src/ports/store.ts";
import { freeOrphans } from "../../src/store/postgres/claims.ts";
import { openPostgres, openPostgresStore } from "../../src/store/postgres/open.ts";
import { FORMAT } from "../../src/store/schema.ts";
import { lacksPostgres } from "../support/postgres.ts";
import { startRelay } from "./relay.ts";
import {
  address,
  closedAfterTest,
  holdThread,
  mail,
  said,
  sharedPostgres,
  times,
} from "./support.ts";

const open = (url) => closedAfterTest(openPostgresStore(url));
const charge = { ledger: [{ day: "d", accounts: { user: "u" }, usd: 1 }] };

describe.skipIf(lacksPostgres)("PostgreSQL", () => {
  const postgres = sharedPostgres();
  const spent = async (url) =>
    Number((await postgres().query(url, "select nanos from ledger"))[0].nanos) / 1e9;

  test("several processes can set up one database at once", async () => {
    const url = await postgres().freshDatabase();
    await times(6, () => open(url));
    expect(await postgres().query(url, "select * from format")).toEqual([{ version: FORMAT }]);
  });

  test("half of a surrogate pair is kept, in a key too", async () => {
    const store = await open(await postgres().freshDatabase());
    const place = { channel: "\ud83d", thread: "\ude00" };
    const id = await store.enqueue("slack", place, "\ud800", mail);
    expect((await store.thread(id)).address).toEqual(place);
    expect(await store.threadOfMessage("slack", "\ud801")).toBeUndefined();
  });

  test.each(["answer", "request"])("a commit whose %s is lost takes effect once", async (cut) => {
    const url = await postgres().freshDatabase();
    const relay = await closedAfterTest(startRelay(url));
    const store = await open(relay.url);
    const { id, held, append } = await holdThread(store);

    relay.cut("commit\0", cut);
    await append([said("a", "once")], charge);
    expect(relay.hasCut).toBe(true);
    expect(await store.events(id)).toHaveLength(1);
    expect(await spent(url)).toBe(1);

    relay.cut("commit\0", cut);
    expect(await store.enqueue("slack", address, "k", mail)).toBe(id);
    relay.cut("commit\0", cut);
    await store.adjust("n", (value) => value + 1);
    relay.cut('from "inbox"', cut);
    expect(await held.inbox()).toHaveLength(2);
    expect(relay.hasCut).toBe(true);
    expect(await store.adjust("n", (value) => value)).toBe(1);
  });

  test("a process that freezes in its transactions gives up its locks, and later writes once", async () => {
    const url = await postgres().freshDatabase();
    const relay = await closedAfterTest(startRelay(url));
    const [frozen, lively] = [await open(relay.url), await open(url)];
    const threads = await times(6, (n) => holdThread(frozen, `t${n}`));
    const other = await holdThread(lively, "other");

    relay.freezeAt('insert into "ledger"');
    const writing = Promise.all(threads.map(({ append }) => append([said("a", "x")], charge)));
    const holders = "select from pg_locks where relation = 'ledger'::regclass";
    await expect.poll(() => postgres().query(url, holders)).not.toEqual([]);
    await other.append([said("a", "x")], charge);
    await expect.poll(() => postgres().query(url, holders)).toEqual([]);
    expect(await spent(url)).toBe(1);

    relay.thaw();
    await writing;
    expect(await spent(url)).toBe(7);
  });

  test("a worker that falls silent halfway through sending a file loses its thread", async () => {
    const url = await postgres().freshDatabase();
    const relay = await closedAfterTest(startRelay(url));
    const { id, held } = await holdThread(await open(relay.url));
    const { db } = await closedAfterTest(openPostgres(url));

    relay.cut('insert into "files"', "rest");
    await postgres().query(url, "update threads set worker = 'dismissed'");
    const putting = held.blobs.put("large", Buffer.alloc(4 * 2 ** 20)).catch((error) => error);
    await expect.poll(() => relay.hasCut).toBe(true);
    await expect.poll(() => freeOrphans(db)).toEqual([{ id, worker: "dismissed" }]);
    expect(await putting).toBeInstanceOf(ThreadLost);
  });

  test.each(["fast", "crash"])("writes go on through a %s restart, each once", async (how) => {
    const url = await postgres().freshDatabase();
    const store = await open(url);
    const threads = await times(4, (n) => holdThread(store, `t${n}`));
    let isBack = false;
    const writing = threads.map(async ({ append }) => {
      let count = 0;
      for (; !isBack; count++) await append([said(`m${count}`, "x")], charge);
      return count;
    });
    await expect.poll(() => store.events(threads[0].id)).not.toEqual([]);
    await postgres().restart(how);
    isBack = true;
    const counts = await Promise.all(writing);
    const logs = await Promise.all(threads.map(({ id }) => store.events(id)));
    expect(logs.map((log) => log.length)).toEqual(counts);
    expect(await spent(url)).toBe(counts.reduce((sum, count) => sum + count));
  });

  test("a newer database is refused, and no page of it is written", async () => {
    const url = await postgres().freshDatabase();
    await (await openPostgresStore(url)).close();
    await postgres().query(url, "update format set version = 99; create extension pageinspect");
    const pages = () =>
      postgres().query(
        url,
        `select relname, page, (page_header(get_raw_page(oid::regclass::text, page))).lsn
         from pg_class, generate_series(0, pg_relation_size(oid) / 8192 - 1) as page
         where relnamespace = 'public'::regnamespace and relpersistence = 'p' order by 1, 2`,
      );
    const before = await pages();
    expect(before.length).toBeGreaterThan(10);
    await expect(openPostgresStore(url)).rejects.toThrow(/format 99, from a newer Troupe/);
    expect(await pages()).toEqual(before);
  });

  test("a database that cannot be used is named, without its password", async () => {
    const { password, port, query } = postgres();
    const url = await postgres().freshDatabase();
    await query(url, "create table events (theirs text)");
    await query(url, "create database latin encoding 'LATIN1' template template0");
    await query(url, `create user guest password '${password}'`);
    await query(url, "revoke create on schema public from public");
    const cases = [
      [url.replace(password, `${password}x`), "Check the user and the password"],
      [url.replace(`:${password}`, ""), "wants a password"],
      [`${url}?sslmode=verify-full`, "Turn TLS on"],
      [url.replace("troupe:", "guest:"), "the owner of the database"],
      [`${url}_none`, "does not exist. Create it with createdb"],
      [url.replace(/test_\d+$/, "latin"), "LATIN1, and must be UTF8. Create an empty database"],
      [url, '"events" already exists. Create an empty database'],
    ];
    for (const [given, cause] of cases) {
      const error = await openPostgresStore(given).catch((thrown) => thrown);
      expect(error).toBeInstanceOf(StoreError);
      for (const part of [cause, `127.0.0.1:${port}/`, "TROUPE_DATABASE_URL"]) {
        expect(error.message).toContain(part);
      }
      expect(error.message).not.toContain(password);
    }
    expect(await query(url, "select to_regclass('threads') as made")).toEqual([{ made: null }]);
  });
});
