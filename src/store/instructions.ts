import { setImmediate as nextTurn } from "node:timers/promises";
import type { Selectable, SelectQueryBuilder } from "kysely";
import type { Instruction, Instructions, SentInstruction, Thread } from "../ports/store.ts";
import type { Logged } from "../team/log/events.ts";
import { type Engine, transact } from "./engine.ts";
import { eraseCopies, instructionScrubberFor } from "./erase-copies.ts";
import { eraseQuotingNotices } from "./erase-notices.ts";
import { noteErasure } from "./purge.ts";
import { LAST_EVENT_AT } from "./retention.ts";
import type { Database, Tables } from "./schema.ts";

type Row = Selectable<Tables["instructions"]>;
type Rows = SelectQueryBuilder<Tables, "instructions", Row>;

/** In `edited_at`, while the copies of its text are being erased. */
const BEING_REVISED = -1;

function rowsIn(db: Database, platform: string, channel: string): Rows {
  return db
    .selectFrom("instructions")
    .selectAll()
    .where((row) => row.and({ platform, channel }))
    .orderBy("id");
}

async function standingIn(
  db: Database,
  platform: string,
  channel: string,
  hidden: string[] = [],
): Promise<Row[]> {
  const rows = await rowsIn(db, platform, channel).where("ended_at", "is", null).execute();
  return rows.filter(({ thread }) => thread === null || !hidden.includes(thread));
}

function rowOf(db: Database, platform: string, source: string): Promise<Row | undefined> {
  const query = db.selectFrom("instructions").selectAll();
  return query.where((row) => row.and({ platform, source })).executeTakeFirst();
}

function toInstruction({ source, channel, thread, author, text }: Row): Instruction | undefined {
  if (author === null || text === null) return undefined;
  return { source, channel, thread: thread ?? undefined, author: JSON.parse(author), text };
}

function lockName(platform: string, channel: string): string {
  return `instructions:${platform}:${channel}`;
}

/**
 * Scrubs from the events' requests the instructions that were deleted or edited since the run read
 * them. The lock ensures that a request is either stored before an erasure begins, or scrubbed here.
 */
export async function withoutErased(
  engine: Engine,
  db: Database,
  { platform, address: { channel } }: Thread,
  instructions: SentInstruction[],
  events: Logged[],
): Promise<Logged[]> {
  if (instructions.length === 0 || !events.some(({ type }) => type === "call.started"))
    return events;
  await engine.lock(db, lockName(platform, channel));
  const rows = await rowsIn(db, platform, channel)
    .where("edited_at", "!=", BEING_REVISED)
    .execute();
  const erased = instructions.filter(
    ({ source, text }) => !rows.some((row) => row.source === source && row.text === text),
  );
  if (erased.length === 0) return events;
  const scrub = instructionScrubberFor(erased.map(({ sent }) => sent));
  return events.map((event) => {
    if (event.type !== "call.started" || !event.request) return event;
    const parts = event.request.parts.map((part) =>
      "text" in part && !("role" in part) ? { ...part, text: scrub(part.text) } : part,
    );
    return { ...event, request: { ...event.request, parts } };
  });
}

export class SqlInstructions implements Instructions {
  readonly #engine: Engine;
  readonly #db: Database;

  constructor(engine: Engine) {
    this.#engine = engine;
    this.#db = engine.db;
  }

  async list(platform: string, channel: string): Promise<Instruction[]> {
    const rows = await standingIn(this.#db, platform, channel);
    return rows.flatMap((row) => toInstruction(row) ?? []);
  }

  async madeBy(platform: string, source: string): Promise<Instruction | undefined> {
    const row = await rowOf(this.#db, platform, source);
    return row && toInstruction(row);
  }

  add(
    platform: string,
    instruction: Instruction,
    most: number,
    hidden?: string[],
  ): ReturnType<Instructions["add"]> {
    const { source, channel, thread = null, author, text } = instruction;
    return this.#change(platform, channel, async (db) => {
      const standing = await standingIn(db, platform, channel, hidden);
      const own = standing.findIndex((row) => row.source === source);
      if (own >= 0) return { number: own + 1, isNew: true };
      if (await rowOf(db, platform, source)) return "gone";
      const twin = standing.findIndex((row) => row.text === text);
      if (twin >= 0) return { number: twin + 1, isNew: false };
      if (standing.length >= most) return "full";
      const row = { platform, source, channel, thread, author: JSON.stringify(author), text };
      await db
        .insertInto("instructions")
        .values({ ...row, made_at: Date.now() })
        .execute();
      return { number: standing.length + 1, isNew: true };
    });
  }

  /** Its text stays with its row, so that deleting its message next still finds the copies. */
  forget(
    platform: string,
    channel: string,
    number: number,
    by: string,
    hidden?: string[],
  ): Promise<boolean> {
    return this.#change(platform, channel, async (db) => {
      const earlier = rowsIn(db, platform, channel).where("ended_by", "=", by);
      if (await earlier.executeTakeFirst()) return true;
      const row = (await standingIn(db, platform, channel, hidden))[number - 1];
      if (!row) return false;
      const end = { ended_at: Date.now(), ended_by: by };
      await db.updateTable("instructions").set(end).where("id", "=", row.id).execute();
      return true;
    });
  }

  async revise(
    platform: string,
    source: string,
    text: string | undefined,
    at?: number,
  ): Promise<void> {
    const row = await rowOf(this.#db, platform, source);
    if (!row || row.text === null || (at !== undefined && at < row.edited_at)) return;
    const isChanged = text !== row.text;
    if (isChanged) {
      await this.#change(platform, row.channel, (db) =>
        db
          .updateTable("instructions")
          .set({ edited_at: BEING_REVISED })
          .where("id", "=", row.id)
          .execute(),
      );
      // The copies go first, so that after a crash the row still has the text to search for.
      await this.#eraseFromRequests(row, row.text);
    }
    await this.#change(platform, row.channel, async (db) => {
      const change =
        text === undefined
          ? { text: null, author: null, ended_at: Date.now() }
          : { text, edited_at: Math.max(0, Math.floor(at ?? row.edited_at)) };
      const update = db.updateTable("instructions").set(change).where("id", "=", row.id);
      await update.where("text", "is not", null).execute();
      if (!isChanged) return;
      await eraseQuotingNotices(db, platform, [source]);
      await noteErasure(db);
    });
  }

  async eraseIn(platform: string, channel: string, thread: string | undefined): Promise<void> {
    const all = rowsIn(this.#db, platform, channel);
    const rows = await (thread === undefined ? all : all.where("thread", "=", thread)).execute();
    for (const { source } of rows) await this.revise(platform, source, undefined);
  }

  /** Every later run in the channel has the text in its requests. Each thread takes one transaction. */
  async #eraseFromRequests(row: Row, text: string): Promise<void> {
    const { platform, channel, source, made_at: since } = row;
    const threads = await this.#db
      .selectFrom("threads")
      .select("id")
      .where((where) => where.and({ platform, channel }))
      .where("open", "is not", null)
      .where(LAST_EVENT_AT, ">=", since)
      .execute();
    for (const { id } of threads) {
      const deleted = { id: source, seq: 0, texts: [text], isInstruction: true };
      await transact(this.#db, (db) => eraseCopies(db, id, deleted));
      // SQLite is synchronous, so this loop would otherwise block the event loop.
      await nextTurn();
    }
  }

  async #change<T>(
    platform: string,
    channel: string,
    work: (db: Database) => Promise<T>,
  ): Promise<T> {
    const result = await transact(this.#db, async (db) => {
      await this.#engine.lock(db, lockName(platform, channel));
      return work(db);
    });
    await this.#engine.durable();
    return result;
  }
}
