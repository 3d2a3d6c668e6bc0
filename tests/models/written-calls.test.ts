import { expect, test } from "vitest";
import { withoutLoop } from "../../src/models/repetition.ts";
import { findCalls } from "../../src/models/written-calls.ts";

const request = { tools: [{ name: "save" }] } as never;
const tagged = (text: string) =>
  `<tool_call>${JSON.stringify({ name: "save", arguments: { text } })}</tool_call>`;
const savedBy = (reply: string) =>
  findCalls(reply, request, true).calls.map((call) => JSON.parse(call.arguments).text);

// Each of these once took minutes or hours, so the test's own time limit would end it.
test.each([
  ["an open fence and blank lines", `\`\`\`${"\n".repeat(200_000)}x`],
  ["broken tags", "<tool_call>{\n</tool_call>".repeat(8000)],
  ["tags whose strings never end", '<tool_call>{"\\"</tool_call>'.repeat(8000)],
  ["tags in code blocks", "```<tool_call>{ <tool_call>{``` ".repeat(6000)],
])("200 KB of %s is text", (_name, reply) => {
  expect(findCalls(reply, request, true)).toEqual({ text: reply, calls: [] });
});

test("any number of calls is read, and an argument may hold the closing tag any number of times", () => {
  const texts = Array.from({ length: 200 }, (_, index) => `${index} \\"</tool_call>`.repeat(index));
  expect(savedBy(texts.map(tagged).join("\n"))).toEqual(texts);
});

test("a loop is cut after 200,000 blank lines", () => {
  const start = `Start${"\n".repeat(200_000)}`;
  expect(withoutLoop(start + "Again and again.\n".repeat(50))).toMatch(
    /^Start(\n+Again and again\.)?$/,
  );
});
