import type { Event, Logged } from "./events.ts";
import { apply } from "./fold.ts";
import type { ThreadState } from "./state.ts";

export interface Conditions {
  /** Append only while nothing waits in the inbox. */
  emptyInbox?: boolean;
  /** The inbox entry that these events settle. */
  consumes?: number;
}

export class InboxNotEmpty extends Error {}

/**
 * What the ledger keeps a daily total for. `user` and `day` have their caps under `budget` in the
 * settings, and the next two are the routines' shares of those.
 */
export type AccountKind = "user" | "day" | "userRoutines" | "dayRoutines" | "routine";

/** A daily cap has no room for a call's reservation. */
export class DailyCapReached extends Error {
  readonly cap: AccountKind;
  readonly capUsd: number;
  readonly leftUsd: number;

  constructor(cap: AccountKind, capUsd: number, leftUsd: number) {
    super(`The ${cap} cap is reached.`);
    this.cap = cap;
    this.capUsd = capUsd;
    this.leftUsd = leftUsd;
  }
}

export interface Log {
  /**
   * Stores all of the events or none, and gives them back as stored, with secrets redacted.
   * Rejects with InboxNotEmpty or DailyCapReached when that is why.
   */
  append(events: Event[], state: ThreadState, conditions: Conditions): Promise<Logged[]>;
  /** Moves all that waits in the inbox into the environment. */
  drain(): Promise<void>;
}

/** A thread as its runner sees it. The team and the people write through here, one at a time. */
export class Environment {
  readonly state: ThreadState;
  readonly #log: Log;
  readonly #onEvents: (events: Logged[]) => void;
  #queue: Promise<unknown> = Promise.resolve();

  /** `onEvents` runs before the next append, so an abort that it fires stops that append. */
  constructor(log: Log, state: ThreadState, onEvents: (events: Logged[]) => void) {
    this.#log = log;
    this.state = state;
    this.#onEvents = onEvents;
  }

  /** `decide` sees the state that its events will follow. */
  append(decide: () => Event[], conditions: Conditions = {}): Promise<Logged[]> {
    const appended = this.#queue.then(async () => {
      const events = decide();
      if (events.length === 0 && conditions.consumes === undefined) return [];
      const logged = await this.#log.append(events, this.state, conditions);
      for (const event of logged) apply(this.state, event);
      this.#onEvents(logged);
      return logged;
    });
    this.#queue = appended.catch(() => undefined);
    return appended;
  }

  drain(): Promise<void> {
    return this.#log.drain();
  }
}
