import PQueue from "p-queue";

/** Runs the jobs that share a key one after another. */
export class KeyedQueue {
  readonly #queues = new Map<string, PQueue>();

  isBusy(key: string): boolean {
    return this.#queues.has(key);
  }

  run<Result>(key: string, job: () => Promise<Result>): Promise<Result> {
    const queue =
      this.#queues.get(key) ??
      new PQueue({ concurrency: 1 }).on("idle", () => this.#queues.delete(key));
    this.#queues.set(key, queue);
    return queue.add(job);
  }
}
