import { readdirSync, readFileSync } from "node:fs";
import { Lexer } from "marked";
import { expect, test } from "vitest";
import { split as splitForDiscord } from "../../../src/adapters/discord/payload.ts";
import { lexMarkdown } from "../../../src/adapters/markdown/lex.ts";
import { splitPost } from "../../../src/adapters/markdown/split-post.ts";
import { compose, splitForSlack } from "../../../src/adapters/slack/content.ts";
import { blockFault, displayed } from "../../servers/slack/blocks.ts";

const nested = (depth: number) => `${"*a ".repeat(depth)}x${" a*".repeat(depth)}`;

test("a 27 KB reply of nested emphasis reaches Slack whole, as a head and a file", () => {
  const text = nested(4500);
  const [head, ...more] = splitForSlack({ key: "k", text });
  expect(blockFault(compose(head).blocks)).toBeUndefined();
  expect(displayed(compose(head))).toContain("*a *a *a");
  expect([Buffer.from(head.files[0].bytes).toString(), more]).toEqual([text, []]);
});

test.each([
  ["nested emphasis", nested(500)],
  ["emphasis that is never closed", `${"~a ".repeat(1000)}a~`],
  ["a long run of asterisks", `${"*".repeat(3000)}a*`],
  ["deep quotes", `${"> ".repeat(500)}a`],
  ["deep lists", `${"- ".repeat(500)}a`],
  ["a quote that keeps breaking off", ">a\nb\n".repeat(5000)],
  ["a wide table of short rows", `${"|a".repeat(300)}\n${"|-".repeat(300)}\n${"a|\n".repeat(300)}`],
])("the reading of %s is given up", (_name, text) => {
  expect(lexMarkdown(text)).toBeUndefined();
});

test("what is given up is shown as written", () => {
  const text = nested(200);
  expect(displayed(compose({ text }))).toBe(text);
  expect(splitForDiscord({ key: "k", text: `|h|\n|-|\n|${text}|` })[0].text).toContain(text);
});

test("ordinary Markdown is never given up", () => {
  const docs = new URL("../../../docs/", import.meta.url);
  const pages = readdirSync(docs).filter((name) => name.endsWith(".md"));
  const texts = [
    ...pages.map((name) => readFileSync(new URL(name, docs), "utf8")),
    Array.from({ length: 300 }, (_, i) => `${"  ".repeat(i % 6)}- **Step** of *many*`).join("\n"),
    `|a|b|\n|-|-|\n${"|1|2|\n".repeat(1000)}`,
    "Call **this** with `some_name` and _that_. ".repeat(25),
    `**Seen:** ${"a_b_c ".repeat(500)}`,
  ];
  for (const text of texts) expect(lexMarkdown(text)).toEqual(Lexer.lex(text));
});

test("a text that becomes a file is measured no more for being longer", () => {
  const measured = (lines: number) => {
    let characters = 0;
    const measure = ({ length }: string) => {
      characters += length;
      return length;
    };
    const text = "A line.\n".repeat(lines);
    splitPost(
      { key: "k", text },
      { length: 500, measure, maxParts: 4, filesPerPart: 1, canCarryFiles: () => true },
    );
    return characters;
  };
  expect(measured(50_000)).toBe(measured(1000));
});
