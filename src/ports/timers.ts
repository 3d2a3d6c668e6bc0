export interface Timer {
  platform: string;
  /** Names its handler in `threads/triggers/table.ts`. */
  kind: string;
  key: string;
}

export interface DueTimer extends Timer {
  /** The time that it was set for, which may be long past. */
  at: number;
  /** Changes each time that the timer is set or claimed, so a late answer to an old claim does nothing. */
  claim: string;
}

/** Wakes some process at a time, however many there are and whichever of them crash. */
export interface Timers {
  /** Makes the timer, or moves it. This wins over the answer of a handler that is at work. */
  set(timer: Timer, at: number): Promise<void>;
  /** As `set`, but a timer that exists stays as it is. */
  ensure(timer: Timer, at: number): Promise<void>;
  cancel(timer: Timer): Promise<void>;
  /** Those of these platforms that are due and that nobody holds. The caller holds them until `until`. */
  claim(platforms: string[], now: number, until: number): Promise<DueTimer[]>;
  hold(timer: Timer, until: number): Promise<void>;
  /** Lets go of it. With no `next`, it is removed. */
  settle(timer: DueTimer, next: number | undefined): Promise<void>;
}
