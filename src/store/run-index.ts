import { type Expression, type SqlBool, sql } from "kysely";
import type { RunFilter, RunIndex } from "../ports/run-index.ts";
import type { RunEntry } from "../team/log/run-entries.ts";
import { inBatches } from "./engine.ts";
import type { Database, Tables } from "./schema.ts";

/** Higher comes first. */
const URGENCY: Record<RunEntry["status"], number> = {
  waiting: 2,
  paused: 2,
  running: 1,
  finished: 0,
};

/** SQLite knows the case of ASCII only, and its `like` ends at a NUL. */
function searchable(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s\0\uffff\p{Surrogate}]+/gu, " ")
    .trim();
}

export function toRunRow(thread: number, entry: RunEntry): Tables["runs"] {
  const { run, status, team, startedAt, task, words, names } = entry;
  return {
    thread_id: thread,
    run,
    status,
    urgency: URGENCY[status],
    started_at: startedAt,
    team,
    task,
    names: searchable(`${team} ${names}`),
    words: searchable(words),
  };
}

/** Must run inside a transaction. */
export async function saveRuns(db: Database, rows: Tables["runs"][]): Promise<void> {
  for (const batch of inBatches(rows)) {
    await db
      .insertInto("runs")
      .values(batch)
      .onConflict((conflict) =>
        conflict.columns(["thread_id", "run"]).doUpdateSet(({ ref }) => ({
          status: ref("excluded.status"),
          urgency: ref("excluded.urgency"),
          team: ref("excluded.team"),
          task: ref("excluded.task"),
          names: ref("excluded.names"),
          words: ref("excluded.words"),
        })),
      )
      .execute();
  }
}

function matches(search: string): Expression<SqlBool> {
  const each = search.split(" ").map((word) => {
    const pattern = `%${word.replace(/[!%_]/g, "!$&")}%`;
    return sql`(words like ${pattern} escape '!' or names like ${pattern} escape '!')`;
  });
  const all = sql.join(each, sql` and `);
  const id = /^#?(\d{1,15})$/.exec(search)?.[1];
  return id ? sql`(thread_id = ${Number(id)} or ${all})` : sql`(${all})`;
}

export class SqlRunIndex implements RunIndex {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  find(filter: RunFilter, limit: number): Promise<{ thread: number; run: number }[]> {
    const { statuses, team, from, to } = filter;
    const search = searchable(filter.search ?? "");
    // Naming the urgencies lets the index go straight to a status or a date.
    const urgencies = statuses?.map((status) => URGENCY[status]) ?? Object.values(URGENCY);
    let query = this.#db
      .selectFrom("runs")
      .select(["thread_id as thread", "run"])
      .where("urgency", "in", [...new Set(urgencies)]);
    if (statuses) query = query.where("status", "in", statuses);
    if (team !== undefined) query = query.where("team", "=", team);
    if (from !== undefined) query = query.where("started_at", ">=", from);
    if (to !== undefined) query = query.where("started_at", "<", to);
    if (search) query = query.where(matches(search));
    for (const column of ["urgency", "started_at", "thread_id", "run"] as const)
      query = query.orderBy(column, "desc");
    return query.limit(limit).execute();
  }

  async teams(): Promise<string[]> {
    // Hops along the index, where `distinct` would read every run.
    const { rows } = await sql<{ team: string }>`
      with recursive names(team) as (
        select min(team) from runs
        union all
        select (select min(team) from runs where runs.team > names.team) from names
        where names.team is not null)
      select team from names where team is not null`.execute(this.#db);
    return rows.map(({ team }) => team);
  }
}
