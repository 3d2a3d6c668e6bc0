import type { QueryResult, Selectable } from "kysely";
import {
  type Append,
  type HeldThread,
  type Mail,
  type PostRecord,
  type Thread,
  ThreadLost,
  type Told,
} from "../ports/store.ts";
import { InboxNotEmpty } from "../team/log/environment.ts";
import type { Logged } from "../team/log/events.ts";
import type { BlobStore } from "../team/workbench.ts";
import { blobStoreOf } from "./blob-store.ts";
import { type Engine, transact } from "./engine.ts";
import { eraseMessage } from "./erasure.ts";
import { toRows } from "./event-rows.ts";
import {
  type Grip,
  insertEvents,
  insertTexts,
  lockThread,
  readPost,
  writeDelivered,
  writePost,
} from "./held-queries.ts";
import { adopt, waitingMail } from "./inbox.ts";
import { withoutErased } from "./instructions.ts";
import { enterAll } from "./ledger.ts";
import { joinLine, leaveLine, lineLock, placeInLine } from "./line.ts";
import type { Database, Tables } from "./schema.ts";

/** What follows these cannot be taken back, so a power cut must not lose them. */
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

function requireHeld({ rows, numAffectedRows }: QueryResult<unknown>): void {
  if (rows.length === 0 && !numAffectedRows) throw new ThreadLost();
}

export class SqlHeldThread implements HeldThread {
  readonly thread: Thread;
  readonly blobs: BlobStore;
  readonly delivered: HeldThread["delivered"];
  readonly #engine: Engine;
  readonly #db: Database;
  readonly #grip: Grip;
  /** What `joinLine` last answered. */
  #place: number | undefined;
  #told: Told[] = [];

  /** `row` is the thread as taking it left it. */
  constructor(engine: Engine, row: ThreadRow) {
    this.#engine = engine;
    this.#db = engine.db;
    this.#grip = { id: row.id, epoch: row.epoch };
    this.thread = toThread(row);
    this.delivered = { seq: row.delivered_seq, messageId: row.delivered_id ?? undefined };
    this.blobs = blobStoreOf(engine.db, row.id, (work) => this.#write(work));
  }

  async inbox(): Promise<{ id: number; mail: Mail }[]> {
    const { rows } = await waitingMail(this.#db, this.#grip);
    return rows.map(({ id, mail }) => ({ id, mail: JSON.parse(mail ?? "") }));
  }

  async adopt(messageIds: string[]): Promise<void> {
    if (messageIds.length > 0) await this.#write((db) => adopt(db, this.thread, messageIds));
  }

  followInstructions(told: Told[]): void {
    this.#told = told;
  }

  async append({ events, ledger, erase, emptyInbox, consumes }: Append): Promise<void> {
    const { id, platform } = this.thread;
    const edge = events.findLast(({ type }) => type === "run.started" || type === "run.finished");
    await this.#write(async (db) => {
      if (emptyInbox && (await this.#hasMail(db))) throw new InboxNotEmpty();
      const kept = await withoutErased(this.#engine, db, this.thread, this.#told, events);
      const rows = kept.map((event) => toRows(event));
      const eventRows = rows.map(({ event }) => ({ thread_id: id, ...event }));
      const textRows = rows.flatMap(({ texts }) =>
        texts.map((text) => ({ thread_id: id, ...text })),
      );
      await insertEvents(db, eventRows);
      await insertTexts(db, textRows);
      if (edge) {
        const open = Number(edge.type === "run.started");
        await db.updateTable("threads").set({ open }).where("id", "=", id).execute();
      }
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
    const [row] = (await readPost(this.#db, { id: this.thread.id, key })).rows;
    return row && toPostRecord(row);
  }

  async postsIn(states: PostRecord["state"][]): Promise<(PostRecord & { key: string })[]> {
    if (states.length === 0) return [];
    const query = this.#db.selectFrom("posts").selectAll().where("thread_id", "=", this.thread.id);
    const rows = await query.where("state", "in", states).orderBy("key").execute();
    return rows.map((row) => ({ ...toPostRecord(row), key: row.key }));
  }

  async savePost(key: string, { state, messageId, shown }: PostRecord): Promise<void> {
    const values = { key, state, message_id: messageId ?? null, shown: shown ?? null };
    requireHeld(await writePost(this.#db, { ...this.#grip, ...values }));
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
    const values = { seq, messageId: messageId ?? null };
    requireHeld(await writeDelivered(this.#db, { ...this.#grip, ...values }));
  }

  async joinLine(): Promise<number> {
    const { thread } = this;
    this.#place = await this.#write((db) => joinLine(db, thread), lineLock(thread.platform));
    return this.#place;
  }

  async leaveLine(slots: number): Promise<number[]> {
    const { thread } = this;
    this.#place = undefined;
    return this.#write((db) => leaveLine(db, thread, slots), lineLock(thread.platform));
  }

  release(): Promise<boolean> {
    return this.#write(async (db) => {
      if (await this.#hasMail(db)) return false;
      // It may have been given a slot since it asked, and then it must be looked at again.
      const busy = Number(await this.#hasMovedUp(db));
      await db.updateTable("threads").set({ busy }).where("id", "=", this.thread.id).execute();
      return true;
    });
  }

  async #hasMail(db: Database): Promise<boolean> {
    return (await waitingMail(db, this.#grip)).rows.length > 0;
  }

  async #hasMovedUp(db: Database): Promise<boolean> {
    return this.#place !== undefined && (await placeInLine(db, this.thread)) < this.#place;
  }

  /** Holds the thread's row throughout, which new mail and a new holder both have to wait for. */
  #write<T>(work: (db: Database) => Promise<T>, firstLock?: string): Promise<T> {
    return transact(this.#db, async (db) => {
      if (firstLock) await this.#engine.lock(db, firstLock);
      requireHeld(await lockThread(db, this.#grip));
      return work(db);
    });
  }
}
