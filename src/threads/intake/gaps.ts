import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "../../ports/chat.ts";
import type { Thread } from "../../ports/store.ts";
import { describeError } from "../../team/util/errors.ts";
import { scaled } from "../../team/util/timing.ts";
import type { Host } from "../host.ts";
import { SerialJob } from "../serial-job.ts";
import { CATCH_UP_AGE_MS } from "./archive-reads.ts";
import { scanChannels } from "./channel-scan.ts";
import { inParallel } from "./in-parallel.ts";

const TICK_MS = 1000;
const SAVE_EVERY_MS = 20_000;
/** A dead socket is noticed late. */
const MARGIN_MS = 120_000;
/** Threads that are told at the same time share a write to the disk. */
const TOLD_AT_ONCE = 8;

/** Records up to when a platform's events have arrived, and catches up on the times when they did not. */
export class Gaps {
  readonly #host: Host;
  readonly #pass: (message: IncomingMessage) => Promise<unknown>;
  readonly #signal: AbortSignal;
  readonly #key: string;
  readonly #telling = new SerialJob(() => this.#tellThreads());
  readonly #scan = new SerialJob(() => this.#scanChannels());
  /** The start of a gap that the threads have yet to be told of. */
  #untold: number | undefined;
  /** The start of a gap whose channels have yet to be read. */
  #unread: number | undefined;
  #lastEnd = 0;
  #savedAt = 0;
  #warnedAt = 0;
  readonly #ticks = new SerialJob(() => this.#tick());

  constructor(
    host: Host,
    pass: (message: IncomingMessage) => Promise<unknown>,
    signal: AbortSignal,
  ) {
    this.#host = host;
    this.#pass = pass;
    this.#signal = signal;
    this.#key = `heard:${host.chat.platform}`;
  }

  /** The time that Troupe was down is the first gap. */
  async start(): Promise<void> {
    const { values } = this.#host.store;
    const heard = await values.get<number>(this.#key);
    if (heard === undefined) await values.set(this.#key, Date.now());
    await this.open(heard ?? Date.now());
    const timer = setInterval(
      () => this.#ticks.run().catch((error) => this.#warn(error)),
      scaled(TICK_MS),
    );
    this.#signal.addEventListener("abort", () => clearInterval(timer));
    timer.unref();
  }

  /** For a gap that cannot be dealt with now. */
  note(since: number): void {
    this.#untold = Math.min(since, this.#untold ?? since);
    this.#readAgain(since);
  }

  /** Resolves once every open thread has been told, so that none acts before it has caught up. */
  async open(since: number): Promise<void> {
    this.note(since);
    const told = this.#telling.run();
    this.#startScan();
    await told;
  }

  /** A message from before a gap that is delivered after it may have been edited or deleted meanwhile. */
  async checkIfStale({ id, at }: IncomingMessage): Promise<void> {
    if (at === undefined || at >= this.#lastEnd) return;
    const thread = await this.#host.store.threadOfMessage(this.#host.chat.platform, id);
    if (thread) await this.#tell(thread, at);
  }

  #readAgain(from: number): void {
    this.#unread = Math.min(from, this.#unread ?? from);
  }

  async #tell({ id, platform, address }: Thread, since: number): Promise<void> {
    const key = `catchUp:${id}:${randomUUID().slice(0, 8)}`;
    await this.#host.store.enqueue(platform, address, key, { kind: "catchUp", since });
    this.#host.wake(id);
  }

  async #tick(): Promise<void> {
    const { chat, store } = this.#host;
    if (this.#signal.aborted || chat.isConnected?.() === false) return;
    // The channels come second here, so that a store that keeps failing costs the platform no reads.
    if (this.#untold !== undefined) return this.#telling.run().then(() => this.#startScan());
    const isAtWork = !this.#telling.isIdle || !this.#scan.isIdle;
    if (isAtWork || Date.now() - this.#savedAt < SAVE_EVERY_MS) return;
    this.#savedAt = Date.now();
    if (this.#unread === undefined) await store.values.set(this.#key, Date.now());
    else this.#startScan();
  }

  async #tellThreads(): Promise<void> {
    const { store, chat } = this.#host;
    const from = this.#untold;
    if (from === undefined) return;
    this.#untold = undefined;
    this.#lastEnd = Date.now();
    try {
      const open = await store.threads(chat.platform, { only: "open" });
      const known = new Map(open.map((thread) => [thread.id, thread]));
      // Busy threads first, since they may be about to act. Some have inbox items and no run as yet.
      const ids = new Set([...(await store.busyThreads([chat.platform])), ...known.keys()]);
      await inParallel([...ids], TOLD_AT_ONCE, async (id) => {
        const thread = known.get(id) ?? (await store.thread(id));
        if (thread) await this.#tell(thread, from - MARGIN_MS);
      });
    } catch (error) {
      this.note(from);
      throw error;
    }
  }

  #startScan(): void {
    this.#scan.run().catch((error: unknown) => this.#warn(error));
  }

  async #scanChannels(): Promise<void> {
    const from = this.#unread;
    if (from === undefined) return;
    this.#unread = undefined;
    let isDone = false;
    try {
      isDone = await scanChannels({
        host: this.#host,
        signal: this.#signal,
        since: Math.max(from - MARGIN_MS, Date.now() - CATCH_UP_AGE_MS),
        take: (messages) => this.#take(messages),
      });
    } finally {
      if (!isDone) this.#readAgain(from);
    }
  }

  async #take(messages: IncomingMessage[]): Promise<void> {
    const { store, chat } = this.#host;
    // Otherwise a reply would set its thread going ahead of the edits that were missed.
    await this.#telling.run();
    for (const message of messages) {
      if (await store.threadOfMessage(chat.platform, message.id)) continue;
      await this.#pass({ ...message, isMissed: true });
    }
  }

  #warn(error: unknown): void {
    if (this.#signal.aborted || Date.now() - this.#warnedAt < SAVE_EVERY_MS) return;
    this.#warnedAt = Date.now();
    const { chat, logger } = this.#host;
    const details = { platform: chat.platform };
    logger.warn(details, `Catching up failed and will be tried again: ${describeError(error)}`);
  }
}
