import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "../../ports/logger.ts";
import type { Runner, Scheduler } from "../../ports/scheduler.ts";
import { type HeldThread, StoreError } from "../../ports/store.ts";
import { describeError } from "../../team/util/errors.ts";
import type { Engine } from "../engine.ts";
import { SqlHeldThread } from "../held-thread.ts";
import * as claims from "./claims.ts";
import { Heartbeat } from "./heartbeat.ts";
import { Jobs } from "./jobs.ts";
import { nameOf } from "./pool.ts";

const INSUFFICIENT_PRIVILEGE = "42501";
const BEAT_MS = 1000;
const CLEAN_UP_MS = 600_000;
/** How long a poll waits for each thread that this process has more than the least busy one. */
const DELAY_MS = 10;
const LONGEST_DELAY_MS = 40;

/** Shares threads between all the processes on one PostgreSQL database. */
export class SharedScheduler implements Scheduler {
  readonly #worker =
    `${hostname().replace(/\s/g, "")}:${process.pid}:${randomBytes(4).toString("hex")}`;
  readonly #engine: Engine;
  readonly #url: string;
  readonly #logger: Logger;
  readonly #jobs: Jobs;
  readonly #heartbeat: Heartbeat;
  readonly #closing = new AbortController();
  /** The threads that this process has claimed, each with what `take` last gave. */
  readonly #claimed = new Map<number, HeldThread>();
  #runner: Runner | undefined;
  #beating: Promise<void> | undefined;
  #fewestThreads: number | undefined;
  #isDraining = false;
  #isCutOff = false;

  constructor(engine: Engine, url: string, logger: Logger) {
    this.#engine = engine;
    this.#url = url;
    this.#logger = logger;
    this.#jobs = new Jobs(url, logger);
    this.#heartbeat = new Heartbeat(url, this.#worker, (thread) => this.#handleWake(thread));
  }

  async start(runner: Runner): Promise<void> {
    const { platforms } = runner;
    const { db } = this.#engine;
    this.#runner = runner;
    try {
      await this.#heartbeat.beat(0);
      this.#beating = this.#every(BEAT_MS, () => this.#beat(runner));
      await this.#jobs.start({
        platforms,
        take: async (thread) => this.#handleWake(thread),
        delayMs: () => this.#delayMs(runner),
      });
      await claims.offerUnclaimed(db, platforms, { queued: true });
    } catch (error) {
      const isDenied = (error as { code?: string }).code === INSUFFICIENT_PRIVILEGE;
      const advice = isDenied
        ? "The user in TROUPE_DATABASE_URL must own the database."
        : "Check that the server in TROUPE_DATABASE_URL is up, and start again.";
      throw new StoreError(
        `The queue in the PostgreSQL database at ${nameOf(this.#url)} cannot be set up: ` +
          `${describeError(error)}. ${advice}`,
      );
    }
    void this.#every(BEAT_MS, () => this.#reconcile(runner));
    void this.#every(CLEAN_UP_MS, async () => {
      await this.#jobs.cleanUp();
      await claims.deleteStaleRows(db);
    });
  }

  wake(thread: number): void {
    if (this.#runner?.running.has(thread)) this.#runner.run(thread);
    else void this.#dispatch(thread);
  }

  async take(thread: number): Promise<HeldThread | undefined> {
    const { db } = this.#engine;
    const row = await claims.claim(db, thread, this.#worker);
    if (!row) {
      await claims.notifyOwner(db, thread, this.#worker);
      return undefined;
    }
    const held = new SqlHeldThread(this.#engine, row);
    if (!this.#claimed.has(thread)) {
      this.#logger.info({ thread, worker: this.#worker }, "Took a thread.");
    }
    this.#claimed.set(thread, held);
    return held;
  }

  async letGo(thread: number): Promise<void> {
    this.#claimed.delete(thread);
    await claims.dropClaim(this.#engine.db, thread, this.#worker);
    if (this.#isDraining) await this.#dispatch(thread);
  }

  drain(): void {
    this.#isDraining = true;
    this.#jobs.stop();
  }

  async close(): Promise<void> {
    this.drain();
    this.#closing.abort();
    await this.#beating;
    await Promise.all([this.#heartbeat.close(), this.#jobs.close()]);
  }

  /** A job or a wake has come to this process. */
  #handleWake(thread: number): void {
    if (!this.#isDraining || this.#runner?.running.has(thread)) this.#runner?.run(thread);
    else this.letGo(thread).catch(() => {});
  }

  async #dispatch(thread: number): Promise<void> {
    try {
      await claims.dispatch(this.#engine.db, thread);
    } catch (error) {
      const reason = describeError(error);
      this.#logger.debug({ thread, reason }, "A wake was lost. The next sweep makes up for it.");
    }
  }

  #delayMs({ running }: Runner): number {
    const surplus = running.size - (this.#fewestThreads ?? running.size);
    return Math.min(LONGEST_DELAY_MS, surplus * DELAY_MS);
  }

  /** Repeats `work`, never twice at once, until the scheduler closes. */
  async #every(intervalMs: number, work: () => Promise<void>): Promise<void> {
    const { signal } = this.#closing;
    while (!signal.aborted) {
      await work().catch((error: unknown) => {
        if (signal.aborted || this.#isCutOff) return;
        this.#logger.warn(
          { reason: describeError(error) },
          "A sweep failed, and will be repeated.",
        );
      });
      await sleep(intervalMs, undefined, { signal }).catch(() => {});
    }
  }

  async #beat({ running }: Runner): Promise<void> {
    try {
      const { fewestThreads, dead } = await this.#heartbeat.beat(running.size);
      this.#fewestThreads = fewestThreads;
      if (this.#isCutOff) this.#logger.info({}, "The database is back.");
      this.#isCutOff = false;
      for (const worker of dead) this.#logger.warn({ worker }, "A worker has gone silent.");
    } catch (error) {
      if (this.#isCutOff) return;
      this.#isCutOff = true;
      const reason = describeError(error);
      this.#logger.warn({ reason }, "The database is out of reach. Work waits for it.");
    }
  }

  /**
   * Recovers from a dead process, a lost wake, or a lost answer to a claim. graphile-worker cannot do
   * this in time: it frees a dead worker's jobs after four hours, and its cron runs once a minute.
   */
  async #reconcile(runner: Runner): Promise<void> {
    const { db } = this.#engine;
    for (const { id, worker } of await claims.freeOrphans(db)) {
      this.#logger.warn({ thread: id, worker }, "Freed a thread whose worker is gone.");
    }
    await claims.offerUnclaimed(db, runner.platforms, { queued: false });

    const believed = new Map(this.#claimed);
    const actual = await claims.claimsOf(db, this.#worker);
    for (const { id, hasUnread } of actual) {
      const isForgotten = !believed.delete(id) && !runner.running.has(id);
      if (isForgotten || hasUnread) this.#handleWake(id);
    }
    for (const [thread, held] of believed) {
      // The thread may have been released, and even taken again, during the query.
      if (this.#claimed.get(thread) === held) runner.lose(thread);
    }
  }
}
