import { giveWay } from "./timing.ts";

/** A card takes a dozen rounds of the event loop, and each may wait for one slice. */
const SLICE_MS = 1;

/** Cuts long work into slices, so that other threads' events are served in between. */
export class Pace {
  readonly #signal: AbortSignal | undefined;
  #until = performance.now() + SLICE_MS;

  constructor(signal?: AbortSignal) {
    this.#signal = signal;
  }

  get isDue(): boolean {
    return performance.now() >= this.#until;
  }

  async rest(): Promise<void> {
    await giveWay();
    this.#signal?.throwIfAborted();
    this.#until = performance.now() + SLICE_MS;
  }
}
