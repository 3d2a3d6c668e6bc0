import { expect, test } from "vitest";
import { toolResult } from "../../../src/tools/mcp/result.ts";

const text = (words: string) => ({ type: "text" as const, text: words });

test("text and images are kept, and other binary content is named", () => {
  const result = toolResult({
    content: [
      text("Found it."),
      { type: "image", mimeType: "image/png", data: btoa("12345") },
      { type: "resource", resource: { uri: "note://1", text: "A note." } },
      { type: "resource", resource: { uri: "note://2", blob: btoa("123") } },
      { type: "resource_link", uri: "note://3", name: "Third" },
    ],
  });
  expect(result.text.split("\n\n")).toEqual([
    "Found it.",
    "[image: image/png, 5 bytes]",
    "[resource: note://1]\nA note.",
    "[resource: note://2, binary, 3 bytes, not shown]",
    "[link: Third <note://3>]",
  ]);
  expect(result.images).toEqual([{ name: "image", bytes: Buffer.from("12345") }]);
});

test.each([
  [[], '{"id":7}'],
  [[text('{ "id": 7 }')], '{ "id": 7 }'],
  [[text("Made one.")], 'Made one.\n\n{"id":7}'],
])("structured content is read once (%#)", (content, expected) => {
  expect(toolResult({ content, structuredContent: { id: 7 } })).toEqual({
    text: expected,
    data: { id: 7 },
  });
});

test("an empty result still says how it went", () => {
  expect(toolResult({ content: [] })).toEqual({ text: expect.stringContaining("succeeded") });
  expect(toolResult({ content: [], isError: true })).toEqual({
    failed: true,
    text: expect.stringContaining("gave no reason"),
  });
});

test("a long result keeps its start and end", () => {
  const long = `start${"😀".repeat(50_000)}end`;
  const result = toolResult({ content: [], structuredContent: { long } });
  expect(result.text).toMatch(/^\{"long":"start.*characters are left out.*end"\}$/s);
  expect(result.text.length).toBeLessThan(15_300);
  expect(result.text.isWellFormed()).toBe(true);
  expect(result.data).toBeUndefined();
});
