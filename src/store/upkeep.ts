import { sql } from "kysely";
import type { ExpirySender } from "../ports/store.ts";
import type { Engine } from "./engine.ts";
import { ERASURE_MARK } from "./erasure.ts";
import { purge } from "./purge.ts";
import { expire, LAST_EVENT_AT } from "./retention.ts";
import type { Database } from "./schema.ts";

/** What probes, metrics and sweeps ask of the database. */
export class Upkeep {
  readonly #db: Database;
  readonly #engine: Engine;

  constructor(engine: Engine) {
    this.#db = engine.db;
    this.#engine = engine;
  }

  /** Rejects unless a write goes through. */
  async checkWritable(): Promise<void> {
    const value = String(Date.now());
    await this.#db
      .insertInto("key_values")
      .values({ key: "probe", value })
      .onConflict((conflict) => conflict.column("key").doUpdateSet({ value }))
      .execute();
  }

  /** For each platform, how many runs are working or wait for a slot. */
  async queueLengths(): Promise<Map<string, number>> {
    const rows = await this.#db
      .selectFrom("threads")
      .select(["platform", ({ fn }) => fn.countAll().as("runs")])
      .where("ticket", "is not", null)
      .groupBy("platform")
      .execute();
    return new Map(rows.map(({ platform, runs }) => [platform, Number(runs)]));
  }

  /** Erases what is past retention, in small steps. Each gives the number of threads that it erased. */
  expire(
    retentionMs: number | undefined,
    now: number,
    sender?: ExpirySender,
  ): AsyncIterable<number> {
    return expire(this.#db, retentionMs, now, sender);
  }

  /** Leaves out threads that do not exist. `mark` changes when an attachment is erased. */
  async describe(
    uids: string[],
  ): Promise<{ uid: string; isBusy: boolean; lastAt: number; mark: string }[]> {
    const mark = sql<Buffer | null>`(select body from files
      where files.thread_id = threads.id and files.key = ${ERASURE_MARK})`;
    const rows = await this.#db
      .selectFrom("threads")
      .select(["uid", "busy", LAST_EVENT_AT.as("lastAt"), mark.as("mark")])
      .where("uid", "in", uids)
      .execute();
    return rows.map(({ uid, busy, lastAt, mark }) => ({
      uid,
      isBusy: busy === 1,
      lastAt: lastAt ?? 0,
      mark: mark?.toString() ?? "",
    }));
  }

  /** Finishes erasures, down to the bytes in SQLite's files, without waiting for another process. */
  purge(): Promise<void> {
    return purge(this.#engine);
  }
}
