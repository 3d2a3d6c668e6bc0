import { expect, test, vi } from "vitest";
import { Readiness } from "../../../src/app/monitoring/readiness.ts";

test.each([
  ["no answer within 3 seconds", () => new Promise<void>(() => {})],
  ["disk is full", () => Promise.reject(new Error("disk is full"))],
])("a failed write is logged as '%s', with no stack", async (reason, checkWritable) => {
  const warn = vi.fn();
  const readiness = new Readiness({ checkWritable } as never, { warn } as never);
  expect(await readiness.checks()).toMatchObject({ database: false });
  expect(warn.mock.calls).toEqual([[{ reason }, expect.stringContaining("/readyz")]]);
});
