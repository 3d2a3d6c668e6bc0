import { setTimeout as sleep } from "node:timers/promises";
import { type APIGatewayBotInfo, type APIGatewaySessionStartLimit, Routes } from "discord.js";
import { plural } from "../../team/text/text.ts";
import { explainLogin } from "./errors.ts";
import type { Session } from "./session.ts";

/** Waiting begins when this share of the day's log-ins is left. */
const LOW_SHARE = 0.4;
/** Never spent, because other processes may be reading the same figure at the same moment. */
const SPARE = 10;
const BETWEEN_IDENTIFIES_MS = 5000;
const ASK_AGAIN_MS = 1000;

/** Grows from nothing to an even share of the time that is left, and ends as all of it. */
export function waitBeforeIdentify(limit: APIGatewaySessionStartLimit): number {
  const { total, remaining, reset_after: resetAfter } = limit;
  const low = total * LOW_SHARE;
  if (remaining <= SPARE) return Math.max(resetAfter, ASK_AGAIN_MS);
  if (remaining >= low) return 0;
  const evenShare = resetAfter / (remaining - SPARE);
  return Math.ceil((evenShare * (low - remaining)) / (low - SPARE));
}

/** A bot that identifies over 1,000 times in a day has its token reset. Discord keeps the count. */
export class IdentifyLimit {
  readonly #session: Session;
  #latest: APIGatewayBotInfo | undefined;
  #granted = false;
  /** The end of a wait that has begun, so that a socket which closes meanwhile does not start it anew. */
  #waitEndsAt: number | undefined;
  #nextIdentifyAt = 0;

  constructor(session: Session) {
    this.#session = session;
  }

  /** Discord's latest answer. */
  async info(): Promise<APIGatewayBotInfo> {
    return this.#latest ?? this.#ask();
  }

  /** Asks Discord, and gives the time to wait before one more log-in. */
  async check(): Promise<number> {
    this.#latest = await this.#ask();
    const limit = this.#latest.session_start_limit;
    const hasWaited = this.#waitEndsAt !== undefined && limit.remaining > SPARE;
    const waitMs = hasWaited ? 0 : waitBeforeIdentify(limit);
    this.#granted = waitMs === 0;
    this.#waitEndsAt = this.#granted ? undefined : Date.now() + waitMs;
    if (!this.#granted) this.#announce(limit, waitMs);
    return waitMs;
  }

  /** Resolves when one more log-in can be afforded, and rejects only when the signal aborts. */
  async wait(signal: AbortSignal): Promise<void> {
    while (!this.#granted) {
      await sleepUntil(this.#waitEndsAt ?? 0, signal);
      await this.check().catch((error: unknown) => {
        const { retryAfterMs = 0 } = explainLogin(error);
        return sleepUntil(Date.now() + Math.max(retryAfterMs, BETWEEN_IDENTIFIES_MS), signal);
      });
    }
    signal.throwIfAborted();
  }

  /** For the library, which after any other rejection would identify all the same. */
  async waitForIdentify(_shardId: number, signal: AbortSignal): Promise<void> {
    await this.wait(signal);
    this.#granted = false;
    const turn = Math.max(Date.now(), this.#nextIdentifyAt);
    this.#nextIdentifyAt = turn + BETWEEN_IDENTIFIES_MS;
    await sleepUntil(turn, signal);
  }

  #ask(): Promise<APIGatewayBotInfo> {
    return this.#session.rest.get(Routes.gatewayBot()) as Promise<APIGatewayBotInfo>;
  }

  #announce({ total, remaining }: APIGatewaySessionStartLimit, waitMs: number): void {
    const seconds = Math.ceil(waitMs / 1000);
    const time =
      seconds < 120 ? plural(seconds, "second") : plural(Math.ceil(seconds / 60), "minute");
    this.#session.logger.warn(
      { remaining, total, waitMs },
      `Discord allows ${remaining} more log-ins of today's ${total}, and resets the token after ` +
        `the last. Waiting ${time} before connecting. Find out why Troupe keeps restarting.`,
    );
  }
}

function sleepUntil(time: number, signal: AbortSignal): Promise<void> {
  return sleep(Math.max(0, time - Date.now()), undefined, { signal });
}
