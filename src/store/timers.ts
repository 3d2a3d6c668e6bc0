import { randomUUID } from "node:crypto";
import type { ExpressionBuilder, ExpressionWrapper, SqlBool } from "kysely";
import type { DueTimer, Timer, Timers } from "../ports/timers.ts";
import { type Engine, transact } from "./engine.ts";
import type { Database, Tables } from "./schema.ts";

const KEY = ["platform", "kind", "key"] as const;

type Filter = (
  row: ExpressionBuilder<Tables, "timers">,
) => ExpressionWrapper<Tables, "timers", SqlBool>;

function named({ platform, kind, key }: Timer): Filter {
  return (row) => row.and({ platform, kind, key });
}

export class SqlTimers implements Timers {
  readonly #engine: Engine;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  set({ platform, kind, key }: Timer, at: number): Promise<void> {
    const moved = { at: Math.ceil(at), claim: null };
    return this.#write((db) =>
      db
        .insertInto("timers")
        .values({ platform, kind, key, ...moved })
        .onConflict((conflict) => conflict.columns(KEY).doUpdateSet(moved))
        .execute(),
    );
  }

  ensure({ platform, kind, key }: Timer, at: number): Promise<void> {
    return this.#write((db) =>
      db
        .insertInto("timers")
        .values({ platform, kind, key, at: Math.ceil(at) })
        .onConflict((conflict) => conflict.doNothing())
        .execute(),
    );
  }

  cancel(timer: Timer): Promise<void> {
    return this.#write((db) => db.deleteFrom("timers").where(named(timer)).execute());
  }

  async claim(platforms: string[], now: number, until: number): Promise<DueTimer[]> {
    const { db } = this.#engine;
    const isDue: Filter = (row) =>
      row.and([
        row("platform", "in", platforms),
        row("at", "<=", now),
        row("held_until", "<=", now),
      ]);
    // Nearly always there is none, and a read takes no lock.
    if (!(await db.selectFrom("timers").select("key").where(isDue).limit(1).executeTakeFirst()))
      return [];
    const claim = randomUUID();
    const rows = await db
      .updateTable("timers")
      .set({ claim, held_until: until })
      .where(isDue)
      .returning([...KEY, "at"])
      .execute();
    return rows.map((row) => ({ ...row, claim }));
  }

  async hold(timer: Timer, until: number): Promise<void> {
    const { db } = this.#engine;
    await db.updateTable("timers").set({ held_until: until }).where(named(timer)).execute();
  }

  settle(timer: DueTimer, next: number | undefined): Promise<void> {
    const isOurs: Filter = (row) => row.and([named(timer)(row), row("claim", "=", timer.claim)]);
    return transact(this.#engine.db, async (db) => {
      const timers = db.updateTable("timers");
      if (next === undefined) await db.deleteFrom("timers").where(isOurs).execute();
      else
        await timers
          .set({ at: Math.ceil(next), claim: null })
          .where(isOurs)
          .execute();
      await timers.set({ held_until: 0 }).where(named(timer)).where("claim", "is", null).execute();
    });
  }

  async #write(change: (db: Database) => Promise<unknown>): Promise<void> {
    await transact(this.#engine.db, change);
    await this.#engine.durable();
  }
}
