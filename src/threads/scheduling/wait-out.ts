import type { Environment } from "../../team/log/environment.ts";
import type { Outage } from "../../team/log/events.ts";
import type { Run } from "../../team/log/state.ts";
import { ModelError } from "../../team/model.ts";
import { isOutage, type Unavailable, type WaitOut } from "../../team/outage.ts";
import { Halt } from "../../team/runtime/runtime.ts";
import { plural } from "../../team/text/text.ts";
import { scaled } from "../../team/util/timing.ts";
import type { Host } from "../host.ts";
import type { Backoffs } from "./backoff.ts";
import { Backoff, pauseAfter } from "./backoff.ts";
import type { Slot } from "./slot.ts";
import { type Wait, WaitingRun } from "./waiting-run.ts";

interface WaitLimit {
  ms: number;
  words: string;
  /** How long after that a wait may end that the service has asked for. */
  overtimeMs: number;
}

const IN_A_CHANNEL: WaitLimit = { ms: 3_600_000, words: "an hour", overtimeMs: 86_400_000 };
/** A person at the terminal, or a program, is held up meanwhile. */
const LOCAL: WaitLimit = { ms: 120_000, words: "two minutes", overtimeMs: 0 };
/** A hiccup this short is not worth a run's slot, nor an edit of its card. */
const HICCUP_MS = 3000;
/** After failures that cost money the pauses are 2, 8, 32 seconds and so on: eight tries in an hour. */
const FIRST_BILLED_PAUSE_MS = 2000;
const BILLED_GROWTH = 4;
const MOST_BILLED_FAILURES = 8;
/** A reply or a clone can take minutes. One that outlasts the last refusal by this has been accepted. */
const ACCEPTED_AFTER_MS = 3000;

/** Gives the `waitOut` with which a run's calls wait for a service that is down. */
export function waitOutFor(
  host: Host,
  env: Environment,
  run: Run,
  slot: Slot,
  backoffs: Backoffs,
): WaitOut {
  const waiting = new WaitingRun(env, run, slot);
  const limit = host.chat.local ? LOCAL : IN_A_CHANNEL;
  // What an earlier runner was waiting for.
  let inherited = run.outage;
  return async (service, attempt, signal) => {
    const backoff = backoffs.get(service) ?? new Backoff();
    backoffs.set(service, backoff);
    const retry = new Retry(service, backoff, waiting, limit);
    if (inherited?.service === service) {
      retry.carryOn(inherited);
      inherited = undefined;
    }
    return retry.run(attempt, signal).finally(() => waiting.forget(retry));
  };
}

/** The tries of one call. */
class Retry implements Wait {
  readonly service: string;
  /** Empty until the call has cause to wait. */
  reason: string;
  since = Date.now();
  until: number | undefined;
  readonly #backoff: Backoff;
  readonly #waiting: WaitingRun;
  readonly #limit: WaitLimit;
  #mustWait: boolean;
  /** Its own pause, so that a request which alone keeps failing is not repeated at every other's success. */
  #earliest = 0;
  #earliestIfDown = 0;
  #billedFailures = 0;
  #lastTryMs = 0;
  /** How long the last try took to fail, unless the service was at work meanwhile. */
  #hungMs = 0;

  constructor(service: string, backoff: Backoff, waiting: WaitingRun, limit: WaitLimit) {
    this.service = service;
    this.#backoff = backoff;
    this.#waiting = waiting;
    this.#limit = limit;
    this.reason = backoff.heldBecause ?? "";
    this.#mustWait = backoff.heldBecause !== undefined;
  }

  isStuck(): boolean {
    return this.#backoff.downSince !== undefined || this.#earliest > Date.now();
  }

  carryOn({ reason, since, until }: Outage): void {
    Object.assign(this, { reason, since, until });
    this.#mustWait = true;
    this.#earliest = until ?? 0;
    this.#backoff.failed(reason, this.#earliest - Date.now());
  }

  async run<T>(attempt: () => Promise<T>, signal: AbortSignal): Promise<T> {
    for (;;) {
      if (this.#mustWait) await this.#wait(signal);
      await this.#waiting.resume(signal);
      const startedAt = Date.now();
      const watch = this.#mustWait ? this.#watchForAcceptance(startedAt) : undefined;
      try {
        const result = await attempt().finally(() => clearTimeout(watch));
        this.#backoff.answered(startedAt);
        this.#waiting.forget(this);
        await this.#waiting.resume(signal);
        return result;
      } catch (error) {
        if (!isOutage(error)) throw error;
        this.#note(error, startedAt);
        const cause = this.#causeToGiveUp();
        if (cause) throw lasting(error, cause);
      }
    }
  }

  get #deadline(): number {
    return this.since + scaled(this.#limit.ms);
  }

  async #wait(signal: AbortSignal): Promise<void> {
    const turn = this.#backoff.turn(
      { earliest: this.#earliest, earliestIfDown: this.#earliestIfDown, latest: this.#deadline },
      signal,
    );
    const began = Math.min(this.since - this.#hungMs, this.#backoff.downSince ?? this.since);
    const hiccupEnd = began + scaled(HICCUP_MS);
    const mayBeHiccup = Math.max(Date.now(), this.#earliest) < hiccupEnd;
    if (!mayBeHiccup || !(await settlesBy(hiccupEnd, turn))) {
      signal.throwIfAborted();
      await this.#waiting.suspend(this);
      await turn;
    }
    signal.throwIfAborted();
  }

  #watchForAcceptance(startedAt: number): NodeJS.Timeout {
    const accept = (): void => {
      this.#backoff.answered(startedAt);
      // A store that fails is reported by the call's own next write.
      this.#waiting.tryResume().catch(() => {});
    };
    return setTimeout(accept, ACCEPTED_AFTER_MS + 2 * this.#lastTryMs);
  }

  #note(error: Unavailable | ModelError, startedAt: number): void {
    const now = Date.now();
    const { message, retryAfterMs = 0 } = error;
    this.#backoff.failed(message, retryAfterMs);
    if (!this.#mustWait) this.since = now;
    this.#mustWait = true;
    this.reason = message;
    this.until = retryAfterMs > HICCUP_MS ? Math.ceil(now + retryAfterMs) : undefined;
    const own = startedAt + pauseAfter(now - this.since);
    this.#earliest = Math.max(Math.min(own, this.#deadline), now + retryAfterMs);
    this.#lastTryMs = now - startedAt;
    this.#hungMs = this.#lastTryMs;
    if (error instanceof ModelError && error.billed) {
      this.#hungMs = 0;
      this.#earliestIfDown =
        now + scaled(FIRST_BILLED_PAUSE_MS) * BILLED_GROWTH ** this.#billedFailures++;
    }
  }

  /** Why there is to be no further try. */
  #causeToGiveUp(): string | undefined {
    const { service, until = 0 } = this;
    const { words, overtimeMs } = this.#limit;
    if (Date.now() >= this.#deadline)
      return `I waited ${words} for ${service}, and it is still unavailable.`;
    if (this.#billedFailures === MOST_BILLED_FAILURES) {
      return `This call to ${service} has failed ${MOST_BILLED_FAILURES} times, and each try costs money.`;
    }
    if (until <= this.#deadline + overtimeMs) return undefined;
    const minutes = plural(Math.max(1, Math.round((until - Date.now()) / 60_000)), "minute");
    return `I cannot wait the ${minutes} that ${service} asks for.`;
  }
}

/** Both kinds pause the run and keep the turn's steps, and neither is waited out again. */
function lasting(error: Error, cause: string): Error {
  const message = `${cause} ${error.message}`;
  return error instanceof ModelError ? new ModelError("refused", message) : new Halt(message);
}

function settlesBy(time: number, work: Promise<void>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, time - Date.now(), false);
    void work.then(() => {
      clearTimeout(timer);
      resolve(true);
    });
  });
}
