import fc from "fast-check";
import { expect, test } from "vitest";
import { syntaxProblems } from "../../../src/code/parse/syntax.ts";
import { readingsOf } from "../../../src/tools/editor/replace.ts";
import { signal } from "../../workspace/harness.ts";

const edited = (content: string, edit: { new: string }) =>
  readingsOf(content, { path: "f", ...edit })[0]?.text;

test.each([
  ["a\nb\nc\n", { from: 2, new: "x\ny" }, "a\nx\ny\nc\n"],
  ["a\r\nb\r\nc", { from: 2, to: 3, new: "x\ny\n" }, "a\r\nx\r\ny"],
  ["a\nb\n", { from: 1, to: 1, new: "" }, "b\n"],
  ["a\nb\n", { from: 1, to: 0, new: "x" }, "x\na\nb\n"],
  ["a\r\nb", { from: 3, to: 2, new: "x" }, "a\r\nb\r\nx"],
  ["", { from: 1, to: 0, new: "x" }, "x\n"],
  ["a\na\n", { old: "a", from: 2, new: "x" }, "a\nx\n"],
  ["a\nb\n", { old: "b", from: 0, to: 0, new: "x" }, "a\nx\n"],
  ["  if a:\n    b\n", { old: "if a:\n  b", new: "if c:\n\n  d" }, "  if c:\n\n    d\n"],
  ["if a:\n  b\n", { old: "    if a:\n      b\n", new: "    c\n" }, "c\n"],
  [
    "\tif a {\n\t\tb\n",
    { old: "    if a {\n        b", new: "    c {\n        d" },
    "\tc {\n\t\td\n",
  ],
  ["\tb\n", { old: "    b", new: "    c {\n        d" }, "\tc {\n\t\td\n"],
  ["a  \r\nb\r\n", { old: "a\nb", new: "c\nd" }, "c\r\nd\r\n"],
])("%j with %j", (content, edit, expected) => {
  expect(edited(content, edit)).toBe(expected);
});

test.each([
  [{ from: 3, to: 9 }, /has 4 lines, so 3 to 9/],
  [{ old: "total = prize * 2" }, /line 1 is the closest.*\n1\|total = price \* 2$/],
  [{ old: "print(totl)" }, /\n2\|print\(total\)\nOr:\n4\|print\(total\)$/],
  [{ old: "print(total)", from: 1 }, /lines 2, 4.*"from".*3\|reset\(\)/s],
  [{ old: "3|reset()" }, /has line numbers/],
  [{ old: "nothing like it" }, /Call read_file/],
])("%j is explained", (edit, message) => {
  const content = "total = price * 2\nprint(total)\nreset()\nprint(total)\n";
  expect(() => edited(content, { ...edit, new: "xyz" })).toThrow(message);
});

test("an edit leaves the rest of a file with mixed line ends as it was", () => {
  const text = fc.string({ unit: fc.constantFrom("a", " ", "\n", "\r\n", "é") });
  const property = fc.property(text, text, (before, after) => {
    const edit = { old: "<\n>", new: "X" };
    expect(edited(`${before}<\r\n>${after}`, edit)).toBe(`${before}X${after}`);
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  "def f():\nx = 1\n",
  "def f():\n    a = 1\n      b = 2\n",
  "def f():\n    a = 1\n  b = 2\n",
  "a = 1\n  b = 2\n",
  "if a:\n    b\n\tc\n",
  "if a:\n    b\n  else:\n    c\n",
  "try:\n    a\nb\n",
  "def f():\n    a\nreturn 1\n",
  "def f():\n    # Nothing.\n",
])("Python's own rules refuse %j", async (text) => {
  expect(await syntaxProblems("a.py", text, signal)).not.toEqual([]);
});

test.each([
  "\uFEFFa = 1; b = 2\nif a: b\nelse: c\n",
  "def f():\n  # Aside.\n    a = (1,\n  2)\n# Aside.\n    return a\n",
  "x = 1 if a \\\n    else 2\nfor a in b:\r\n\tc\r\nelse:\r\n\td\r\n",
  'if a: b = """\n"""; c\nmatch a:\n    case 1:\n        pass\n    case _: pass\n',
  "class A:\n    @a\n    @b\n    async def f(self):\n        try: return\n        except* E: pass\n",
])("and allow %j", async (text) => {
  expect(await syntaxProblems("a.py", text, signal)).toEqual([]);
});
