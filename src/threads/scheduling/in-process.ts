import type { Backlog, Runner, Scheduler } from "../../ports/scheduler.ts";
import type { HeldThread, Store } from "../../ports/store.ts";
import { scaled } from "../../team/util/timing.ts";

const SWEEP_MS = 5000;

/** Runs every thread in this process: for SQLite, and for the thread of a command or a program. */
export class InProcessScheduler implements Scheduler {
  readonly #store: Store;
  readonly #backlog: Backlog | undefined;
  #runner: Runner | undefined;
  #sweeps: NodeJS.Timeout | undefined;

  /** With a `backlog`, it also notices work that another process has left, as `runs delete` can. */
  constructor(store: Store, backlog?: Backlog) {
    this.#store = store;
    this.#backlog = backlog;
  }

  async start(runner: Runner): Promise<void> {
    this.#runner = runner;
    for (const thread of await this.#store.busyThreads(runner.platforms)) runner.run(thread);
    if (!this.#backlog) return;
    // A store that fails is reported by those who need it.
    this.#sweeps = setInterval(() => this.#sweep(runner).catch(() => {}), scaled(SWEEP_MS)).unref();
  }

  /** Before the start there is nothing to do, since the start finds every busy thread. */
  wake(thread: number): void {
    this.#runner?.run(thread);
  }

  async take(thread: number): Promise<HeldThread | undefined> {
    return (await this.#store.isBusy(thread)) ? this.#store.take(thread) : undefined;
  }

  async letGo(): Promise<void> {}

  drain(): void {
    clearInterval(this.#sweeps);
  }

  async close(): Promise<void> {}

  async #sweep(runner: Runner): Promise<void> {
    for (const thread of (await this.#backlog?.markedBusy(runner.platforms)) ?? []) {
      if (!runner.running.has(thread)) runner.run(thread);
    }
  }
}
