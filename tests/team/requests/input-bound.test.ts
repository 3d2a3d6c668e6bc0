import fc from "fast-check";
import { expect, test } from "vitest";
import type { ModelRequest } from "../../../src/team/model.ts";
import { mostImageTokens } from "../../../src/team/requests/image-tokens.ts";
import { InputCounts } from "../../../src/team/requests/input-counts.ts";

const asking = (text: string, rest: Partial<ModelRequest> = {}): ModelRequest => ({
  caller: "Alice",
  system: "",
  messages: [{ role: "user", text }],
  maxOutputTokens: 1,
  ...rest,
});
const usage = (inputTokens: number) => ({ inputTokens, outputTokens: 1 });
const boundOf = (request: ModelRequest) => new InputCounts().bound("m", request).tokens;

test("however lines are kept, moved, repeated or added, the bound covers the count", () => {
  const lines = ["", "}", "a".repeat(400), "b".repeat(900), "7".repeat(300), "8".repeat(2000)];
  const text = fc.array(fc.constantFrom(...lines), { maxLength: 30 }).map((all) => all.join("\n"));
  const tokensOf = (words: string) => 5 + words.replace(/[a-z]{10}/g, "w").length;
  const calls = fc.array(fc.tuple(fc.constantFrom("Alice", "Bob"), text), { minLength: 2 });
  const property = fc.property(calls, (all) => {
    const counts = new InputCounts();
    for (const [caller, words] of all) {
      const bound = counts.bound("m", asking(words, { caller }));
      expect(bound.tokens).toBeGreaterThanOrEqual(tokensOf(words));
      bound.counted(usage(tokensOf(words)));
    }
  });
  fc.assert(property, { seed: 13, numRuns: 300 });
});

test("counted text stays counted when what is around it changes, on that model alone", () => {
  const report = "A line of the report, in plain words.\n".repeat(2000);
  const counts = new InputCounts();
  counts.bound("m", asking(report)).counted(usage(18_000));
  const next = asking(`Before.\n${report}After.`, { caller: "Bob", system: "You are Bob." });
  expect(counts.bound("m", next).tokens).toBeLessThan(18_300);
  expect(counts.bound("other", next).tokens).toBeGreaterThan(report.length);
});

test("a count of zero is not built on, and a server's long prompt of its own is", () => {
  const counts = new InputCounts();
  const dense = asking("7".repeat(5000));
  counts.bound("m", dense).counted(usage(0));
  expect(counts.bound("m", dense).tokens).toBeGreaterThan(5000);
  counts.bound("m", asking("Hi")).counted(usage(4002));
  expect(counts.bound("m", dense).tokens).toBeGreaterThan(9000);
});

test("tools, calls, replayed reasoning and text that a tokenizer expands are all covered", () => {
  const long = "7".repeat(5000);
  const turn = (fields: object) =>
    asking("", { messages: [{ role: "assistant", text: "", ...fields }] });
  const requests = [
    asking("", { tools: [{ name: "t", description: "", parameters: { title: long.slice(800) } }] }),
    turn({ toolCalls: [{ id: "1", name: "t", arguments: long }] }),
    turn({ echo: { reasoning: long } }),
    asking("\ufdfa".repeat(160)),
  ];
  for (const request of requests) expect(boundOf(request)).toBeGreaterThan(5000);
});

test.each([
  ["gpt-4o-mini", 2048, 768, 2833 + 8 * 5667],
  ["gpt-4.1-nano", 1800, 2400, 1452 * 2.46],
  ["anthropic/claude-opus-4-7", 4032, 3024, 4784],
  ["gemini-2.5-pro", 3072, 3072, 16 * 258],
  ["gpt-6", 4032, 3024, 126 * 95 * 1.2],
  ["gpt-6", 8000, 6000, 250 * 188 * 1.2],
  ["gpt-6", 1920, 1080, 60 * 34 * 1.2],
  ["qwen2.5-vl", 3584, 3584, 128 * 128],
])("an image for %s is covered, by less than twice its cost", (model, width, height, tokens) => {
  const header = Buffer.from(`89504e470d0a1a0a0000000d49484452${"0".repeat(34)}`, "hex");
  header.writeUInt32BE(width, 16);
  header.writeUInt32BE(height, 20);
  const most = mostImageTokens(model, {
    mediaType: "image/png",
    base64: header.toString("base64"),
  });
  expect(most).toBeGreaterThanOrEqual(tokens);
  expect(most).toBeLessThan(2 * tokens);
});
