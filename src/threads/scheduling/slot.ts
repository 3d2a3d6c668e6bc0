import { setTimeout as sleep } from "node:timers/promises";
import type { HeldThread } from "../../ports/store.ts";
import type { Environment } from "../../team/log/environment.ts";
import type { Event } from "../../team/log/events.ts";
import type { Run } from "../../team/log/state.ts";
import type { Host } from "../host.ts";

/** A wake from another process can be lost. */
const LOOK_AGAIN_MS = 5000;

/** A thread's place in its platform's queue of runs. Only the first `limits.runs` of them may work. */
export class Slot {
  readonly #host: Host;
  readonly #held: HeldThread;
  readonly #env: Environment;
  /** An earlier runner may have left the thread in the queue. */
  #mayBeQueued: boolean;
  #woken = new AbortController();

  constructor(host: Host, held: HeldThread, env: Environment) {
    this.#host = host;
    this.#held = held;
    this.#env = env;
    this.#mayBeQueued = !host.chat.local && env.state.runs.length > 0;
  }

  /** False while the run has to wait, which its card then says, and unless `quiet` a post too. */
  async take(run: Run, options = { quiet: run.inquiry?.isPlain }): Promise<boolean> {
    const ahead = await this.#waitingAhead();
    await this.#env.append((): Event[] => {
      if (run.status !== "running") return [];
      if (ahead < 0) return run.isQueued ? [{ type: "run.admitted", ...options }] : [];
      return run.isQueued ? [] : [{ type: "run.queued", ahead, ...options }];
    });
    return ahead < 0;
  }

  /** For work that is under way: repeats `tryTaking` whenever a slot may have come free. */
  async until(tryTaking: () => Promise<boolean>, signal: AbortSignal): Promise<void> {
    for (;;) {
      signal.throwIfAborted();
      const woken = AbortSignal.any([signal, this.#woken.signal]);
      if (await tryTaking()) return;
      await sleep(LOOK_AGAIN_MS, undefined, { signal: woken }).catch(() => {});
    }
  }

  wake(): void {
    this.#woken.abort();
    this.#woken = new AbortController();
  }

  get mayBeHeld(): boolean {
    return this.#mayBeQueued;
  }

  async wakeIfFree(): Promise<void> {
    if ((await this.#waitingAhead()) < 0) this.#host.wake(this.#held.thread.id);
  }

  /** Deleting a thread does not wake the next queued run, so wake it here. */
  async wakeNextIfDeleted(): Promise<void> {
    const { store, chat, wake } = this.#host;
    if (!this.#mayBeQueued || (await store.thread(this.#held.thread.id))) return;
    for (const thread of await store.busyThreads([chat.platform])) wake(thread);
  }

  async giveUp(): Promise<void> {
    const { settings, wake } = this.#host;
    if (!this.#mayBeQueued) return;
    const next = await this.#held.leaveQueue(settings.limits.runs);
    this.#mayBeQueued = false;
    for (const thread of next) wake(thread);
  }

  /** Below zero, it has a slot. */
  async #waitingAhead(): Promise<number> {
    const { chat, settings } = this.#host;
    if (chat.local) return -1;
    this.#mayBeQueued = true;
    return (await this.#held.joinQueue()) - settings.limits.runs;
  }
}
