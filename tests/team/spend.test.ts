import { expect, test } from "vitest";
import { spendIfLost } from "../../src/team/log/state.ts";
import { ModelError } from "../../src/team/model.ts";
import { formatSpend, spendOnFailure, spendOnReply, worstCase } from "../../src/team/spend.ts";

const model = {
  name: "m",
  cost: ({ inputTokens, outputTokens, cacheWriteTokens = 0 }) =>
    inputTokens + cacheWriteTokens / 4 + outputTokens * 5,
};
const most = { inputTokens: 100, outputTokens: 10 };

test.each([
  [0, "$0.00"],
  [0.1 + 0.2, "$0.30"],
  [1.5001, "$1.51"],
  [0.0991, "$0.10"],
  [0.01201, "$0.013"],
  [0.00007, "$0.00007"],
])("%d is shown as %s, never as less", (usd, shown) => {
  expect(formatSpend({ usd })).toBe(shown);
});

test("the worst case writes all of its input to the cache", () => {
  expect(worstCase(model, most)).toEqual({ usd: 175 });
});

test.each([
  ["Hi", 40, 2, { usd: 50 }],
  ["", 40, 0, { usd: 40 }],
  ["Hi", 40, 0, { usd: 90, estimated: true }],
  ["Hi", 0, 2, { usd: 135, estimated: true }],
  ["", 0, 0, { usd: 175, estimated: true }],
])("a reply of %j that reports %d and %d tokens", (text, inputTokens, outputTokens, spend) => {
  expect(spendOnReply(model, most, { text, usage: { inputTokens, outputTokens } })).toEqual(spend);
});

test("a failure costs its worst case, unless it is a refusal", () => {
  const costOf = (error: Error) => spendOnFailure(model, most, error).usd;
  expect(costOf(new ModelError("transient", ""))).toBe(0);
  expect(costOf(new ModelError("transient", "", { billed: true }))).toBe(175);
  const usage = { inputTokens: 40, outputTokens: 2 };
  expect(costOf(new ModelError("refused", "", { billed: true, usage }))).toBe(50);
  expect(costOf(new Error("Unknown."))).toBe(175);
});

test("a call that release 0.1.0 left open covers dense input and its whole output", () => {
  // It took 3,000 bytes for 1,000 tokens, and had an output limit of 2,000.
  const reserved = { usd: model.cost({ inputTokens: 1000, outputTokens: 2000 }) };
  const estimate = { usd: model.cost({ inputTokens: 1000, outputTokens: 500 }), estimated: true };
  const call = { type: "call.started", role: "", model: "m", seen: 0, reserved, estimate } as const;
  expect(spendIfLost(call).usd).toBeGreaterThanOrEqual(
    worstCase(model, { inputTokens: 3000, outputTokens: 2000 }).usd,
  );
});

test("a free model's spend is exact, whether or not its usage arrived", () => {
  expect(formatSpend({ usd: 0, estimated: true })).toBe("$0.00");
  expect(formatSpend({ usd: 1, estimated: true })).toBe("$1.00 (estimated)");
});
