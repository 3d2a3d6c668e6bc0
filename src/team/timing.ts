/**
 * A pause, an interval or a back-off, multiplied by TROUPE_TIME_SCALE so that tests need not sit it
 * out. A time-out on someone else's work is never scaled: that work does not get faster.
 */
export function scaled(ms: number): number {
  return Math.ceil(ms * (Number(process.env.TROUPE_TIME_SCALE) || 1));
}
