import { expect, onTestFinished, test, vi } from "vitest";
import { Backoff } from "../../../src/threads/scheduling/backoff.ts";

/** Thirty callers that all failed at 0, and the times of their tries until the service is back. */
async function triesOf(outageMs: number, retryAfterMs?: number) {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  const backoff = new Backoff();
  const { signal } = new AbortController();
  const tries: number[] = [];
  const callers = Array.from({ length: 30 }, async () => {
    do {
      backoff.failed("Down", retryAfterMs);
      await backoff.turn({ earliest: 0, latest: Infinity }, AbortSignal.any([signal]));
      tries.push(Date.now());
    } while (Date.now() < outageMs);
    backoff.answered(Date.now());
  });
  await vi.runAllTimersAsync();
  await Promise.all(callers);
  const gaps = tries.map((at, index) => at - (tries[index - 1] ?? 0));
  return { gaps, failed: tries.filter((at) => at < outageMs), passed: tries.slice(-30) };
}

test("thirty callers make about a dozen tries in 25 seconds, and all follow the first answer", async () => {
  const { failed, passed } = await triesOf(25_000);
  expect(failed.length).toBeGreaterThan(7);
  expect(failed.length).toBeLessThan(16);
  expect(passed[0]).toBeLessThan(32_000);
  expect(passed[29] - passed[0]).toBeLessThanOrEqual(1001);
  expect(new Set(passed).size).toBeGreaterThan(15);
});

test("tries are under 15 seconds apart in the first minute, and a minute at most after it", async () => {
  const { gaps, failed } = await triesOf(3_600_000);
  const early = failed.filter((at) => at < 60_000).length + 1;
  expect(Math.max(...gaps.slice(0, early))).toBeLessThan(15_000);
  expect(Math.max(...gaps)).toBeLessThanOrEqual(60_001);
  expect(failed.length).toBeLessThan(110);
  expect(new Set(gaps.slice(50, 70)).size).toBeGreaterThan(10);
});

test("a wait that one caller was asked for holds them all", async () => {
  const { gaps, failed } = await triesOf(100_000, 40_000);
  expect(failed).toHaveLength(2);
  expect(Math.min(...gaps.slice(0, 3))).toBeGreaterThanOrEqual(40_000);
});
