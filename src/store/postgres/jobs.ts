import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import {
  Logger as JobLogger,
  makeWorkerUtils,
  runTaskList,
  type TaskList,
  type WorkerEvents,
  type WorkerPool,
  type WorkerPoolOptions,
  type WorkerUtils,
} from "graphile-worker";
import { type RawBuilder, sql } from "kysely";
import pRetry from "p-retry";
import type pg from "pg";
import type { Logger } from "../../ports/logger.ts";
import { openPool } from "./pool.ts";

/** Apart from any graphile-worker that the operator runs for something else. */
const SCHEMA = "troupe_jobs";
const TASK_PREFIX = "take:";
const CONCURRENCY = 2;
const POLL_MS = 1000;
const RESTART_MS = 500;

/** Adds a job for a row of `threads`, which a process that serves its platform takes. A thread has one job at most. */
export const ADD_JOB: RawBuilder<unknown> = sql`(${sql.id(SCHEMA)}.add_job(
  ${sql.lit(TASK_PREFIX)} || platform, json_build_object('thread', id),
  job_key => id::text, job_key_mode => 'preserve_run_at')).id`;

interface Consumer {
  platforms: string[];
  take(thread: number): Promise<void>;
  /** How long to wait before each poll, so that less busy processes go first. */
  delayMs(): number;
}

/**
 * The queue of threads that no process runs. A job ends as soon as its thread is taken, so a process
 * can run any number of threads, and one that dies leaves no thread behind a locked job.
 */
export class Jobs {
  readonly #pool: pg.Pool;
  readonly #logger: JobLogger;
  #utils: WorkerUtils | undefined;
  #workers: WorkerPool | undefined;
  #isStopped = false;

  constructor(url: string, logger: Logger) {
    // One more connection, on which graphile-worker listens for new jobs.
    this.#pool = openPool(url, CONCURRENCY + 1);
    // Its errors are those of a lost connection, which the heartbeat reports once.
    this.#logger = new JobLogger(() => (_level, message) => logger.debug({}, message));
  }

  async start({ platforms, take, delayMs }: Consumer): Promise<void> {
    const shared = { schema: SCHEMA, logger: this.#logger };
    // This migrates the schema, which can fail when another process does so at the same time.
    this.#utils = await pRetry(() => makeWorkerUtils({ ...shared, pgPool: this.#pool }), {
      retries: 2,
      minTimeout: RESTART_MS,
      factor: 1,
    });
    if (platforms.length === 0 || this.#isStopped) return;

    const tasks: TaskList = {};
    for (const platform of platforms) {
      tasks[TASK_PREFIX + platform] = (payload) => take((payload as { thread: number }).thread);
    }
    const events: WorkerEvents = new EventEmitter();
    // The first poll looks up the tasks' ids, and a failure to do so is cached for good.
    const firstPoll = new Promise((resolve, reject) => {
      events.once("worker:getJob:empty", resolve).once("job:start", resolve);
      events.once("worker:getJob:error", ({ error }) => reject(error));
    });
    void this.#keepRunning(tasks, {
      ...shared,
      events,
      concurrency: CONCURRENCY,
      pollInterval: POLL_MS,
      noHandleSignals: true,
      // Unbatched, a failure to complete a job is a rejection that nothing handles.
      preset: { worker: { completeJobBatchDelay: 0, failJobBatchDelay: 0 } },
      // graphile-worker awaits this before each poll, and has no other hook there.
      async forbiddenFlags(): Promise<null> {
        const delay = delayMs();
        if (delay > 0) await sleep(delay);
        return null;
      },
    });
    await firstPoll;
  }

  /** Deletes the jobs of dead processes, once graphile-worker has unlocked them. */
  async cleanUp(): Promise<void> {
    await this.#utils?.cleanup({ tasks: ["DELETE_PERMAFAILED_JOBS"] });
  }

  stop(): void {
    if (this.#isStopped) return;
    this.#isStopped = true;
    // A job that could not be completed is left to `cleanUp`.
    void Promise.allSettled([this.#workers?.gracefulShutdown()]);
  }

  async close(): Promise<void> {
    this.stop();
    // With the database away, graphile-worker would keep trying for hours.
    const ended = Promise.allSettled([this.#workers?.promise]).then(() => this.#pool.end());
    await Promise.race([ended.catch(() => {}), sleep(POLL_MS, undefined, { ref: false })]);
  }

  /**
   * graphile-worker reconnects by itself, but shuts down when it cannot mark a job as done. The tasks'
   * ids are cached by `options`, so each restart is given the same object.
   */
  async #keepRunning(tasks: TaskList, options: WorkerPoolOptions): Promise<void> {
    while (!this.#isStopped) {
      this.#workers = runTaskList(options, tasks, this.#pool);
      await Promise.allSettled([this.#workers.promise]);
      await sleep(RESTART_MS, undefined, { ref: false });
    }
  }
}
