import { ChatError, type Limit, type Post, type Write } from "../../ports/chat.ts";
import type { Store } from "../../ports/store.ts";
import { scaled } from "../../team/util/timing.ts";
import type { Destination } from "./destination.ts";
import { pause } from "./retry.ts";
import { WriteQueue } from "./write-queue.ts";

/** A soft limit is enforced for this long after the platform refuses a write. */
const SOFT_ENFORCED_MS = 5 * 60_000;

type Counters = Pick<Store, "adjust">;
type Queues = Map<string, WriteQueue>;

/** Edits and removals queue here by limit, so that only one at a time asks the store for room. */
const queuesOf = new WeakMap<Counters, Queues>();

/** What a write that is not a post may take. */
interface Share {
  /** How much of a limit's burst it leaves for more pressing writes. */
  leaves(burst: number): number;
  keepsToSoft?: boolean;
}

const half = (burst: number): number => Math.floor(burst / 2);

const SHARES = {
  /** A write that takes the place of a post, as the completion of a live reply does. */
  post: { leaves: () => 0 },
  urgent: { leaves: (burst) => Math.min(1, burst - 1) },
  progress: { leaves: half },
  live: { leaves: half, keepsToSoft: true },
} satisfies Record<string, Share>;

/**
 * Keeps one thread's writes to the platform's limits. All processes share two times for each limit:
 * how far ahead it is booked, and when the wait of its last refusal ends.
 */
export class Pacer {
  readonly #destination: Destination;
  readonly #counters: Counters;
  readonly #queues: Queues;
  /** How long the last post waited for its turn. */
  lastWaitMs = 0;

  constructor(destination: Destination, counters: Counters) {
    this.#destination = destination;
    this.#counters = counters;
    this.#queues = queuesOf.get(counters) ?? new Map();
    queuesOf.set(counters, this.#queues);
  }

  /** Books a post's turn and waits for it. A thread books one at a time, so threads take turns. */
  async awaitTurn(post: Post): Promise<void> {
    const start = Date.now();
    for (const limit of this.#limits("send", post)) await this.#awaitTurnAt(limit);
    this.lastWaitMs = Date.now() - start;
  }

  /** Waits for room that no post has booked. */
  async awaitRoom(write: Write, post: Post, isUrgent = (): boolean => true): Promise<void> {
    const { signal } = this.#destination;
    const [slowest] = this.#limits(write, post);
    if (!slowest) return;
    const key = this.#keyOf("booked", slowest);
    const queue = this.#queues.get(key) ?? new WriteQueue(() => this.#queues.delete(key));
    this.#queues.set(key, queue);
    await queue.run(signal, isUrgent, async () => {
      for (;;) {
        const wait = await this.takeRoom(write, post, isUrgent() ? "urgent" : "progress");
        if (wait === 0) return;
        await pause(wait, signal);
      }
    });
  }

  /** Takes room if there is some now, and gives 0. Otherwise gives the time until there may be. */
  async takeRoom(write: Write, post: Post, share: keyof typeof SHARES): Promise<number> {
    const taken: Limit[] = [];
    for (const limit of this.#limits(write, post)) {
      const wait = await this.#takeRoomAt(limit, SHARES[share]);
      if (wait > 0) {
        for (const each of taken) await this.#adjust("booked", each, (at) => at - each.everyMs);
        return wait;
      }
      taken.push(limit);
    }
    return 0;
  }

  /** Makes a write that has its turn. If the platform asks it to wait, all who share its limit wait too. */
  async write<T>(write: Write, post: Post, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (error instanceof ChatError && error.fault === "busy" && error.retryAfterMs !== undefined)
        await this.#shareRefusal(this.#limits(write, post), Math.ceil(error.retryAfterMs));
      throw error;
    }
  }

  async #shareRefusal(limits: Limit[], waitMs: number): Promise<void> {
    const blamed = blame(limits, waitMs);
    if (!blamed) return;
    const now = Date.now();
    const booked = now + waitMs + (blamed.burst - 1) * blamed.everyMs;
    await this.#adjust("refused", blamed, (at) => Math.max(at, now + waitMs));
    await this.#adjust("booked", blamed, (at) => Math.max(at, booked));
    for (const limit of limits.filter((each) => each.soft && each !== blamed))
      await this.#adjust("refused", limit, (at) => Math.max(at, now));
  }

  async #awaitTurnAt(limit: Limit): Promise<void> {
    const { everyMs, burst } = limit;
    if (!(await this.#isEnforced(limit))) return this.#count(limit);
    do {
      const booked = await this.#adjust(
        "booked",
        limit,
        (at) => Math.max(at, Date.now()) + everyMs,
      );
      const wait = booked - burst * everyMs - Date.now();
      if (wait <= 0) return;
      await pause(wait, this.#destination.signal);
    } while ((await this.#refusedUntil(limit)) > Date.now());
  }

  async #takeRoomAt(limit: Limit, { leaves, keepsToSoft }: Share): Promise<number> {
    const { everyMs, burst } = limit;
    if (!keepsToSoft && !(await this.#isEnforced(limit))) {
      await this.#count(limit);
      return 0;
    }
    let wait = 0;
    await this.#adjust("booked", limit, (at) => {
      const now = Date.now();
      wait = Math.max(0, at - now - (burst - 1 - leaves(burst)) * everyMs);
      return wait > 0 ? at : Math.max(at, now) + everyMs;
    });
    return wait;
  }

  /** A write that ignores a soft limit still uses up the room of live replies, but never books beyond the burst. */
  async #count(limit: Limit): Promise<void> {
    const { everyMs, burst } = limit;
    await this.#adjust("booked", limit, (at) => {
      const now = Date.now();
      return Math.min(Math.max(at, now) + everyMs, now + burst * everyMs);
    });
  }

  async #isEnforced(limit: Limit): Promise<boolean> {
    return !limit.soft || Date.now() < (await this.#refusedUntil(limit)) + SOFT_ENFORCED_MS;
  }

  #refusedUntil(limit: Limit): Promise<number> {
    return this.#adjust("refused", limit, (at) => at);
  }

  #adjust(
    time: "booked" | "refused",
    limit: Limit,
    change: (at: number) => number,
  ): Promise<number> {
    return this.#counters.adjust(this.#keyOf(time, limit), change);
  }

  #keyOf(time: "booked" | "refused", { key }: Limit): string {
    return `${time}:${this.#destination.chat.platform}:${key}`;
  }

  /** The slowest first, so that one channel's backlog books nothing of a limit that all channels share. */
  #limits(write: Write, post: Post): Limit[] {
    const { chat, held } = this.#destination;
    const limits = chat.limits?.(write, held.thread.address, post) ?? [];
    return limits
      .map((limit) => ({ ...limit, everyMs: scaled(limit.everyMs) }))
      .sort((a, b) => b.everyMs - a.everyMs);
  }
}

/**
 * A refusal does not say which limit was hit. Assume the slowest, since a wider one would stall other
 * channels, unless one that refills sooner explains the wait.
 */
function blame([slowest, ...others]: Limit[], waitMs: number): Limit | undefined {
  if (!slowest) return undefined;
  const refillMs = ({ burst, everyMs }: Limit): number => burst * everyMs;
  const explains = (limit: Limit): boolean =>
    waitMs <= refillMs(limit) && refillMs(limit) < refillMs(slowest);
  return others.find(explains) ?? slowest;
}
