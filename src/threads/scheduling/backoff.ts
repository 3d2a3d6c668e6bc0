import { scaled } from "../../team/util/timing.ts";

const SHORTEST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 60_000;
/** A wait of hours may be lifted early by a larger plan, which only a new call can find out. */
const LONGEST_SHARED_HOLD_MS = 300_000;

/** The pause before the next try. It is 13 seconds at most in an outage's first minute. */
export function pauseAfter(outageMs: number): number {
  const most = Math.min(scaled(SHORTEST_PAUSE_MS) + outageMs / 5, scaled(LONGEST_PAUSE_MS));
  return most * (1 - 0.3 * Math.random());
}

/** When a caller may try again. */
interface TryWindow {
  earliest: number;
  /** The earliest while the service has answered nobody, for a try that costs money. */
  earliestIfDown?: number;
  /** It tries then, whatever the others do. */
  latest: number;
}

interface Waiter extends TryWindow {
  jitterMs: number;
  admit(): void;
}

/**
 * Paces the calls that wait for one service. While it is down they take turns, so it sees as many
 * tries from thirty runs as from one. Once it answers anyone, all go. p-retry paces each call alone.
 */
export class Backoff {
  readonly #waiters = new Set<Waiter>();
  #down: { since: number; nextTryAt: number } | undefined;
  #openAt = 0;
  #reason = "";
  #timer: NodeJS.Timeout | undefined;

  get downSince(): number | undefined {
    return this.#down?.since;
  }

  /** What the service said, for as long as the wait that it asked for lasts. */
  get heldBecause(): string | undefined {
    return this.#openAt > Date.now() ? this.#reason : undefined;
  }

  failed(reason: string, retryAfterMs = 0): void {
    const now = Date.now();
    // An outage that nobody has waited for since is taken to have ended.
    if (!this.#down || now > this.#down.nextTryAt + scaled(LONGEST_PAUSE_MS)) {
      this.#down = { since: now, nextTryAt: now + pauseAfter(0) };
    }
    this.#reason = reason;
    this.#openAt = Math.max(this.#openAt, now + Math.min(retryAfterMs, LONGEST_SHARED_HOLD_MS));
  }

  /** A call that began before the outage says nothing of its end. */
  answered(startedAt: number): void {
    if (!this.#down || startedAt < this.#down.since) return;
    this.#down = undefined;
    this.#openAt = Math.max(this.#openAt, Date.now());
    this.#admit();
  }

  /** Resolves when it is the caller's turn to try, or at the abort. */
  turn(window: TryWindow, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const admit = (): void => {
        signal.removeEventListener("abort", leave);
        this.#waiters.delete(waiter);
        resolve();
      };
      const leave = (): void => {
        admit();
        this.#admit();
      };
      const waiter = { ...window, jitterMs: Math.random() * scaled(SHORTEST_PAUSE_MS), admit };
      if (signal.aborted) return resolve();
      signal.addEventListener("abort", leave);
      this.#waiters.add(waiter);
      this.#admit();
    });
  }

  #admit(): void {
    clearTimeout(this.#timer);
    const now = Date.now();
    for (const waiter of this.#waiters) {
      if (this.#dueAt(waiter) > now) continue;
      if (this.#down) this.#down.nextTryAt = now + pauseAfter(now - this.#down.since);
      waiter.admit();
    }
    if (this.#waiters.size === 0) return;
    const next = Math.min(...[...this.#waiters].map((waiter) => this.#dueAt(waiter)));
    this.#timer = setTimeout(() => this.#admit(), next - now);
  }

  #dueAt({ earliest, earliestIfDown = 0, latest, jitterMs }: Waiter): number {
    const nextTryAt = this.#down ? Math.max(this.#down.nextTryAt, earliestIfDown) : 0;
    const shared = Math.max(this.#openAt + jitterMs, nextTryAt);
    return Math.max(earliest, Math.min(shared, latest));
  }
}

/** By service. All of a process's runs share them. */
export type Backoffs = Map<string, Backoff>;
