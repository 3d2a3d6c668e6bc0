import type { HeldThread, InboxItem } from "../../ports/store.ts";
import type { Environment } from "../../team/log/environment.ts";
import type { Event } from "../../team/log/events.ts";
import { currentRun } from "../../team/log/state.ts";
import type { Host } from "../host.ts";
import { catchUp } from "../intake/catch-up.ts";
import { failWrapUp, isWrappingUp } from "../wrap-up.ts";
import { applyClosure } from "./closure.ts";
import { untilHalted } from "./halts.ts";
import { prepareItem } from "./prepare-item.ts";

const NEVER = Number.POSITIVE_INFINITY;
const LATE_MS = 2000;
const COMPARE_AGAIN_MS = 60_000;

interface Entry {
  id: number;
  item: InboxItem;
}

/** Moves what waits in a thread's inbox into its log. */
export class InboxReader {
  readonly #host: Host;
  readonly #held: HeldThread;
  readonly #env: Environment;
  readonly #life: AbortSignal;
  /** An item has come since the runner began, so someone is waiting for this thread. */
  isAwaited = false;
  /** When to compare the thread with the platform's again, without a `catchUp` item. */
  #compareAt = NEVER;

  constructor(host: Host, held: HeldThread, env: Environment, life: AbortSignal) {
    this.#host = host;
    this.#held = held;
    this.#env = env;
    this.#life = life;
    const run = currentRun(env.state);
    // Whatever ended the last runner in the middle of a run may have cost events too.
    if (host.chat.archive && run?.status === "running" && !run.isQueued) this.#compareAt = 0;
  }

  /** `onActivity` runs before each entry is logged. */
  async read(onActivity: () => void): Promise<void> {
    const { state } = this.#env;
    for (let isMore = true; isMore && !this.#mustWait; ) {
      let entries = await this.#held.inbox();
      if (this.#isComparisonDue || entries.some(({ item }) => item.kind === "catchUp")) {
        await this.#catchUp(entries);
        entries = await this.#held.inbox();
      }
      isMore = this.#isComparisonDue;
      for (const entry of inOrderOfWriting(entries)) {
        if (this.#mustWait) return;
        const runs = state.runs.length;
        isMore ||= entry.item.kind === "catchUp";
        await this.#log(entry, onActivity);
        if (state.runs.length > runs && this.#mayHaveMissed(entry.item)) {
          await this.#catchUp(await this.#held.inbox(), currentRun(state)?.task);
          isMore = true;
          break;
        }
      }
    }
  }

  /** Nobody catches a finished thread up after a gap, and a mention that comes late may have replies. */
  #mayHaveMissed(task: InboxItem): boolean {
    const isLate =
      task.kind === "message" && (task.isMissed || Date.now() - (task.at ?? Date.now()) > LATE_MS);
    return this.#host.chat.archive !== undefined && (isLate || this.#env.state.runs.length > 1);
  }

  get #isComparisonDue(): boolean {
    return this.#compareAt <= Date.now();
  }

  /** A follow-up starts after the handover or the publication, unless those wait out an outage. */
  get #mustWait(): boolean {
    const run = currentRun(this.#env.state);
    return this.#life.aborted || (isWrappingUp(run) && !run?.outage);
  }

  /** A run that is still wrapping up gives way to a follow-up, which delivers its work too. */
  #endingWrapUp(events: Event[]): Event[] {
    const run = currentRun(this.#env.state);
    if (!run || !isWrappingUp(run) || !events.some(({ type }) => type === "run.started"))
      return events;
    return [failWrapUp(run, "a follow-up began while I waited for the repository."), ...events];
  }

  async #log({ id, item }: Entry, onActivity: () => void): Promise<void> {
    if (item.kind === "catchUp") return;
    const { state } = this.#env;
    const decide =
      item.kind === "closed"
        ? () => applyClosure(state, item)
        : await prepareItem(
            { host: this.#host, held: this.#held, state, signal: this.#life },
            item,
          );
    // An item that a shutdown cut short stays in the inbox, for the next runner.
    if (this.#life.aborted) return;
    if (item.kind !== "closed" && item.kind !== "reaction") onActivity();
    await this.#env.append(() => this.#endingWrapUp(decide()), { consumes: id });
  }

  /** Answers all `catchUp` items with one read of the thread, unless a `stop` or `finish` cuts it short. */
  async #catchUp(entries: Entry[], newest?: string): Promise<void> {
    const { state } = this.#env;
    const items = entries.map(({ item }) => item);
    const unread = items.filter((item) => item.kind === "message");
    const requests = items.filter((item) => item.kind === "catchUp");
    const since = requests.reduce((first, item) => Math.min(first, item.since), Date.now());
    const isUrgent = (): boolean =>
      this.isAwaited || items.length > requests.length || currentRun(state)?.status === "running";
    const comparison = {
      host: this.#host,
      held: this.#held,
      state,
      unread,
      newest,
      since,
      isUrgent,
    };
    const isDone = await this.#untilHalted((signal) =>
      catchUp({ ...comparison, signal }).catch((error: unknown) => {
        if (!signal.aborted) throw error;
      }),
    );
    if (isDone === undefined) {
      this.#compareAt = 0;
      return;
    }
    this.#compareAt = isDone ? NEVER : Date.now() + COMPARE_AGAIN_MS;
    for (const { id, item } of entries) {
      if (item.kind === "catchUp") await this.#env.append(() => [], { consumes: id });
    }
  }

  #untilHalted<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return untilHalted(this.#held, (halted) => work(AbortSignal.any([halted, this.#life])));
  }
}

/** A message that was caught up on, or overtaken, goes ahead of those that were written after it. */
function inOrderOfWriting(entries: Entry[]): Entry[] {
  let latest = 0;
  const timed = entries.map((entry) => {
    const written = entry.item.kind === "message" ? entry.item.at : undefined;
    latest = Math.max(latest, written ?? 0);
    return { entry, at: written ?? latest };
  });
  return timed.sort((a, b) => a.at - b.at).map(({ entry }) => entry);
}
