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
    if (platforms.length === 0) return;

    const tasks: TaskList = {};
    for (const platform of platforms) {
      tasks[TASK_PREFIX + platform] = (payload) => take((payload as { thread: number }).thread);
    }
    void this.#keepRunning(tasks, {
      ...shared,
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
  }

  /** Deletes the jobs of dead processes, once graphile-worker has unlocked them. */
  async cleanUp(): Promise<void> {
    await this.#utils?.cleanup({ tasks: ["DELETE_PERMAFAILED_JOBS"] });
  }

  stop(): void {
    this.#isStopped = true;
    void this.#shutDown();
  }

  async close(): Promise<void> {
    this.stop();
    // With the database away, graphile-worker would keep trying for hours.
    const ended = Promise.allSettled([this.#workers?.promise]).then(() => this.#pool.end());
    await Promise.race([ended.catch(() => {}), sleep(POLL_MS, undefined, { ref: false })]);
  }

  /**
   * graphile-worker reconnects by itself, but needs a restart in two cases. It shuts down when it cannot
   * mark a job as done. And its first poll looks up the tasks' ids, and caches a failure for good.
   */
  async #keepRunning(tasks: TaskList, options: WorkerPoolOptions): Promise<void> {
    while (!this.#isStopped) {
      const events: WorkerEvents = new EventEmitter();
      const firstPollFailed = new Promise((resolve) => {
        const ignoreErrors = (): void => void events.off("worker:getJob:error", resolve);
        events.once("worker:getJob:error", resolve);
        events.once("worker:getJob:empty", ignoreErrors).once("job:start", ignoreErrors);
      });
      this.#workers = runTaskList({ ...options, events }, tasks, this.#pool);
      await Promise.race([firstPollFailed, Promise.allSettled([this.#workers.promise])]);
      // The pause comes first, since a poll that fails after the shutdown is printed past the logger.
      await sleep(RESTART_MS, undefined, { ref: false });
      void this.#shutDown();
      // New workers would only fail their first poll again.
      while (!this.#isStopped && !(await this.#isReachable()))
        await sleep(RESTART_MS, undefined, { ref: false });
    }
  }

  #isReachable(): Promise<boolean> {
    return this.#pool.query("select 1").then(
      () => true,
      () => false,
    );
  }

  async #shutDown(): Promise<void> {
    try {
      await this.#workers?.gracefulShutdown();
    } catch {
      // A job that could not be completed is left to `cleanUp`.
    }
  }
}
