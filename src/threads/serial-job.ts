/**
 * Runs one job, never twice at once. All requests that come during a run share one more run, which
 * p-queue does not offer.
 */
export class SerialJob {
  readonly #work: () => Promise<void>;
  #running: Promise<void> | undefined;
  #next: Promise<void> | undefined;

  constructor(work: () => Promise<void>) {
    this.#work = work;
  }

  get isIdle(): boolean {
    return !this.#running && !this.#next;
  }

  /** Settles with a run that began after this call. */
  run(): Promise<void> {
    if (this.#next) return this.#next;
    if (!this.#running) return this.#start();
    const again = (): Promise<void> => {
      this.#next = undefined;
      return this.#start();
    };
    this.#next = this.#running.then(again, again);
    return this.#next;
  }

  async idle(): Promise<void> {
    while (!this.isIdle) await Promise.allSettled([this.#next ?? this.#running]);
  }

  #start(): Promise<void> {
    // Deferred, so that work which asks for itself finds it running.
    this.#running = Promise.resolve()
      .then(this.#work)
      .finally(() => {
        this.#running = undefined;
      });
    return this.#running;
  }
}
