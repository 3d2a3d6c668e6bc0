import { expect, test } from "vitest";
import { checkedSubject } from "../../../src/models/served/subject.ts";

test.each([
  ["https://api.openai.com/v1", "apiKey", "OPENAI_API_KEY"],
  ["https://api.anthropic.com/v1/", "apiKey", "ANTHROPIC_API_KEY"],
  ["https://generativelanguage.googleapis.com/v1beta/openai/", "apiKey", "GEMINI_API_KEY"],
  ["https://openrouter.ai/api/v1", "apiKey", "OPENROUTER_API_KEY"],
  ["http://127.0.0.1:11434/v1", "baseUrl", "OLLAMA_HOST"],
])("an error about %s points %s to %s", (baseUrl, key, variable) => {
  const { setting } = checkedSubject("default", { model: "any", baseUrl, apiKey: "key" });
  expect(setting(key)).toBe(`\`models.default.${key}\` (or \`${variable}\`)`);
});

test("an error about Gemini's address names no other provider's variable", () => {
  const baseUrl = "https://generativelanguage.googleapis.com/v1beta/openai/";
  const { setting } = checkedSubject("default", { model: "any", baseUrl, apiKey: "key" });
  expect(setting("baseUrl")).toBe("`models.default.baseUrl`");
});
