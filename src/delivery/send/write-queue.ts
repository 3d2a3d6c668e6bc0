import { randomUUID } from "node:crypto";
import PQueue from "p-queue";

const URGENT = 1;

/** Runs writes one at a time, the urgent ones first. A write may become urgent while it waits. */
export class WriteQueue {
  readonly #queue = new PQueue({ concurrency: 1 });
  /** For each write that waits at the usual priority, whether it has become urgent. */
  readonly #ordinary = new Map<string, () => boolean>();

  constructor(onIdle: () => void) {
    this.#queue.on("idle", onIdle);
  }

  async run(
    signal: AbortSignal,
    isUrgent: () => boolean,
    work: () => Promise<void>,
  ): Promise<void> {
    const id = randomUUID();
    const priority = isUrgent() ? URGENT : 0;
    // An aborted write has already left the queue.
    if (priority !== URGENT) this.#ordinary.set(id, () => !signal.aborted && isUrgent());
    const task = (): Promise<void> => {
      this.#ordinary.delete(id);
      return work().finally(() => this.#promote());
    };
    await this.#queue.add(task, { id, priority, signal }).finally(() => this.#ordinary.delete(id));
  }

  #promote(): void {
    for (const [id, isUrgent] of this.#ordinary) {
      if (!isUrgent()) continue;
      this.#ordinary.delete(id);
      this.#queue.setPriority(id, URGENT);
    }
  }
}
