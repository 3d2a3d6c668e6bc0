import type Keyv from "keyv";
import { type SelectQueryBuilder, sql } from "kysely";
import type { ThreadAddress } from "../ports/chat.ts";
import type { Ledger } from "../ports/ledger.ts";
import type { RunIndex } from "../ports/run-index.ts";
import type { Backlog } from "../ports/scheduler.ts";
import {
  type Gist,
  type HeldThread,
  type InboxItem,
  type Instructions,
  type PostRecord,
  type Rating,
  type Store,
  type Thread,
  type ThreadFilter,
  ThreadLost,
} from "../ports/store.ts";
import type { Timers } from "../ports/timers.ts";
import type { Logged } from "../team/log/events.ts";
import type { BlobStore } from "../team/workbench.ts";
import { blobStoreOf } from "./blob-store.ts";
import { type Engine, transact } from "./engine.ts";
import { eraseThread } from "./erasure.ts";
import { COPY, fromRows } from "./event-rows.ts";
import { gistsOf } from "./gists.ts";
import { SqlHeldThread, toPostRecord, toThread } from "./held-thread.ts";
import { enqueue, threadOfKey } from "./inbox.ts";
import { SqlInstructions } from "./instructions.ts";
import { changeValue, openKeyValues } from "./key-values.ts";
import { SqlLedger } from "./ledger.ts";
import { SqlRunIndex } from "./run-index.ts";
import { markBusyBehind, queueLock } from "./run-queue.ts";
import type { Database, Tables } from "./schema.ts";
import { SqlTimers } from "./timers.ts";

/** Written into the statement, since a partial index is not used for a bound value. */
const YES = sql.lit(1);

export class SqlStore implements Store, Backlog {
  readonly values: Keyv;
  readonly instructions: Instructions;
  readonly timers: Timers;
  readonly ledger: Ledger;
  readonly runs: RunIndex;
  readonly #db: Database;
  readonly #engine: Engine;

  constructor(engine: Engine) {
    this.#engine = engine;
    this.#db = engine.db;
    this.values = openKeyValues(engine);
    this.instructions = new SqlInstructions(engine);
    this.timers = new SqlTimers(engine);
    this.ledger = new SqlLedger(engine);
    this.runs = new SqlRunIndex(engine.db);
  }

  async thread(id: number): Promise<Thread | undefined> {
    const row = await this.#db
      .selectFrom("threads")
      .selectAll()
      .where("id", "=", id)
      .executeTakeFirst();
    return row && toThread(row);
  }

  async threadAt(
    platform: string,
    { channel, thread }: ThreadAddress,
  ): Promise<Thread | undefined> {
    const row = await this.#db
      .selectFrom("threads")
      .selectAll()
      .where((where) => where.and({ platform, channel, thread }))
      .executeTakeFirst();
    return row && toThread(row);
  }

  async threadOfMessage(platform: string, key: string): Promise<Thread | undefined> {
    const id = await threadOfKey(this.#db, platform, key);
    return id === undefined ? undefined : this.thread(id);
  }

  async threadsWithCopy(platform: string, id: string): Promise<Thread[]> {
    const rows = await this.#db
      .selectFrom("texts")
      .innerJoin("threads", "threads.id", "texts.thread_id")
      .selectAll("threads")
      .where((where) => where.and({ owner: id, key: COPY + id }))
      .execute();
    return rows.filter((row) => row.platform === platform).map(toThread);
  }

  async posts(id: number): Promise<PostRecord[]> {
    const query = this.#db.selectFrom("posts").selectAll().where("thread_id", "=", id);
    return (await query.orderBy("key").execute()).map(toPostRecord);
  }

  async postOfMessage(
    platform: string,
    messageId: string,
  ): Promise<{ thread: Thread; post: Rating["post"] } | undefined> {
    const rows = await this.#db
      .selectFrom("posts")
      .innerJoin("threads", "threads.id", "posts.thread_id")
      .selectAll()
      .where("message_id", "=", messageId)
      .execute();
    const row = rows.find((each) => each.platform === platform);
    return row && { thread: toThread(row), post: { ...toPostRecord(row), key: row.key } };
  }

  enqueue(
    platform: string,
    address: ThreadAddress,
    key: string,
    item: InboxItem,
  ): Promise<number | undefined> {
    return enqueue(this.#engine, { platform, address, key, item });
  }

  async threads(platform: string, { channel, only, limit }: ThreadFilter): Promise<Thread[]> {
    let query = this.#db.selectFrom("threads").selectAll().where("platform", "=", platform);
    if (channel !== undefined) query = query.where("channel", "=", channel);
    if (only === "open") query = query.where("open", "=", YES);
    if (only === "withRun") query = query.where("open", "is not", null);
    // Without a limit, `order by` makes the database scan every thread instead of using an index.
    if (limit !== undefined) query = query.orderBy("id", "desc").limit(limit);
    return (await query.execute()).map(toThread).sort((a, b) => b.id - a.id);
  }

  async gists(platform: string, channel: string, limit: number): Promise<Gist[]> {
    return gistsOf(this.#db, await this.threads(platform, { channel, only: "withRun", limit }));
  }

  async channels(platform: string, limit: number): Promise<string[]> {
    const rows = await this.#db
      .selectFrom("channels")
      .select("channel")
      .where("platform", "=", platform)
      .orderBy("latest", "desc")
      .limit(limit)
      .execute();
    return rows.map(({ channel }) => channel);
  }

  changeValue<T>(key: string, change: (value: T | undefined) => T): Promise<T | undefined> {
    return changeValue(this.#engine, key, change);
  }

  adjust(key: string, change: (value: number) => number): Promise<number> {
    return this.#engine.adjust(key, change);
  }

  async busyThreads(platforms: string[]): Promise<number[]> {
    if (platforms.length === 0) return [];
    const queued = await this.#idsOn(platforms).where("ticket", "is not", null).execute();
    const busy = await this.markedBusy(platforms);
    return [...new Set([...busy, ...queued.map(({ id }) => id)])].sort((a, b) => a - b);
  }

  async markedBusy(platforms: string[]): Promise<number[]> {
    if (platforms.length === 0) return [];
    const rows = await this.#idsOn(platforms).where("busy", "=", YES).execute();
    return rows.map(({ id }) => id);
  }

  #idsOn(platforms: string[]): SelectQueryBuilder<Tables, "threads", { id: number }> {
    return this.#db.selectFrom("threads").select("id").where("platform", "in", platforms);
  }

  async recentThreads(limit: number, before = Number.MAX_SAFE_INTEGER): Promise<Thread[]> {
    const rows = await this.#db
      .selectFrom("threads")
      .selectAll()
      .where("id", "<", before)
      .where("open", "is not", null)
      .orderBy("id", "desc")
      .limit(limit)
      .execute();
    return rows.map(toThread);
  }

  async deleteThread(id: number): Promise<void> {
    const thread = await this.thread(id);
    if (!thread) return;
    const { platform, address } = thread;
    await this.#engine.files?.makeRoom();
    await this.instructions.eraseIn(platform, address.channel, address.thread);
    await transact(this.#db, async (db) => {
      await this.#engine.lock(db, queueLock(thread.platform));
      // With this lock, a runner's write either commits before the erasure or is refused.
      await db.selectFrom("threads").select("id").where("id", "=", id).forUpdate().execute();
      await markBusyBehind(db, thread);
      await eraseThread(db, id);
    });
    await this.#engine.durable();
  }

  async isBusy(id: number): Promise<boolean> {
    const query = this.#db.selectFrom("threads").select(["busy", "ticket"]).where("id", "=", id);
    const row = await query.executeTakeFirst();
    return row !== undefined && (row.busy === 1 || row.ticket !== null);
  }

  async hasUnread(id: number): Promise<boolean> {
    const unread = this.#db.selectFrom("inbox").select("id").where("mail", "is not", null);
    return (await unread.where("thread_id", "=", id).limit(1).execute()).length > 0;
  }

  async events(id: number): Promise<Logged[]> {
    // Events first: a text is written with its event, so none of these can lack one.
    const events = this.#db
      .selectFrom("events")
      .selectAll()
      .where("thread_id", "=", id)
      .orderBy("seq");
    const texts = this.#db.selectFrom("texts").select(["key", "body"]).where("thread_id", "=", id);
    return fromRows(await events.execute(), await texts.execute());
  }

  blobs(id: number): BlobStore {
    return blobStoreOf(this.#db, id);
  }

  async take(id: number): Promise<HeldThread> {
    const row = await this.#db
      .updateTable("threads")
      .set({ epoch: sql`epoch + 1` })
      .where("id", "=", id)
      .returningAll()
      .executeTakeFirstOrThrow(() => new ThreadLost());
    return new SqlHeldThread(this.#engine, row);
  }

  close(): Promise<void> {
    return this.#engine.close();
  }
}
