import { setTimeout as sleep } from "node:timers/promises";
import { isTransient } from "../../delivery/send/retry.ts";
import type { ChannelReader, MessageLink, PastMessage } from "../../ports/channel-reader.ts";
import { ChatError, type ThreadAddress } from "../../ports/chat.ts";
import { onceFor } from "../../team/util/once-for.ts";
import { scaled, untilAborted } from "../../team/util/timing.ts";

const MINUTE_MS = 60_000;
const RETRY_MS = 1000;
const MOST_TRIES = 3;

type Thread = Awaited<ReturnType<ChannelReader["thread"]>>;

/** All of a process's runs share the platform's limits. */
const usageOf = onceFor((_reader: ChannelReader) => ({
  threadReads: [] as number[],
  quietUntil: 0,
}));

/** The reads of one tool call or one message. It waits for the platform's limits while its time lasts. */
export class Reads {
  readonly signal: AbortSignal;
  readonly #reader: ChannelReader;
  readonly #deadline: number;

  constructor(reader: ChannelReader, signal: AbortSignal, timeMs: number) {
    this.#reader = reader;
    this.#deadline = Date.now() + timeMs;
    this.signal = AbortSignal.any([signal, AbortSignal.timeout(timeMs)]);
  }

  /** Rejects with a `busy` ChatError once it is out of time. */
  async ask<T>(read: (reader: ChannelReader) => Promise<T>): Promise<T> {
    const usage = usageOf(this.#reader);
    for (let tries = 1; ; tries++) {
      await this.#waitUntil(usage.quietUntil);
      try {
        return await this.#inTime(read(this.#reader));
      } catch (error) {
        if (!isTransient(error) || this.signal.aborted) throw error;
        const waitMs = error.retryAfterMs ?? scaled(RETRY_MS);
        usage.quietUntil = Math.max(usage.quietUntil, Date.now() + waitMs);
        if (tries === MOST_TRIES) throw error;
      }
    }
  }

  message(link: MessageLink): Promise<PastMessage | undefined> {
    return unlessGone(this.ask((reader) => reader.message(link)));
  }

  /** The message that a thread hangs on. */
  root({ channel, thread }: ThreadAddress): Promise<PastMessage | undefined> {
    return this.message({ url: "", place: channel, thread, message: thread });
  }

  async thread(address: ThreadAddress): Promise<Thread> {
    const { threadReads } = usageOf(this.#reader);
    while ((threadReads[0] ?? Date.now()) < Date.now() - MINUTE_MS) threadReads.shift();
    const blocking = threadReads.at(-this.#reader.threadsPerMinute);
    const turn = Math.max(Date.now(), (blocking ?? 0) + MINUTE_MS);
    if (turn < this.#deadline) threadReads.push(turn);
    await this.#waitUntil(turn);
    const thread = await unlessGone(this.ask((reader) => reader.thread(address)));
    return thread ?? { messages: [], isWhole: true };
  }

  async #waitUntil(time: number): Promise<void> {
    if (Math.max(time, Date.now()) >= this.#deadline) {
      throw new ChatError("busy", "The platform limits how much can be read in a minute.");
    }
    const { signal } = this;
    if (time > Date.now()) await this.#inTime(sleep(time - Date.now(), undefined, { signal }));
  }

  #inTime<T>(work: Promise<T>): Promise<T> {
    return untilAborted(work, this.signal).catch((error: unknown) => {
      throw this.signal.aborted ? new ChatError("busy", "The reading took too long.") : error;
    });
  }
}

export function unlessGone<T>(reading: Promise<T>): Promise<T | undefined> {
  return reading.catch((error: unknown) => {
    if (error instanceof ChatError && error.fault === "gone") return undefined;
    throw error;
  });
}
