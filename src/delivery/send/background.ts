/** Work that goes on beside a thread's posts. */
export class BackgroundTasks {
  readonly #signal: AbortSignal;
  #running = 0;
  #failure: { error: unknown } | undefined;
  #watchers: (() => void)[] = [];

  constructor(signal: AbortSignal) {
    this.#signal = signal;
  }

  /** Never rejects: a failure comes out of `idle` and `throwIfFailed`. */
  async start(work: () => Promise<void>): Promise<void> {
    this.#running++;
    try {
      await work();
    } catch (error) {
      this.#failure ??= { error };
    }
    this.#running--;
    if (this.#running > 0 && !this.#failure) return;
    for (const tell of this.#watchers.splice(0)) tell();
  }

  /** A failure after the abort is caused by it, and is not reported. */
  throwIfFailed(): void {
    if (this.#failure && !this.#signal.aborted) throw this.#failure.error;
  }

  async idle(): Promise<void> {
    this.throwIfFailed();
    while (this.#running > 0) {
      await new Promise<void>((resolve) => this.#watchers.push(resolve));
      this.throwIfFailed();
    }
  }
}
