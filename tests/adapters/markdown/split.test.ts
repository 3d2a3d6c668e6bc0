import fc from "fast-check";
import { marked } from "marked";
import { describe, expect, test } from "vitest";
import { splitMarkdown } from "../../../src/adapters/markdown/split.ts";
import { splitPost } from "../../../src/adapters/markdown/split-post.ts";

const seeded = { seed: 20260, numRuns: 300 };
const word = fc.constantFrom("a", "word", "😀😀😀", "<&>", "x".repeat(90), "𝒳".repeat(60), "`b`");
const line = fc.array(word, { maxLength: 12 }).map((words) => words.join(" "));
const prose = fc.array(line, { maxLength: 6 }).map((lines) => lines.join("\n"));
const code = fc
  .tuple(fc.constantFrom("```", "````", "~~~"), fc.constantFrom("", "ts"), prose)
  .map(([marker, language, body]) => `${marker}${language}\n${body}\n${marker}`);
const document = fc.array(fc.oneof(prose, code), { maxLength: 8 }).map((all) => all.join("\n"));
const limit = fc.integer({ min: 60, max: 400 });
const escapedLength = (part) => part.replace(/[<&>]/g, "&amp;").length;

const visible = (text) => text.replace(/^(`{3,}|~{3,}).*$/gm, "").replace(/\s/g, "");
const codeBlocks = (text) => marked.lexer(text).filter((token) => token.type === "code");
const codeIn = (text) => visible(codeBlocks(text).reduce((all, block) => all + block.text, ""));
const isBalanced = (part) => marked.lexer(`${part}\n\nafter`).at(-1).type === "paragraph";

describe("splitMarkdown", () => {
  test("parts are within the limit, whole, balanced and lose nothing", () => {
    const measure = fc.constantFrom((part) => part.length, escapedLength);
    const property = fc.property(document, limit, measure, (text, most, size) => {
      const parts = splitMarkdown(text, most, size);
      for (const part of parts) {
        expect(size(part)).toBeLessThanOrEqual(most);
        expect(part.trim()).not.toBe("");
        expect(part.isWellFormed()).toBe(true);
        expect(isBalanced(part)).toBe(true);
      }
      expect(parts.map(visible).join("")).toBe(visible(text));
      expect(parts.map(codeIn).join("")).toBe(codeIn(text));
    });
    fc.assert(property, seeded);
  });

  test("any jumble of markup stays within the limit and keeps its letters", () => {
    const unit = fc.constantFrom("`", "```", "~~~", "\n", "\r\n", " ", "- ", "😀", "`".repeat(70));
    const jumble = fc.string({ unit, maxLength: 200, size: "max" });
    const property = fc.property(jumble, limit, (text, most) => {
      const parts = splitMarkdown(text, most);
      expect(parts.filter((part) => part.length > most || !part.isWellFormed())).toEqual([]);
      expect(parts.join("").split("😀").length).toBeGreaterThanOrEqual(text.split("😀").length);
    });
    fc.assert(property, seeded);
  });

  test("a 300-line code block keeps its language, lines and indentation", () => {
    const lines = Array.from({ length: 300 }, (_, index) => `    total += item[${index}]`);
    const parts = splitMarkdown(["```python", ...lines, "```"].join("\n"), 2000);
    expect(parts).toHaveLength(4);
    for (const part of parts) expect(part).toMatch(/^```python\n[^`]+\n```$/);
    expect(parts.flatMap((part) => part.split("\n").slice(1, -1))).toEqual(lines);
  });

  test("a fence that opens at character 1,998 moves whole to the next part", () => {
    const block = "```js\nlet a = 1;\n```";
    expect(splitMarkdown(`${"x".repeat(1997)}\n${block}`, 2000)).toEqual(["x".repeat(1997), block]);
  });

  test("a longer fence is not closed by the shorter one that it quotes", () => {
    const parts = splitMarkdown(`\`\`\`\`md\n${"```js\nlet a;\n```\n".repeat(20)}\`\`\`\``, 100);
    for (const part of parts) expect(part).toMatch(/^````md\n.*\n````$/s);
  });

  test.each([
    ["a paragraph", "one two three\n\nfour\nfive six", ["one two three", "four\nfive six"]],
    ["a line", "one two three\nfour five six", ["one two three", "four five six"]],
    ["a word", "one two three four fifteen", ["one two three four", "fifteen"]],
  ])("cuts after %s", (_border, text, parts) => {
    expect(splitMarkdown(text, 22)).toEqual(parts);
  });

  test("a cut never makes a fence of backticks in the middle of a line", () => {
    const parts = splitMarkdown("you open a block with ``` and go on", 22);
    expect(parts.every(isBalanced)).toBe(true);
  });

  test("leaves short text alone, closes an open fence and drops blank text", () => {
    const text = "Hi\n\n- ```sh\n  ls\n  ```\n\nBye";
    expect(splitMarkdown(text, 100)).toEqual([text]);
    expect(splitMarkdown("```sh\nls", 100)).toEqual(["```sh\nls\n```"]);
    expect(splitMarkdown(" \n\n ", 100)).toEqual([]);
  });

  test.each(["word ", "x", "\n", "```\na\n```\n"])("work grows in proportion for %j", (unit) => {
    const work = (size) => {
      let measured = 0;
      splitMarkdown(`${unit.repeat(size / unit.length)}end`, 500, (part) => {
        measured += part.length + 1;
        return part.length;
      });
      return measured;
    };
    expect(work(200_000)).toBeLessThan(work(20_000) * 12);
  });
});

describe("splitPost", () => {
  const limits = { length: 100, maxParts: 3, filesPerPart: 2, canCarryFiles: () => true };
  const persona = { name: "Alice", avatar: "🦊" };
  const buttons = [{ label: "Stop", value: "stop" }];
  const file = (name) => ({ name, bytes: new Uint8Array([1]) });

  test("notifies first, and puts buttons and the first files on the last text", () => {
    const files = [file("a"), file("b"), file("c")];
    const text = `${"a".repeat(90)}\n\n${"b".repeat(90)}`;
    expect(splitPost({ key: "k", text, persona, notify: ["U1"], buttons, files }, limits)).toEqual([
      { key: "k#0", persona, text: "a".repeat(90), notify: ["U1"] },
      {
        key: "k#2",
        textKey: "k#1",
        persona,
        text: "b".repeat(90),
        buttons,
        files: files.slice(0, 2),
      },
      { key: "k#3", persona, text: "", files: files.slice(2) },
    ]);
  });

  test("a very long text becomes a balanced head and a file with all of it", () => {
    const text = `\`\`\`ts\n${"let a = 1;\n".repeat(200)}\`\`\``;
    const [head, ...rest] = splitPost({ key: "k", text }, limits);
    expect(head.text).toMatch(/^```ts\nlet a = 1;\n.*```\n\n.*full-text\.md/s);
    expect(head.text.length).toBeLessThanOrEqual(100);
    expect(new TextDecoder().decode(head.files[0].bytes)).toBe(text);
    expect(rest).toEqual([]);
  });

  test("an empty post has no parts, unless it has buttons to show", () => {
    expect(splitPost({ key: "k", text: " ", persona }, limits)).toEqual([]);
    expect(splitPost({ key: "k", text: "", buttons }, limits)).toEqual([
      { key: "k#0", text: "", buttons },
    ]);
  });

  test("parts have distinct keys, the persona and a bounded count", () => {
    const property = fc.property(document, (text) => {
      const parts = splitPost({ key: "k", text, persona }, limits);
      expect(new Set(parts.map((part) => part.key)).size).toBe(parts.length);
      expect(parts.length).toBeLessThanOrEqual(3);
      expect(parts.every((part) => part.persona === persona && part.text.length <= 100)).toBe(true);
    });
    fc.assert(property, seeded);
  });
});
