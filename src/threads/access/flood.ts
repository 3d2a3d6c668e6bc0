import { LRUCache } from "lru-cache";
import type { ChatPort } from "../../ports/chat.ts";
import type { Host } from "../host.ts";

const MINUTE_MS = 60_000;
const MOST_PEOPLE = 10_000;
/** Enough for a message that comes late to be counted with those of its own time. */
const MINUTES_KEPT = 5;
const MOST_TIMEOUTS = 500;

/** A minute in which nothing from this person is passed on. */
interface Timeout {
  user: string;
  from: number;
}

interface Sent {
  id: string;
  user: string;
  at: number;
}

/** `starts` is the first that is over the limit. */
type Tally = "within" | "starts" | "over";

const counters = new WeakMap<ChatPort, Counter>();

/** Counts a message, a command or a click against `limits.messagesPerMinute`. */
export function count(host: Host, sent: Sent): Promise<Tally> {
  if (host.chat.operator) return Promise.resolve("within");
  const counter = counters.get(host.chat) ?? new Counter(host);
  counters.set(host.chat, counter);
  return counter.count(sent);
}

class Counter {
  readonly #host: Host;
  readonly #key: string;
  /** For each person, the times of their latest messages by id. */
  readonly #sent = new LRUCache<string, Map<string, number>>({ max: MOST_PEOPLE });
  /** Stored, so that catching up after a restart does not pass on what was refused. */
  #timeouts: Timeout[] | undefined;

  constructor(host: Host) {
    this.#host = host;
    this.#key = `timeouts:${host.chat.platform}`;
  }

  async count({ id, user, at }: Sent): Promise<Tally> {
    const { store, settings } = this.#host;
    const stored = this.#timeouts ?? (await store.values.get<Timeout[]>(this.#key)) ?? [];
    this.#timeouts ??= stored;
    const times = this.#sent.get(user) ?? new Map<string, number>();
    this.#sent.set(user, times);
    if (times.has(id)) return "within";
    if (this.#timeouts.some((each) => each.user === user && isInMinute(each.from, at)))
      return "over";

    const limit = settings.limits.messagesPerMinute;
    if ([...times.values()].filter((time) => isInMinute(time, at)).length < limit) {
      times.set(id, at);
      const [oldest = id] = times.keys();
      if (times.size > limit * MINUTES_KEPT) times.delete(oldest);
      return "within";
    }
    const withThis = (timeouts: Timeout[] = []): Timeout[] =>
      [...timeouts, { user, from: at }].slice(-MOST_TIMEOUTS);
    this.#timeouts = withThis(this.#timeouts);
    // The stored list has other servers' timeouts too.
    await store.changeValue(this.#key, withThis);
    return "starts";
  }
}

function isInMinute(start: number, time: number): boolean {
  return time >= start && time < start + MINUTE_MS;
}
