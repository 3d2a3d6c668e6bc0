import { expect, test } from "vitest";
import { htmlToText } from "../../src/media/html.ts";

const url = new URL("https://site.example/docs/page");
const textOf = (html: string) => htmlToText(html, url).text;

test("content is kept, and what surrounds it is dropped", () => {
  const page = htmlToText(
    `<!doctype html><html><head><title> Q&amp;A </title><style>p{}</style></head><body>
     <nav><a href="/">Home</a></nav><svg><title>Icon</title></svg><script>alert(1)</script>
     <h2>Set up</h2><p>Read <a href="../faq?a=1&amp;b=2">the FAQ</a>.<span hidden>Not shown</span>
     <a href="#top">Top</a> <a href="javascript:go()">Go</a> <img src="a.png" alt="A chart"></p>
     <ol><li><p>One</p></li><li>Two<ul><li>Inner</li></ul></li></ol><pre>if x:\n    y()</pre>`,
    url,
  );
  expect(page.title).toBe("Q&A");
  expect(page.text.split("\n").filter(Boolean)).toEqual([
    "## Set up",
    "Read the FAQ <https://site.example/faq?a=1&b=2>. Top Go [image: A chart]",
    "1. One",
    "2. Two",
    "  - Inner",
    "```",
    "if x:",
    "    y()",
    "```",
  ]);
});

test("links follow the page's base", () => {
  expect(textOf('<base href="/v2/"><a href="a">A</a>')).toBe("A <https://site.example/v2/a>");
});

test("a table's values stay in their columns", () => {
  const text = textOf(`<p>Before<table><caption>GDP</caption>
    <thead><tr><th>Country<th>Year<th>Value</thead>
    <tbody><tr><td rowspan=2>UK<td>2022<td><p>3.1</p><p>est.</p>
    <tr><td><td>a|b<tr><td colspan=2>Total<td>9</table><p>After`);
  expect(text.split("\n")).toEqual([
    "Before",
    "",
    "GDP",
    "| Country | Year | Value |",
    "| UK | 2022 | 3.1 est. |",
    "| UK |  | a\\|b |",
    "| Total |  | 9 |",
    "",
    "After",
  ]);
});

test("a table that lays out the page reads as paragraphs", () => {
  const text = textOf("<table><tr><td>Menu<td><h1>News</h1><table><tr><td>a<td>b</table></table>");
  expect(text).toBe("Menu\n\n# News\n\n| a | b |");
});

test("endless nesting keeps what came before it", () => {
  expect(textOf(`<p>Start</p>${"<div>".repeat(500_000)}lost`)).toBe(
    "Start\n\n[The rest of the page is too complex to read.]",
  );
});

test("a page is read up to its 80,000th tag", () => {
  const page = (tags: number) => `Start${"<!---->".repeat(tags - 1)}<p>End`;
  expect(textOf(page(80_000))).toBe("Start\n\nEnd");
  expect(textOf(page(80_001))).toBe("Start\n\n[The rest of the page is too complex to read.]");
});

test("runs of blank lines shrink to one", () => {
  expect(textOf("<p>One</p><br><br><br><p>Two</p>")).toBe("One\n\nTwo");
});

test.each([
  ["spans", `<table>${"<tr><td colspan=9999 rowspan=9999>a<td>b".repeat(5000)}</table>`],
  ["lists", `${"<ul><li>".repeat(100)}${"a<br>".repeat(20_000)}`],
  ["quotes", `${"<blockquote>".repeat(200)}${"a<br>".repeat(20_000)}`],
])("%s cannot blow a page up", (_name, html) => {
  expect(textOf(html).length).toBeLessThan(html.length * 3);
});
