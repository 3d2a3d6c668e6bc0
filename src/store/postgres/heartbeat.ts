import pg from "pg";
import { connectionSettings } from "./pool.ts";

export const WAKE_CHANNEL = "troupe_wake";

const QUERY_TIMEOUT_MS = 4000;
/** A process that is silent for this long is taken to be frozen or cut off. */
const SILENT_SECONDS = 8;
/** Sooner when its connection has closed, as it does when a process is killed. */
const GONE_SECONDS = 3;
/** After an outage everyone's heartbeat is old, so all get this long to show that they are alive. */
const GRACE_SECONDS = 5;

const BEAT = `
  insert into workers (id, session, threads, seen) values ($1, pg_backend_pid(), $2, now())
  on conflict (id) do update set session = excluded.session, threads = $2, seen = now()
  returning (select min(threads) from workers where id <> $1) as fewest`;

const DELETE_DEAD = `
  delete from workers where id in (
    select id from workers
    where pg_postmaster_start_time() < now() - interval '${GRACE_SECONDS} seconds'
      and (seen < now() - interval '${SILENT_SECONDS} seconds'
        or seen < now() - interval '${GONE_SECONDS} seconds'
          and not exists (select from pg_stat_activity where pid = workers.session))
    for update skip locked)
  returning id`;

export interface Beat {
  /** The fewest threads that another process holds, if there is one. */
  fewestThreads: number | undefined;
  /** The processes that this beat found dead. */
  dead: string[];
}

/**
 * Records that this process is alive and listens for wakes, on a connection of its own that no thread
 * can block. graphile-worker's listener would not do for wakes: it stops when a drain begins, and
 * after an outage it may take a minute to reconnect.
 */
export class Heartbeat {
  readonly #url: string;
  readonly #worker: string;
  readonly #onWake: (thread: number) => void;
  #client: pg.Client | undefined;
  #lastBeat: number | undefined;
  #graceEndsAt = 0;

  constructor(url: string, worker: string, onWake: (thread: number) => void) {
    this.#url = url;
    this.#worker = worker;
    this.#onWake = onWake;
  }

  /** Rejects while the database is out of reach. */
  async beat(threads: number): Promise<Beat> {
    try {
      const client = this.#client ?? (await this.#connect());
      const { rows } = await client.query<{ fewest: number | null }>(BEAT, [this.#worker, threads]);
      const deleted = this.#mayDeclareDead()
        ? (await client.query<{ id: string }>(DELETE_DEAD)).rows
        : [];
      return { fewestThreads: rows[0]?.fewest ?? undefined, dead: deleted.map(({ id }) => id) };
    } catch (error) {
      this.#disconnect();
      throw error;
    }
  }

  /** Deletes this worker's row, which frees its remaining claims. */
  async close(): Promise<void> {
    await this.#client?.query("delete from workers where id = $1", [this.#worker]).catch(() => {});
    this.#disconnect();
  }

  /** After a gap in its own heartbeats, a process gives the others time: they may have had one too. */
  #mayDeclareDead(): boolean {
    const now = performance.now();
    if (now - (this.#lastBeat ?? now) > GONE_SECONDS * 1000) this.#giveGrace();
    this.#lastBeat = now;
    return now >= this.#graceEndsAt;
  }

  #giveGrace(): void {
    this.#graceEndsAt = performance.now() + GRACE_SECONDS * 1000;
  }

  async #connect(): Promise<pg.Client> {
    const settings = { ...connectionSettings(this.#url), query_timeout: QUERY_TIMEOUT_MS };
    const client = new pg.Client(settings);
    this.#client = client;
    client.on("error", () => {
      if (this.#client === client) this.#disconnect();
    });
    client.on("notification", ({ payload = "" }) => {
      const [worker, thread] = payload.split(" ");
      if (worker === this.#worker) this.#onWake(Number(thread));
    });
    await client.connect();
    await client.query(`listen ${WAKE_CHANNEL}; set synchronous_commit = off`);
    if (this.#lastBeat !== undefined) this.#giveGrace();
    return client;
  }

  #disconnect(): void {
    this.#client?.end().catch(() => {});
    this.#client = undefined;
  }
}
