import { sql } from "kysely";
import type { ExpiryMail } from "../ports/store.ts";
import type { Engine } from "./engine.ts";
import { ERASURE_MARK } from "./erasure.ts";
import { purge } from "./purge.ts";
import { expire, LAST_EVENT_AT } from "./retention.ts";
import type { Database } from "./schema.ts";

/** What probes, metrics and sweeps ask of the database. src/app/monitoring/ports.ts describes each. */
export class SqlUpkeep {
  readonly #db: Database;
  readonly #engine: Engine;

  constructor(engine: Engine) {
    this.#db = engine.db;
    this.#engine = engine;
  }

  async checkWritable(): Promise<void> {
    const value = String(Date.now());
    await this.#db
      .insertInto("key_values")
      .values({ key: "probe", value })
      .onConflict((conflict) => conflict.column("key").doUpdateSet({ value }))
      .execute();
  }

  async lines(): Promise<Map<string, number>> {
    const rows = await this.#db
      .selectFrom("threads")
      .select(["platform", ({ fn }) => fn.countAll().as("runs")])
      .where("ticket", "is not", null)
      .groupBy("platform")
      .execute();
    return new Map(rows.map(({ platform, runs }) => [platform, Number(runs)]));
  }

  expire(retentionMs: number | undefined, now: number, mail?: ExpiryMail): AsyncIterable<number> {
    return expire(this.#db, retentionMs, now, mail);
  }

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

  purge(): Promise<void> {
    return purge(this.#engine);
  }
}
