import { setTimeout as sleep } from "node:timers/promises";
import { Delivery } from "../../delivery/delivery.ts";
import { ChatError } from "../../ports/chat.ts";
import { type HeldThread, ThreadLost } from "../../ports/store.ts";
import { settleLostCalls } from "../../team/budget/meter.ts";
import { Environment } from "../../team/log/environment.ts";
import type { Logged } from "../../team/log/events.ts";
import { fold } from "../../team/log/fold.ts";
import { currentRun, type Run } from "../../team/log/state.ts";
import { untilAborted } from "../../team/util/timing.ts";
import { waitingForDisk } from "../disk-full.ts";
import type { Host } from "../host.ts";
import { InboxReader } from "../inbox/inbox-reader.ts";
import type { Backoffs } from "../scheduling/backoff.ts";
import { Slot } from "../scheduling/slot.ts";
import { waitOutFor } from "../scheduling/wait-out.ts";
import { SerialJob } from "../serial-job.ts";
import { PullRequestFollower } from "../triggers/pull-requests/follower.ts";
import { hasWork } from "../wrap-up.ts";
import { CrashLoopGuard } from "./crash-loop-guard.ts";
import { Drain } from "./drain.ts";
import { workOn } from "./run-work.ts";
import { appendTo } from "./thread-log.ts";

/** Together they stay within the ten seconds that Docker allows by default. */
const DRAIN_WORK_MS = 6000;
const DRAIN_POSTS_MS = 2000;

const ENDS_WORK = new Set<Logged["type"]>([
  "run.paused",
  "run.waiting",
  "run.finished",
  "run.closed",
  "publish.ended",
]);

/**
 * Runs one thread until there is nothing left to do. The inbox, the team and the posts each go at
 * their own pace, so that none of them waits for another.
 */
export class ThreadRunner {
  readonly #host: Host;
  readonly #held: HeldThread;
  readonly #env: Environment;
  readonly #delivery: Delivery;
  readonly #reader: InboxReader;
  readonly #follower: PullRequestFollower;
  readonly #slot: Slot;
  readonly #backoffs: Backoffs;
  readonly #crashGuard: CrashLoopGuard;
  readonly #drain = new Drain(() => currentRun(this.#env.state));
  readonly #reading = new SerialJob(() => this.#readInbox());
  readonly #posts = new SerialJob(() => this.#post());
  readonly #settling = new SerialJob(() => this.#delivery.settle());
  /** Aborts at a shutdown, or with the fault that makes this runner give up. */
  readonly #life = new AbortController();
  /** Aborts the writes that wait for room on the disk. */
  readonly #diskWaits = new AbortController();
  /** Aborts the team's current work. */
  #work = new AbortController();
  #onChange = (): void => {};
  /** Another runner left work undone. */
  #isRetry: boolean;
  /** The log as it was read, until the first work has used it. It lacks no call before then. */
  #firstLog: Logged[] | undefined;
  #isClosedToUs = false;
  #isReleasing = false;

  constructor(givenHost: Host, givenHeld: HeldThread, log: Logged[], backoffs: Backoffs) {
    const { signal } = this.#life;
    const { host, held } = waitingForDisk(givenHost, givenHeld, this.#diskWaits.signal);
    this.#host = host;
    this.#held = held;
    this.#backoffs = backoffs;
    this.#firstLog = log;
    const state = fold(log);
    const run = currentRun(state);
    this.#isRetry = hasWork(run) && !run.isQueued;
    const drain = (): Promise<void> =>
      this.#reading.run().then(() => this.#drain.pass(this.#work.signal));
    const port = { append: appendTo(host, held), drain };
    this.#env = new Environment(port, state, (events) => this.#follow(events));
    this.#reader = new InboxReader(host, held, this.#env, signal);
    this.#follower = new PullRequestFollower({ host, held, signal }, this.#env);
    this.#slot = new Slot(host, held, this.#env);
    this.#crashGuard = new CrashLoopGuard(this.#env);
    this.#delivery = new Delivery(
      host,
      { chat: host.chat, held, logger: host.logger, signal },
      state,
    );
    this.#delivery.add(log);
  }

  /** Resolves once the thread is released. */
  async run(): Promise<void> {
    const { signal } = this.#life;
    try {
      this.#start(this.#posts);
      do {
        const changed = new Promise<void>((resolve) => {
          this.#onChange = resolve;
        });
        await settleLostCalls(this.#env);
        await this.#reading.run();
        await this.#follower.catchUp();
        signal.throwIfAborted();
        if (await this.#doWork()) continue;
        const idle = this.#drain.isClosed ? [] : [this.#idle()];
        await untilAborted(Promise.race([changed, ...idle]), signal);
      } while (!(await this.#release()));
    } catch (error) {
      this.stop(error);
      await this.#idle();
      if (error instanceof ThreadLost) await this.#slot.wakeNextIfDeleted();
      throw error;
    }
  }

  wake(): void {
    this.#reader.isAwaited = true;
    this.#start(this.#reading);
    // A slot may have come free.
    this.#slot.wake();
    if (currentRun(this.#env.state)?.isQueued) this.#onChange();
  }

  /** Ends `run` at a shutdown: nothing new is begun, and what is under way has a few seconds to end. */
  leave(): void {
    const end = (): void => this.stop(new Error("Troupe is shutting down."));
    if (this.#host.chat.local) end();
    else this.#windDown().then(end, end);
  }

  /** Leaves the thread as a crash would, for the next runner to carry on. */
  stop(reason: unknown): void {
    this.#life.abort(reason);
    this.#work.abort(reason);
    this.#diskWaits.abort(reason);
  }

  async #windDown(): Promise<void> {
    const within = (ms: number, work: Promise<unknown>): Promise<unknown> =>
      Promise.race([work, sleep(ms, undefined, { signal: this.#life.signal })]);
    await within(DRAIN_WORK_MS, this.#drain.close());
    this.#work.abort();
    this.#diskWaits.abort();
    await this.#env.append(() =>
      currentRun(this.#env.state)?.retries ? [{ type: "work.left" }] : [],
    );
    const posted = this.#posts.idle().then(() => this.#delivery.withdrawLive());
    await within(DRAIN_POSTS_MS, posted);
  }

  async #doWork(): Promise<boolean> {
    const run = currentRun(this.#env.state);
    if (run?.status !== "running") await this.#slot.giveUp();
    if (!hasWork(run)) this.#isRetry = false;
    if (!hasWork(run) || this.#drain.isClosed) return false;
    // A call that the abort just cut short must be charged before the closing message counts the cost.
    if (run.calls.size > 0) return true;
    this.#work = new AbortController();
    const { signal } = this.#work;
    this.#life.signal.throwIfAborted();
    // A run that waits out an outage takes its slot when that ends.
    const needsSlot = run.status === "running" && !run.outage;
    if (needsSlot && !(await this.#slot.take(run))) return false;
    if (!signal.aborted) await this.#drain.watch(this.#workOn(run, signal));
    return true;
  }

  async #workOn(run: Run, signal: AbortSignal): Promise<void> {
    const isRetry = this.#isRetry;
    this.#isRetry = false;
    try {
      if (isRetry && !(await this.#crashGuard.begin(run, signal))) return;
      const { showDraft } = this.#delivery;
      const [host, held, env] = [this.#host, this.#held, this.#env];
      const waitOut = waitOutFor(host, env, run, this.#slot, this.#backoffs);
      await workOn({
        host,
        held,
        env,
        run,
        signal,
        showDraft,
        waitOut,
        readLog: () => this.#readLog(),
      });
    } finally {
      this.#firstLog = undefined;
      this.#crashGuard.end();
    }
  }

  async #readLog(): Promise<Logged[]> {
    const log = this.#firstLog;
    this.#firstLog = undefined;
    return log ?? this.#host.store.events(this.#held.thread.id);
  }

  async #release(): Promise<boolean> {
    this.#life.signal.throwIfAborted();
    const run = currentRun(this.#env.state);
    const isIdle = this.#reading.isIdle && this.#posts.isIdle && this.#settling.isIdle;
    const isQueued = run?.status === "running" && run.isQueued;
    if (!isIdle || run?.calls.size || (hasWork(run) && !isQueued)) return false;
    if (!this.#follower.isDone || (!isQueued && this.#slot.mayBeHeld)) return false;
    this.#isReleasing = true;
    this.#isReleasing = await this.#held.release();
    // `release()` clears the wake flag, so check again for a free slot.
    if (this.#isReleasing && isQueued) await this.#slot.wakeIfFree();
    return this.#isReleasing;
  }

  async #idle(): Promise<void> {
    await this.#reading.idle();
    await this.#posts.idle();
    await this.#settling.idle();
  }

  #start(job: SerialJob): void {
    if (!this.#life.signal.aborted) job.run().catch((error: unknown) => this.stop(error));
  }

  #follow(events: Logged[]): void {
    const { state } = this.#env;
    if (events.some(({ type }) => ENDS_WORK.has(type))) this.#work.abort();
    // Inbox items wait for a handover to end, but not while the handover waits out an outage.
    if (events.some(({ type }) => type === "outage.began")) this.#start(this.#reading);
    if (currentRun(state)?.retries === 0) this.#crashGuard.end();
    for (const event of events) this.#host.onEvent?.(event, state, this.#held.thread);
    this.#drain.follow(events);
    this.#delivery.add(events);
    this.#start(this.#posts);
    this.#onChange();
  }

  async #readInbox(): Promise<void> {
    if (this.#isReleasing) return;
    // Whoever wrote could reach the thread, so it may be open to us again.
    await this.#reader.read(() => {
      this.#isClosedToUs = false;
    });
  }

  async #post(): Promise<void> {
    try {
      if (!this.#isClosedToUs) await this.#delivery.flush();
    } catch (error) {
      if (!(error instanceof ChatError)) throw error;
      this.#isClosedToUs = true;
      const reason = `I could not post in this thread: ${error.message}`;
      this.#host.logger.error({ thread: this.#held.thread.id }, reason);
      const cause = error.fault === "gone" ? "closed" : "error";
      await this.#env.append(() =>
        currentRun(this.#env.state)?.status === "running"
          ? [{ type: "run.paused", cause, reason }]
          : [],
      );
    }
    this.#start(this.#settling);
  }
}
