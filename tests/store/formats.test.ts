import { copyFileSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { unzipSync } from "fflate";
import { describe, expect, onTestFinished, test } from "vitest";
import { scriptedModel } from "../../src/app/scripted-model.ts";
import { moveToPostgres } from "../../src/store/postgres/move.ts";
import { openPostgresStore } from "../../src/store/postgres/open.ts";
import { databaseFile, openSqliteStore } from "../../src/store/sqlite/open.ts";
import { fold } from "../../src/team/log/fold.ts";
import { currentRun } from "../../src/team/log/state.ts";
import { loadFiles } from "../../src/team/workbench.ts";
import { lacksPostgres } from "../support/postgres.ts";
import { fixtureFile, NOTES, openOffice, uses } from "./fixtures/office.ts";
import {
  closedAfterTest,
  holdThread,
  mail,
  said,
  scratch,
  sharedPostgres,
  times,
} from "./support.ts";

/** Every format from the first that was released. */
const FORMATS = [3, 4];

function folderWith(format: number) {
  const folder = scratch();
  copyFileSync(fixtureFile(format), databaseFile(folder));
  return folder;
}

function inSqlite<T>(folder: string, work: (database: Sqlite.Database) => T): T {
  const database = new Sqlite(databaseFile(folder));
  try {
    return work(database);
  } finally {
    database.close();
  }
}

async function deliveredNote(store, id) {
  const { status, deliverables } = currentRun(fold(await store.events(id)));
  expect(status).toBe("finished");
  const [{ name, bytes }] = await loadFiles(store.blobs(id), deliverables);
  const files = name.endsWith(".zip") ? unzipSync(bytes) : { [name]: bytes };
  return Buffer.from(files["note.txt"]).toString();
}

async function expectWholeAndCarryOn(store) {
  const [waiting, finished] = await store.recentThreads(10);
  const { messages } = fold(await store.events(finished.id));
  expect(messages.map(({ from }) => from)).toEqual(["Ana", "Alice", "Lead", "Bob"]);
  expect(messages[0].text).toContain("write a greeting");
  const [brief] = await loadFiles(store.blobs(finished.id), messages[0].files);
  expect(Buffer.from(brief.bytes).toString()).toBe("Be brief.");
  expect(await deliveredNote(store, finished.id)).toBe(NOTES[0]);
  expect(await store.values.get("kept")).toEqual({ since: "the start" });
  expect(await store.channels("console", 5)).toEqual(["general"]);
  expect(await store.threads("console", { only: "open" })).toEqual([waiting]);
  const { address } = waiting;
  expect(await store.enqueue("console", address, address.thread, mail)).toBeUndefined();

  const model = scriptedModel({ Bob: [uses("read_file", { path: "note.txt" }), "Sent too."] });
  const office = await openOffice(store, scratch(), model);
  onTestFinished(office.stop);
  await office.approve(address.thread);
  model.assertDone();
  expect(model.requests[1].messages.at(-1).text).toContain(NOTES[1].trim());
  expect(await deliveredNote(store, waiting.id)).toBe(NOTES[1]);
  const posts = await store.console.replies(address.thread);
  const speakers = posts.filter(({ author }) => author.kind === "persona");
  expect(speakers.map(({ author }) => author.name)).toEqual(["Alice", "Bob"]);
}

test.each(FORMATS)("a store of format %i is whole, and its waiting run carries on", async (n) => {
  const folder = folderWith(n);
  expect(inSqlite(folder, (db) => db.prepare("select * from format").get())).toEqual({
    version: n,
  });
  await expectWholeAndCarryOn(await closedAfterTest(openSqliteStore(folder)));
});

test.each(FORMATS)("format %i leads to the very tables of a new store", async (format) => {
  const folders = [folderWith(format), scratch()];
  for (const folder of folders) await (await openSqliteStore(folder)).close();
  const [migrated, fresh] = folders.map((folder) =>
    inSqlite(folder, (db) => db.prepare("select sql from sqlite_schema order by name").all()),
  );
  expect(migrated).toEqual(fresh);
});

test("a format that was never released is refused", async () => {
  const folder = folderWith(3);
  inSqlite(folder, (db) => db.exec("update format set version = 2"));
  await expect(openSqliteStore(folder)).rejects.toThrow("format 2, from before Troupe's first");
});

describe.skipIf(lacksPostgres)("moving to PostgreSQL", () => {
  const postgres = sharedPostgres();

  test.each(FORMATS)("format %i moves whole, and the source is left alone", async (format) => {
    const [folder, url] = [folderWith(format), await postgres().freshDatabase()];
    // As a move that was interrupted leaves it.
    mkdirSync(join(folder, "moving"));
    copyFileSync(fixtureFile(format), databaseFile(join(folder, "moving")));
    expect(await moveToPostgres(folder, url)).toMatchObject({ threads: 2 });
    expect(readFileSync(databaseFile(folder)).equals(readFileSync(fixtureFile(format)))).toBe(true);
    expect(readdirSync(folder).filter((name) => name.startsWith("moving"))).toEqual([]);
    await expectWholeAndCarryOn(await closedAfterTest(openPostgresStore(url)));
  });

  test("many rows and odd text move, and no id is used again", async () => {
    const [folder, url] = [scratch(), await postgres().freshDatabase()];
    const source = await closedAfterTest(openSqliteStore(folder));
    const { id, held, append } = await holdThread(source, "nul \0");
    await append(await times(1100, (n) => said(`m${n}`, `\0 ${n} `.repeat(20))));
    await times(9, (n) => held.blobs.put(`f${n}`, Buffer.from([n])));
    const deleted = await holdThread(source, "deleted");
    await source.deleteThread(deleted.id);

    expect(await moveToPostgres(folder, url)).toMatchObject({ events: 1100, files: 9 });
    const target = await closedAfterTest(openPostgresStore(url));
    expect(await target.events(id)).toEqual(await source.events(id));
    expect(await target.thread(id)).toEqual(held.thread);
    expect(await target.busyThreads(["slack"])).toEqual([id]);
    expect((await holdThread(target, "new")).id).toBeGreaterThan(deleted.id);
  });

  test("a move that fails leaves the target empty", async () => {
    const [folder, url] = [folderWith(3), await postgres().freshDatabase()];
    await expect(moveToPostgres(scratch(), url)).rejects.toThrow("no SQLite store");
    inSqlite(folder, (db) => db.exec("update console_messages set at = 'noon'"));
    await expect(moveToPostgres(folder, url)).rejects.toThrow("Nothing was moved");
    expect(await postgres().query(url, "select * from threads")).toEqual([]);

    inSqlite(folder, (db) => db.exec("update format set version = 99"));
    await expect(moveToPostgres(folder, url)).rejects.toThrow(
      `${databaseFile(folder)} cannot be opened: it has format 99, from a newer Troupe`,
    );
  });
});
