import { setTimeout as sleep } from "node:timers/promises";
import type { Receive } from "../../ports/chat.ts";
import type { Logger } from "../../ports/logger.ts";

/** Slack's clock and ours differ, and an event is sent a little after its message. */
const MARGIN_MS = 5000;
/** Slack drops events for a minute at a time. */
const QUIET_MS = 65_000;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 30_000;

/** Reports to the service that events may be lost. Slack does not repeat that, so it is retried. */
export class Gaps {
  readonly #receive: Receive;
  readonly #logger: Logger;
  readonly #closing = new AbortController();
  #unreportedSince: number | undefined;
  #isSending = false;
  #ongoing: { since: number; timer: NodeJS.Timeout } | undefined;

  constructor(receive: Receive, logger: Logger) {
    this.#receive = receive;
    this.#logger = logger;
  }

  report(since: number): void {
    this.#unreportedSince = Math.min(since, this.#unreportedSince ?? since);
    if (!this.#isSending) void this.#send();
  }

  /** For a loss that may still be going on: reported once a minute has passed without another. */
  reportWhenQuiet(at: number): void {
    if (this.#closing.signal.aborted) return;
    clearTimeout(this.#ongoing?.timer);
    const since = Math.min(at, this.#ongoing?.since ?? at);
    const timer = setTimeout(() => {
      this.#ongoing = undefined;
      this.report(since);
    }, QUIET_MS);
    this.#ongoing = { since, timer: timer.unref() };
  }

  close(): void {
    this.#closing.abort();
    clearTimeout(this.#ongoing?.timer);
  }

  /** Not p-retry, which gives up on a TypeError: an unreported gap would lose messages. */
  async #send(): Promise<void> {
    const { signal } = this.#closing;
    this.#isSending = true;
    let waitMs = FIRST_WAIT_MS;
    while (this.#unreportedSince !== undefined && !signal.aborted) {
      const since = this.#unreportedSince;
      this.#unreportedSince = undefined;
      try {
        await this.#receive({ kind: "gap", since: since - MARGIN_MS });
      } catch (error) {
        this.report(since);
        this.#logger.warn({ platform: "slack" }, `Catching up could not begin yet. ${error}`);
        await sleep(waitMs, undefined, { signal }).catch(() => {});
        waitMs = Math.min(2 * waitMs, LONGEST_WAIT_MS);
      }
    }
    this.#isSending = false;
  }
}
