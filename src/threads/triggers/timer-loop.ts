import { setTimeout as sleep } from "node:timers/promises";
import type { DueTimer } from "../../ports/timers.ts";
import { describeError } from "../../team/util/errors.ts";
import { scaled, untilAborted } from "../../team/util/timing.ts";
import type { Host } from "../host.ts";

const LOOK_MS = 500;
/** The timer of a process that has died waits this long for another. */
const HOLD_MS = 4000;
const RETRY_MS = 30_000;

/**
 * Gives the time to wake again, or undefined to end. After a crash, a freeze or a failure it is called
 * again for the same `at`, so what it does must be safe to repeat. `isHeld` is false from the moment
 * that another process could have taken the timer over.
 */
export type TimerHandler = (
  host: Host,
  timer: DueTimer,
  signal: AbortSignal,
  isHeld: () => boolean,
) => Promise<number | undefined>;

/** Calls the handlers of the hosts' timers as they fall due, until the abort. */
export async function runTimers(
  hosts: Host[],
  handlers: Record<string, TimerHandler>,
  signal: AbortSignal,
): Promise<void> {
  const [first] = hosts;
  if (!first) return;
  const { store, logger } = first;
  const platforms = hosts.map(({ chat }) => chat.platform);
  const working = new Map<string, Promise<void>>();
  const look = async (): Promise<void> => {
    const [now, claimedAt] = [Date.now(), performance.now()];
    for (const timer of await store.timers.claim(platforms, now, now + HOLD_MS)) {
      const id = JSON.stringify([timer.platform, timer.kind, timer.key]);
      const host = hosts[platforms.indexOf(timer.platform)];
      const handler = handlers[timer.kind];
      if (!host || !handler || working.has(id) || signal.aborted) continue;
      working.set(
        id,
        fire(host, timer, claimedAt, handler, signal).finally(() => working.delete(id)),
      );
    }
  };
  while (!signal.aborted) {
    await untilAborted(look(), signal).catch((error: unknown) => {
      logger.debug({ reason: describeError(error) }, "The timers could not be read.");
    });
    await sleep(scaled(LOOK_MS), undefined, { signal, ref: false }).catch(() => undefined);
  }
  await Promise.all(working.values());
}

/** Never rejects: a timer that is not settled falls due again. */
async function fire(
  host: Host,
  timer: DueTimer,
  claimedAt: number,
  handler: TimerHandler,
  signal: AbortSignal,
): Promise<void> {
  const { timers } = host.store;
  let heldAt = claimedAt;
  const isHeld = (): boolean => performance.now() - heldAt < HOLD_MS;
  const hold = (ms: number): void => {
    const at = performance.now();
    timers.hold(timer, Date.now() + ms).then(
      () => {
        if (isHeld()) heldAt = at;
      },
      () => {},
    );
  };
  const holding = setInterval(hold, HOLD_MS / 4, HOLD_MS).unref();
  const handling = handler(host, timer, signal, isHeld).finally(() => clearInterval(holding));
  try {
    // A database or a service that is down must not hold up the shutdown.
    await untilAborted(
      handling.then((next) => timers.settle(timer, next)),
      signal,
    );
  } catch (error) {
    clearInterval(holding);
    if (signal.aborted) return;
    const { kind, key } = timer;
    host.logger.warn({ err: error, kind, key }, "A timer's work failed and will be tried again.");
    hold(scaled(RETRY_MS));
  }
}
