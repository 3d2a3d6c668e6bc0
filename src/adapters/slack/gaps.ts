import { setTimeout as sleep } from "node:timers/promises";
import type { Receive } from "../../ports/chat.ts";
import type { Logger } from "../../ports/logger.ts";

/** Slack's clock and ours differ, and an event sets out a little after its message. */
const MARGIN_MS = 5000;
/** Slack drops events for a minute at a time. */
const CALM_MS = 65_000;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 30_000;

/** Tells the service that events may be lost. Nobody would send that again, so it insists. */
export class Gaps {
  private readonly receive: Receive;
  private readonly logger: Logger;
  private readonly closing = new AbortController();
  private untold: number | undefined;
  private telling = false;
  private ongoing: { since: number; timer: NodeJS.Timeout } | undefined;

  constructor(receive: Receive, logger: Logger) {
    this.receive = receive;
    this.logger = logger;
  }

  report(since: number): void {
    this.untold = Math.min(since, this.untold ?? since);
    if (!this.telling) void this.tell();
  }

  /** For a loss that may still be going on: reported once a minute has passed without another. */
  reportWhenCalm(at: number): void {
    if (this.closing.signal.aborted) return;
    clearTimeout(this.ongoing?.timer);
    const since = Math.min(at, this.ongoing?.since ?? at);
    const timer = setTimeout(() => {
      this.ongoing = undefined;
      this.report(since);
    }, CALM_MS);
    this.ongoing = { since, timer: timer.unref() };
  }

  close(): void {
    this.closing.abort();
    clearTimeout(this.ongoing?.timer);
  }

  private async tell(): Promise<void> {
    const { signal } = this.closing;
    this.telling = true;
    let waitMs = FIRST_WAIT_MS;
    while (this.untold !== undefined && !signal.aborted) {
      const since = this.untold;
      this.untold = undefined;
      try {
        await this.receive({ kind: "gap", since: since - MARGIN_MS });
      } catch (error) {
        this.report(since);
        this.logger.warn({ platform: "slack" }, `Catching up could not begin yet. ${error}`);
        await sleep(waitMs, undefined, { signal }).catch(() => {});
        waitMs = Math.min(2 * waitMs, LONGEST_WAIT_MS);
      }
    }
    this.telling = false;
  }
}
