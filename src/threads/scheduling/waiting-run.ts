import PQueue from "p-queue";
import type { Environment } from "../../team/log/environment.ts";
import type { Event, Outage } from "../../team/log/events.ts";
import type { Run } from "../../team/log/state.ts";
import { hasWork } from "../wrap-up.ts";
import type { Slot } from "./slot.ts";

/** One of a run's calls that waits for a service. */
export interface Wait extends Outage {
  /** It has no reason yet to expect an answer. */
  isStuck(): boolean;
}

/** Keeps a run's log and its slot in step with the waits of its calls, of which it may have several. */
export class WaitingRun {
  readonly #env: Environment;
  readonly #run: Run;
  readonly #slot: Slot;
  readonly #waits = new Set<Wait>();
  #lacksSlot: boolean;
  readonly #queue = new PQueue({ concurrency: 1 });

  constructor(env: Environment, run: Run, slot: Slot) {
    this.#env = env;
    this.#run = run;
    this.#slot = slot;
    this.#lacksSlot = run.outage !== undefined;
  }

  /** Says what the run waits for, unless that is said already, and gives up its slot. */
  async suspend(wait: Wait): Promise<void> {
    this.#waits.add(wait);
    await this.#queue.add(async () => {
      await this.#env.append(() => (hasWork(this.#run) ? this.#newsOf(wait) : []));
      this.#lacksSlot = true;
      await this.#slot.giveUp();
    });
  }

  forget(wait: Wait): void {
    this.#waits.delete(wait);
  }

  /** Ends the outage, unless a call is still stuck. False while the run has to queue for a slot. */
  tryResume(): Promise<boolean> {
    return this.#queue.add(async () => {
      const run = this.#run;
      if (!this.#lacksSlot || [...this.#waits].some((wait) => wait.isStuck())) return true;
      await this.#env.append(() => (run.outage ? [{ type: "outage.ended" }] : []));
      this.#lacksSlot = run.status === "running" && !(await this.#slot.take(run, { quiet: true }));
      return !this.#lacksSlot;
    });
  }

  async resume(signal: AbortSignal): Promise<void> {
    if (this.#lacksSlot) await this.#slot.until(() => this.tryResume(), signal);
  }

  #newsOf({ service, reason, since, until }: Wait): Event[] {
    const { outage, retries } = this.#run;
    const isShown = [...this.#waits].some((wait) => wait.service === outage?.service);
    if (!outage || !isShown) return [{ type: "outage.began", service, reason, since, until }];
    const isLonger = service === outage.service && (until ?? 0) > (outage.until ?? 0);
    if (isLonger) return [{ type: "outage.extended", until }];
    // Restarts during one wait must not add up to a crash loop.
    return retries > 0 ? [{ type: "outage.extended" }] : [];
  }
}
