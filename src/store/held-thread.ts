import type { Selectable } from "kysely";
import {
  type Append,
  type HeldThread,
  type InboxItem,
  type PostRecord,
  type SentInstruction,
  type Thread,
  ThreadLost,
} from "../ports/store.ts";
import { InboxNotEmpty } from "../team/log/environment.ts";
import type { Logged } from "../team/log/events.ts";
import type { BlobStore } from "../team/workbench.ts";
import { blobStoreOf } from "./blob-store.ts";
import { type Engine, inBatches, transact } from "./engine.ts";
import { eraseMessage } from "./erasure.ts";
import { toRows } from "./event-rows.ts";
import { adopt } from "./inbox.ts";
import { withoutErased } from "./instructions.ts";
import { enterAll } from "./ledger.ts";
import { saveRuns, toRunRow } from "./run-index.ts";
import { joinQueue, leaveQueue, placeInQueue, queueLock } from "./run-queue.ts";
import type { Database, Tables } from "./schema.ts";

/** These events announce an effect that cannot be undone, so they must survive a power cut. */
const BEFORE_AN_EFFECT = new Set<Logged["type"]>([
  "call.started",
  "tool.started",
  "publish.approved",
]);

export type ThreadRow = Selectable<Tables["threads"]>;

export function toThread({ id, uid, platform, channel, thread }: ThreadRow): Thread {
  return { id, uid, platform, address: { channel, thread } };
}

export function toPostRecord(row: Tables["posts"]): PostRecord {
  const state = row.state as PostRecord["state"];
  return { state, messageId: row.message_id ?? undefined, shown: row.shown ?? undefined };
}

export class SqlHeldThread implements HeldThread {
  readonly thread: Thread;
  readonly blobs: BlobStore;
  readonly delivered: HeldThread["delivered"];
  readonly #engine: Engine;
  readonly #db: Database;
  /** Matches the thread's row until another process takes the thread. */
  readonly #owned: { id: number; epoch: number };
  /** What `joinQueue` last answered. */
  #place: number | undefined;
  #instructions: SentInstruction[] = [];

  /** `row` has the epoch that taking the thread gave it. */
  constructor(engine: Engine, row: ThreadRow) {
    this.#engine = engine;
    this.#db = engine.db;
    this.#owned = { id: row.id, epoch: row.epoch };
    this.thread = toThread(row);
    this.delivered = { seq: row.delivered_seq, messageId: row.delivered_id ?? undefined };
    this.blobs = blobStoreOf(engine.db, row.id, (work) => this.#write(work));
  }

  async inbox(): Promise<{ id: number; item: InboxItem }[]> {
    const rows = await this.#unread(this.#db);
    return rows.map(({ id, mail }) => ({ id, item: JSON.parse(mail ?? "") }));
  }

  async adopt(messageIds: string[]): Promise<void> {
    if (messageIds.length > 0) await this.#write((db) => adopt(db, this.thread, messageIds));
  }

  followInstructions(instructions: SentInstruction[]): void {
    this.#instructions = instructions;
  }

  async append({ events, ledger, runs = [], erase, emptyInbox, consumes }: Append): Promise<void> {
    const { id, platform } = this.thread;
    const startOrFinish = events.findLast(
      ({ type }) => type === "run.started" || type === "run.finished",
    );
    await this.#write(async (db) => {
      if (emptyInbox && (await this.#unread(db)).length > 0) throw new InboxNotEmpty();
      const kept = await withoutErased(this.#engine, db, this.thread, this.#instructions, events);
      const rows = kept.map((event) => toRows(event));
      const eventRows = rows.map(({ event }) => ({ thread_id: id, ...event }));
      const textRows = rows.flatMap(({ texts }) =>
        texts.map((text) => ({ thread_id: id, ...text })),
      );
      for (const batch of inBatches(eventRows))
        await db.insertInto("events").values(batch).execute();
      for (const batch of inBatches(textRows)) {
        const insert = db.insertInto("texts").values(batch);
        await insert.onConflict((conflict) => conflict.doNothing()).execute();
      }
      if (startOrFinish) {
        const open = Number(startOrFinish.type === "run.started");
        await db.updateTable("threads").set({ open }).where("id", "=", id).execute();
      }
      await saveRuns(
        db,
        runs.map((entry) => toRunRow(id, entry)),
      );
      for (const message of erase) await eraseMessage(db, id, message);
      if (consumes !== undefined) {
        await db.updateTable("inbox").set({ mail: null }).where("id", "=", consumes).execute();
      }
      // Last, because every thread of the platform waits for this lock.
      await enterAll(db, platform, ledger);
    });
    if (erase.length > 0 || events.some(({ type }) => BEFORE_AN_EFFECT.has(type))) {
      await this.#engine.durable();
    }
  }

  async post(key: string): Promise<PostRecord | undefined> {
    const query = this.#db.selectFrom("posts").selectAll().where("thread_id", "=", this.thread.id);
    const row = await query.where("key", "=", key).executeTakeFirst();
    return row && toPostRecord(row);
  }

  async postsIn(states: PostRecord["state"][]): Promise<(PostRecord & { key: string })[]> {
    if (states.length === 0) return [];
    const query = this.#db.selectFrom("posts").selectAll().where("thread_id", "=", this.thread.id);
    const rows = await query.where("state", "in", states).orderBy("key").execute();
    return rows.map((row) => ({ ...toPostRecord(row), key: row.key }));
  }

  async savePost(key: string, { state, messageId, shown }: PostRecord): Promise<void> {
    const values = { state, message_id: messageId ?? null, shown: shown ?? null };
    await this.#write((db) =>
      db
        .insertInto("posts")
        .values({ thread_id: this.thread.id, key, ...values })
        .onConflict((conflict) => conflict.columns(["thread_id", "key"]).doUpdateSet(values))
        .execute(),
    );
    if (state === "sending" || state === "live") await this.#engine.durable();
  }

  async forgetPost(key: string): Promise<void> {
    await this.#write((db) =>
      db
        .deleteFrom("posts")
        .where("thread_id", "=", this.thread.id)
        .where("key", "=", key)
        .execute(),
    );
  }

  async saveDelivered(seq: number, messageId: string | undefined): Promise<void> {
    await this.#db
      .updateTable("threads")
      .set({ delivered_seq: seq, delivered_id: messageId ?? null })
      .where((row) => row.and(this.#owned))
      .returning("id")
      .executeTakeFirstOrThrow(() => new ThreadLost());
  }

  async joinQueue(): Promise<number> {
    const { thread } = this;
    this.#place = await this.#write((db) => joinQueue(db, thread), queueLock(thread.platform));
    return this.#place;
  }

  async leaveQueue(slots: number): Promise<number[]> {
    const { thread } = this;
    this.#place = undefined;
    return this.#write((db) => leaveQueue(db, thread, slots), queueLock(thread.platform));
  }

  release(): Promise<boolean> {
    return this.#write(async (db) => {
      if ((await this.#unread(db)).length > 0) return false;
      // A thread that has moved up the queue since it joined may have a slot now, so it stays busy.
      const busy = Number(await this.#hasMovedUp(db));
      await db.updateTable("threads").set({ busy }).where("id", "=", this.thread.id).execute();
      return true;
    });
  }

  #unread(db: Database): Promise<{ id: number; mail: string | null }[]> {
    const query = db.selectFrom("inbox").select(["id", "mail"]).where("mail", "is not", null);
    return query.where("thread_id", "=", this.thread.id).orderBy("id").execute();
  }

  async #hasMovedUp(db: Database): Promise<boolean> {
    return this.#place !== undefined && (await placeInQueue(db, this.thread)) < this.#place;
  }

  /** Locks the thread's row and checks its epoch. `enqueue` and `take` wait for that lock. */
  #write<T>(work: (db: Database) => Promise<T>, firstLock?: string): Promise<T> {
    return transact(this.#db, async (db) => {
      if (firstLock) await this.#engine.lock(db, firstLock);
      await db
        .selectFrom("threads")
        .select("id")
        .where((row) => row.and(this.#owned))
        .forUpdate()
        .executeTakeFirstOrThrow(() => new ThreadLost());
      return work(db);
    });
  }
}
