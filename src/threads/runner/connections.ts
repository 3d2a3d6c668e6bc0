import { setTimeout as sleep } from "node:timers/promises";
import { ChatError, type ChatPort } from "../../ports/chat.ts";
import type { Logger } from "../../ports/logger.ts";
import { describeError } from "../../team/util/errors.ts";
import { scaled, untilAborted } from "../../team/util/timing.ts";

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 15_000;
/** How long the start waits for a platform that is slow, or that has named a time to come back. */
const START_WAIT_MS = 10_000;

interface Pending {
  /** Resolves when the platform has connected. That is never, for one that is set up wrongly. */
  connected: Promise<void>;
  /** Why it was given up. */
  fault?: unknown;
}

/** Makes each platform's first connection, apart from the others. Later ones are the adapter's. */
export class Connections {
  readonly #logger: Logger;
  readonly #signal: AbortSignal;
  readonly #pending = new Map<string, Pending>();

  /** `signal` aborts at the shutdown. */
  constructor(logger: Logger, signal: AbortSignal) {
    this.#logger = logger;
    this.#signal = signal;
  }

  /** The platforms that have yet to connect. */
  get absent(): string[] {
    return [...this.#pending.keys()];
  }

  /** Resolves once each has connected or is left to the background. Rejects if none ever can connect. */
  async open(chats: ChatPort[], connect: (chat: ChatPort) => Promise<void>): Promise<void> {
    let isStarting = true;
    const report = (platform: string, fault: unknown): void =>
      this.#logger.error(
        { platform },
        `${describeError(fault)} Troupe goes on without this platform. Restart it when that is mended.`,
      );
    const tries = chats.map((chat) => {
      const { platform } = chat;
      return new Promise<void>((leave) => {
        const pending: Pending = {
          connected: new Promise((resolve) => {
            this.#keepTrying(chat, connect, leave)
              .then(
                () => {
                  this.#pending.delete(platform);
                  resolve();
                },
                (fault: unknown) => {
                  pending.fault = fault;
                  if (!isStarting && !this.#signal.aborted) report(platform, fault);
                },
              )
              .finally(leave);
          }),
        };
        this.#pending.set(platform, pending);
      });
    });
    await Promise.race([Promise.all(tries), sleep(START_WAIT_MS, undefined, { ref: false })]);
    isStarting = false;
    const failed = [...this.#pending].filter(([, { fault }]) => fault !== undefined);
    const last = failed.length === chats.length ? failed.pop() : undefined;
    for (const [platform, { fault }] of failed) {
      if (last) this.#logger.error({ platform }, describeError(fault));
      else report(platform, fault);
    }
    if (last) throw last[1].fault;
  }

  async until(platform: string): Promise<void> {
    const pending = this.#pending.get(platform);
    if (pending) await untilAborted(pending.connected, this.#signal);
  }

  /** Not p-retry, which cannot wait for as long as the platform asks. */
  async #keepTrying(
    chat: ChatPort,
    connect: (chat: ChatPort) => Promise<void>,
    onOutage: () => void,
  ): Promise<void> {
    const { platform } = chat;
    for (let failures = 0; ; failures++) {
      try {
        await connect(chat);
        if (failures > 0) this.#logger.info({ platform }, "Connected.");
        return;
      } catch (error) {
        await chat.close();
        this.#signal.throwIfAborted();
        if (!(error instanceof ChatError && error.fault === "busy")) throw error;
        this.#logger.warn({ platform }, `${error.message} Troupe keeps trying.`);
        if (error.retryAfterMs === undefined) onOutage();
        const backoffMs = scaled(Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS));
        const waitMs = Math.max(error.retryAfterMs ?? 0, backoffMs);
        await sleep(waitMs, undefined, { signal: this.#signal });
      }
    }
  }
}
