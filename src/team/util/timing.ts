/**
 * A pause, an interval or a back-off, multiplied by TROUPE_TIME_SCALE so that tests need not sit it
 * out. A time-out on someone else's work is never scaled: that work does not get faster.
 */
export function scaled(ms: number): number {
  return Math.ceil(ms * (Number(process.env.TROUPE_TIME_SCALE) || 1));
}

/** Gives up on `work` at the abort, whether or not it honours the signal. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

const waiting: (() => void)[] = [];
let isRoundTaken = false;

/**
 * Lets one caller go on in each round of the event loop. Work that can wait calls it between its steps,
 * so that a mention or a `finish` waits for one such step, and not for a step of every run.
 */
export async function giveWay(): Promise<void> {
  if (isRoundTaken) await new Promise<void>((resolve) => waiting.push(resolve));
  else setImmediate(nextRound);
  isRoundTaken = true;
}

function nextRound(): void {
  const release = waiting.shift();
  isRoundTaken = release !== undefined;
  if (release) setImmediate(nextRound);
  release?.();
}
