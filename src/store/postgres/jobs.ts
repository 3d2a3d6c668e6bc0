import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import {
  Logger as JobLogger,
  runMigrations,
  runTaskList,
  type TaskList,
  type WorkerEvents,
  type WorkerPool,
} from "graphile-worker";
import { type RawBuilder, sql } from "kysely";
import type pg from "pg";
import type { Logger } from "../../ports/logger.ts";
import type { Database } from "../schema.ts";
import { openPool } from "./pool.ts";

/** Apart from any graphile-worker that the operator runs for something else. */
const SCHEMA = "troupe_jobs";
const TASK_PREFIX = "take:";
const AT_ONCE = 2;
const POLL_MS = 1000;
const RESTART_MS = 500;
const MIGRATION_TRIES = 3;

/** For a row of `threads`: offers it to the processes that serve its platform, once however often it is asked. */
export const ADD_JOB: RawBuilder<unknown> = sql`(${sql.id(SCHEMA)}.add_job(
  ${sql.lit(TASK_PREFIX)} || platform, json_build_object('thread', id),
  job_key => id::text, job_key_mode => 'preserve_run_at')).id`;

/** Clears away the jobs of processes that died with one in hand. Their threads were offered anew. */
export async function clearDeadJobs(db: Database): Promise<void> {
  const schema = sql.id(SCHEMA);
  await sql`select ${schema}.force_unlock_workers(array(
    select distinct locked_by from ${schema}.jobs where locked_at < now() - interval '1 minute'))`.execute(
    db,
  );
  await sql`select from ${schema}.complete_jobs(array(
    select id from ${schema}.jobs where locked_at is null and attempts >= max_attempts))`.execute(
    db,
  );
}

interface Taker {
  platforms: string[];
  take(thread: number): Promise<void>;
  /** How long to let other processes go first. */
  hesitationMs(): number;
}

/**
 * The queue of threads that need a holder. A job ends as soon as its thread is taken, so a process
 * can hold any number of threads, and a holder that dies leaves no job locked.
 */
export class Jobs {
  readonly #pool: pg.Pool;
  readonly #logger: JobLogger;
  readonly #stopping = new AbortController();
  #current: WorkerPool | undefined;

  constructor(url: string, logger: Logger) {
    // One more, on which it listens for new jobs.
    this.#pool = openPool(url, AT_ONCE + 1);
    // Its errors are those of a lost connection, which the heartbeat reports once.
    this.#logger = new JobLogger(() => (_level, message) => logger.debug({}, message));
  }

  async start(taker: Taker): Promise<void> {
    await this.#migrate();
    if (taker.platforms.length > 0) void this.#keepTaking(taker);
  }

  stop(): void {
    this.#stopping.abort();
    if (this.#current) void shutDown(this.#current);
  }

  async close(): Promise<void> {
    this.stop();
    // With the database away, graphile-worker would keep trying for hours.
    const ended = Promise.allSettled([this.#current?.promise]).then(() => this.#pool.end());
    await Promise.race([ended.catch(() => {}), sleep(POLL_MS, undefined, { ref: false })]);
  }

  /** Processes that start together can trip over each other, and the loser finds the work done. */
  async #migrate(): Promise<void> {
    for (let tries = 1; ; tries++) {
      try {
        return await runMigrations({ pgPool: this.#pool, schema: SCHEMA, logger: this.#logger });
      } catch (error) {
        if (tries === MIGRATION_TRIES) throw error;
        await sleep(RESTART_MS);
      }
    }
  }

  /**
   * After a lost connection a pool of graphile-worker may end, listen again only a minute later, or
   * remember a failed look-up for ever. A new pool has none of that.
   */
  async #keepTaking(taker: Taker): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      const events: WorkerEvents = new EventEmitter();
      const faulted = new Promise((resolve) => {
        events.on("worker:getJob:error", resolve).on("pool:listen:error", resolve);
      });
      const looks = new Looks(events);
      const pool = this.#run(taker, events, looks);
      this.#current = pool;
      await Promise.race([faulted, pool.promise.catch(() => {})]);
      // A look that fails after its pool was shut down is printed raw, past the logger.
      void looks.ended(signal).then(() => shutDown(pool));
      do await sleep(RESTART_MS, undefined, { signal }).catch(() => {});
      while (!signal.aborted && !(await this.#isReachable()));
    }
  }

  async #isReachable(): Promise<boolean> {
    try {
      await this.#pool.query("select 1");
      return true;
    } catch {
      return false;
    }
  }

  #run({ platforms, take, hesitationMs }: Taker, events: WorkerEvents, looks: Looks): WorkerPool {
    const tasks: TaskList = {};
    for (const platform of platforms) {
      tasks[TASK_PREFIX + platform] = (payload) => take((payload as { thread: number }).thread);
    }
    const options = {
      schema: SCHEMA,
      logger: this.#logger,
      events,
      concurrency: AT_ONCE,
      pollInterval: POLL_MS,
      noHandleSignals: true,
      // Unbatched, a failure to complete a job is a rejection that nothing handles.
      preset: { worker: { completeJobBatchDelay: 0, failJobBatchDelay: 0 } },
      // Awaited before each look for a job, which makes it the place to hold back.
      async forbiddenFlags(): Promise<null> {
        looks.begin();
        const delay = hesitationMs();
        if (delay > 0) await sleep(delay);
        return null;
      },
    };
    return runTaskList(options, tasks, this.#pool);
  }
}

/** Counts a pool's looks for a job that are under way. */
class Looks {
  readonly #quiet = new EventEmitter();
  #count = 0;

  constructor(events: WorkerEvents) {
    const end = (): void => {
      if (--this.#count === 0) this.#quiet.emit("quiet");
    };
    events.on("job:start", end).on("worker:getJob:empty", end).on("worker:getJob:error", end);
  }

  begin(): void {
    this.#count++;
  }

  async ended(signal: AbortSignal): Promise<void> {
    while (this.#count > 0 && !signal.aborted) {
      await once(this.#quiet, "quiet", { signal }).catch(() => {});
    }
  }
}

async function shutDown(pool: WorkerPool): Promise<void> {
  try {
    await pool.gracefulShutdown();
  } catch {
    // A job that it could not complete is cleared away later.
  }
}
