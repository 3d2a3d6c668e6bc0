interface Waiter {
  rank(): number;
  admit(): void;
}

/** Lets a few through at a time: the lowest rank first, and among equals the one who came first. */
export class Turnstile {
  readonly #waiting = new Set<Waiter>();
  #room: number;

  constructor(room: number) {
    this.#room = room;
  }

  /** Gives the function that makes room again, which may be called more than once. */
  enter(signal: AbortSignal, rank: () => number = () => 0): Promise<() => void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const giveUp = (): void => {
        this.#waiting.delete(waiter);
        reject(signal.reason);
      };
      const admit = (): void => {
        signal.removeEventListener("abort", giveUp);
        resolve(this.#exit());
      };
      const waiter = { rank, admit };
      signal.addEventListener("abort", giveUp, { once: true });
      this.#waiting.add(waiter);
      this.#admitNext();
    });
  }

  #exit(): () => void {
    let hasLeft = false;
    return () => {
      if (hasLeft) return;
      hasLeft = true;
      this.#room += 1;
      this.#admitNext();
    };
  }

  #admitNext(): void {
    if (this.#room === 0 || this.#waiting.size === 0) return;
    const next = [...this.#waiting].reduce((best, each) =>
      each.rank() < best.rank() ? each : best,
    );
    this.#waiting.delete(next);
    this.#room -= 1;
    next.admit();
  }
}
