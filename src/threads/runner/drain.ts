import type { Logged } from "../../team/log/events.ts";
import type { Run } from "../../team/log/state.ts";
import { untilAborted } from "../../team/util/timing.ts";

/** At a shutdown, holds the team back from its next model call and says when nothing is under way. */
export class Drain {
  readonly #currentRun: () => Run | undefined;
  #onEmpty: (() => void) | undefined;
  #isWorking = false;
  #isHeldBack = false;
  #calls = 0;
  readonly #tools = new Set<string>();

  constructor(currentRun: () => Run | undefined) {
    this.#currentRun = currentRun;
  }

  get isClosed(): boolean {
    return this.#onEmpty !== undefined;
  }

  close(): Promise<void> {
    return new Promise((resolve) => {
      this.#onEmpty = resolve;
      this.#check();
    });
  }

  /** Comes before each model call and each choice of speaker. Once closed, it ends only by the abort. */
  async pass(signal: AbortSignal): Promise<void> {
    if (!this.isClosed) return;
    this.#isHeldBack = true;
    this.#check();
    await untilAborted(new Promise(() => {}), signal);
  }

  async watch(work: Promise<void>): Promise<void> {
    this.#isWorking = true;
    this.#calls = 0;
    this.#tools.clear();
    try {
      await work;
    } finally {
      this.#isWorking = false;
      this.#check();
    }
  }

  follow(events: Logged[]): void {
    for (const event of events) {
      if (event.type === "call.started") this.#calls += 1;
      else if (event.type === "call.ended") this.#calls -= 1;
      else if (event.type === "tool.started")
        this.#tools.add(`${event.step.turn}:${event.step.key}`);
      else if (event.type === "tool.ended")
        this.#tools.delete(`${event.step.turn}:${event.step.key}`);
    }
    this.#check();
  }

  #check(): void {
    const run = this.#currentRun();
    const isWaiting = this.#isHeldBack || run?.outage || run?.isQueued;
    const isUnderWay = !isWaiting || this.#calls > 0 || this.#tools.size > 0;
    if (!this.#isWorking || !isUnderWay) this.#onEmpty?.();
  }
}
