import { expect, test } from "vitest";
import { addressOf } from "../../src/models/served/endpoint.ts";
import { createModel } from "../../src/models/served/index.ts";
import { firstQuirks } from "../../src/models/served/quirks.ts";

const LOCAL = "http://127.0.0.1:8000/v1";
const usage = { inputTokens: 100_000, outputTokens: 10_000, cachedTokens: 50_000 };

test.each([
  ["gpt-5-mini", LOCAL, 400_000, 25_000, true, 0.03375],
  ["openai/gpt-5-mini", "https://openrouter.ai/api/v1", 400_000, 25_000, true, 0.03375],
  ["gpt-4", undefined, 8192, 2048, false, 3.6],
  ["gpt-oss-20b", "http://localhost:11434/v1", 4096, 1024, false, undefined],
  ["my-model", LOCAL, 32_768, 8192, false, undefined],
])("knows %s at %s", (name, baseUrl, contextWindow, maxOutputTokens, vision, cost) => {
  const model = createModel("default", { model: name, baseUrl });
  const limits = [model.contextWindow, model.maxOutputTokens, model.vision];
  expect(limits).toEqual([contextWindow, maxOutputTokens, vision]);
  expect(model.cost(usage)).toEqual(cost && expect.closeTo(cost, 6));
});

test("settings win over the catalogue", () => {
  const price = { input: 10, output: 100, cachedInput: 2 };
  const model = createModel("default", { model: "gpt-5-mini", contextWindow: 1000, price });
  expect([model.contextWindow, model.cost(usage)]).toEqual([1000, 1.6]);
});

test.each([
  ["gpt-5.6", undefined, "responses", "max_completion_tokens"],
  ["gpt-5.6", LOCAL, "chat", "max_completion_tokens"],
  ["mine", "https://acme.openai.azure.com", "chat", "max_completion_tokens"],
  ["gpt-5", "http://localhost:11434", "chat", "max_tokens"],
])("starts %s at %s on %s with %s", (model, baseUrl, api, limitField) => {
  expect(firstQuirks({ model, baseUrl })).toMatchObject({ api, limitField });
});

test("builds Azure's addresses", () => {
  const host = "https://acme.openai.azure.com";
  const base = `${host}/openai/deployments/d?api-version=1`;
  expect(addressOf(base, "chat")).toBe(
    `${host}/openai/deployments/d/chat/completions?api-version=1`,
  );
  expect(addressOf(base, "responses")).toBe(`${host}/openai/v1/responses`);
});

test.each([
  ["the catalogue", undefined, 0.18],
  ["the settings", { input: 1, output: 0, cachedInput: 0, cacheWrite: 2 }, 0.07],
  ["a quarter above the input price", { input: 1, output: 0, cachedInput: 0 }, 0.055],
])("prices cache writes by %s", (_source, price, cost) => {
  const model = createModel("default", { model: "claude-sonnet-5", price });
  const cached = { ...usage, outputTokens: 6000, cacheWriteTokens: 20_000 };
  expect(model.cost(cached)).toBeCloseTo(cost, 6);
});
