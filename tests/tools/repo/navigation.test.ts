import { join } from "node:path";
import { expect, test } from "vitest";
import { SHOPS } from "../../code/graph/shops.ts";
import { writeFiles } from "../../servers/github/repository.ts";
import {
  callTool,
  contentsOf,
  hostedShop,
  settingsWith,
  Thread,
  temporaryFolder,
} from "../../workspace/harness.ts";

function toolsOn(thread: Thread) {
  const bench = thread.bench();
  const call = (name: string, args: object = {}) => callTool(bench, "files", name, args);
  return { call, text: async (name: string, args?: object) => (await call(name, args)).text };
}

function project(files: Record<string, string> = {}) {
  const folder = temporaryFolder();
  writeFiles(folder, files);
  return toolsOn(new Thread(settingsWith(), folder));
}

test.each(SHOPS)("$language: from a search to an edit and its tests", async (shop) => {
  const { addTax, paths } = shop;
  const { call, text } = project(shop.files);
  expect(await text("search_files", { pattern: "amount \\*" })).toMatch(
    new RegExp(
      `^${paths.tax}, in (Tax.)?${addTax} .*\\d\\|.*${addTax}.*\\d>\\s+return amount`,
      "s",
    ),
  );
  expect(await text("outline", { path: paths.tax })).toMatch(/\d-\d .*amount.* — Adds the tax\./);
  expect(await text("outline")).toMatch(
    new RegExp(`${paths.cart}\n  defines .*Cart.*\n  imports .*${paths.tax}`),
  );
  expect(await text("find_symbol", { name: addTax })).toMatch(/Adds the tax.*\d\|\s+return/s);
  expect(await text("find_symbol", { name: "RATE", show: "references" })).toMatch(
    new RegExp(`1 reference\n  ${paths.tax}:\\d in .*: return amount \\* RATE`),
  );
  expect(await text("find_symbol", { name: addTax, show: "calls" })).toMatch(
    /Called by:\n {2}Cart\.total .*\n {4}(Cart\.)?checkout /,
  );

  const edit = { path: paths.tax, old: "amount * RATE" };
  expect(await call("edit_file", { ...edit, new: "(amount * RATE" })).toEqual({
    failed: true,
    text: expect.stringMatching(/break its syntax.*Line \d+:.*\d\|/s),
  });
  await call("edit_file", { ...edit, new: "amount * 3" });
  expect(await text("find_symbol", { name: "RATE", show: "references" })).toMatch(/0 references/);
  const found = await call("find_tests");
  expect(found.data).toEqual({ symbols: [expect.stringContaining(addTax)], tests: [paths.test] });
  expect(found.text).toMatch(/: \S*buys$/i);
});

test("a call tree goes both ways, and marks a guess", async () => {
  const { text } = project(SHOPS[0]?.files);
  expect(await text("find_symbol", { name: "shop.cart.Cart.total", show: "calls" })).toBe(
    [
      "method Cart.total  src/shop/cart.py:7-9",
      "Calls:",
      "  add_tax  src/shop/tax.py:3",
      "  Base.count  src/shop/base.py:2",
      "Called by:",
      "  checkout  src/shop/cart.py:13 ?",
      "[? marks a match by name alone, where the object's type is unknown.]",
    ].join("\n"),
  );
  expect(await text("find_symbol", { name: "taxed", path: "src/shop/cart.py" })).toMatch(
    /^function add_tax {2}src\/shop\/tax\.py:3-5/,
  );
  expect(await text("find_symbol", { name: "Base" })).toContain("Inherited by: Cart (src/shop");
});

test("long answers come in windows that add up, and bad requests say what to try", async () => {
  const functions = Array.from({ length: 200 }, (_, n) => `def f${n}(): save()\n`);
  const { call, text } = project({
    "long.py": `def save(): pass\n${functions.join("")}`,
    "twins.py": ["A", "B", "C", "D"].map((name) => `class ${name}:\n  def run(s): 1\n`).join(""),
    "notes.md": "# Title\nwords\n## Part\n",
  });
  const requests = [
    ["outline", { path: "long.py" }],
    ["search_files", { pattern: "def f" }],
    ["find_symbol", { name: "save", show: "references" }],
  ] as const;
  for (const [name, args] of requests) {
    const parts: string[] = [];
    for (let offset: string | undefined = "0"; offset; ) {
      parts.push(await text(name, { ...args, offset }));
      offset = /"offset": (\d+)/.exec(parts.at(-1) ?? "")?.[1];
    }
    expect(parts.length).toBeGreaterThan(1);
    expect(parts.join("\n").match(/def f\d+/g)).toEqual(functions.map((_, n) => `def f${n}`));
    expect((await call(name, { ...args, offset: 999 })).failed).toBe(true);
  }
  expect(await text("find_symbol", { name: "run" })).toMatch(/^4 definitions.*method D\.run/s);
  expect(await text("find_symbol", { name: "safe" })).toContain("Did you mean save?");
  expect(await text("outline", { path: "notes.md" })).toMatch(/headings:\n1\|# Title\n3\|## Part$/);
  expect(await text("outline", { path: "../x" })).toContain("outside the workspace");
  expect(await text("outline", { path: "src/long.py" })).toContain("Did you mean long.py?");
});

test("find_tests puts direct tests first, sees removals, and keeps new tests apart", async () => {
  const { call } = project({
    "m.py": "def low():\n    return 1\n\ndef high():\n    return low()\n\ndef old():\n    pass\n",
    "test_a.py": "from m import high\ndef test_high(): high()\n",
    "test_b.py": "from m import low\ndef test_low(): low()\n",
    "test_c.py": "import m\ndef test_old(): m.old()\n",
    "test_d.py": "def test_nothing(): pass\n",
  });
  expect((await call("find_tests")).data).toEqual({ symbols: [], tests: [] });
  await call("edit_file", { path: "m.py", old: "1", new: "2" });
  await call("edit_file", { path: "m.py", from: 6, to: 8, new: "" });
  await call("write_file", { path: "test_e.py", content: "import m\ndef test_new(): m.low()\n" });
  const { data, text } = await call("find_tests");
  expect(data).toEqual({ symbols: ["low", "old"], tests: ["test_b.py", "test_c.py", "test_a.py"] });
  expect(text).toMatch(/New tests:\n {2}test_e\.py: test_new$/);
});

test("find_tests takes what is nested in a function for that function", async () => {
  const nested = "def scan():\n    def f():\n        return 1\n    class K:\n        def g(s):\n";
  const { call } = project({
    "m.py": `${nested}            return 2\n`,
    "test_scan.py": "from m import scan\ndef test_scan(): scan()\n",
    "test_other.py": "def test_other(f): f.g(f.f)\n",
  });
  await call("edit_file", { path: "m.py", old: "def f", new: "def h" });
  await call("edit_file", { path: "m.py", old: "2", new: "3" });
  expect((await call("find_tests")).data).toEqual({ symbols: ["scan"], tests: ["test_scan.py"] });
});

test("find_tests prefers the changed package's tests, and drops a long tail of guesses", async () => {
  const direct = "from shop.cart.sums import Sums\ndef test_it(): Sums.total()\n";
  const guesses = Array.from({ length: 20 }, (_, n) => [
    `far/test_${n}.py`,
    "def test_it(x): x.total()\n",
  ]);
  const { call } = project({
    "shop/cart/sums.py": "class Sums:\n    def total():\n        return 1\n",
    "shop/bills/test_a.py": direct,
    "shop/cart/test_b.py": direct,
    ...Object.fromEntries(guesses),
  });
  await call("edit_file", { path: "shop/cart/sums.py", old: "1", new: "2" });
  const { data, text } = await call("find_tests");
  expect(data.tests).toEqual(["shop/cart/test_b.py", "shop/bills/test_a.py"]);
  expect(text).toContain("20 weaker ones");
});

test("in a monorepo's part, a command's changes are seen but stay out of the shared cache", async () => {
  const files = { "app/a.py": "def public_name(): pass\n" };
  const { settings } = await hostedShop(files, { path: "app" });
  const thread = new Thread(settings, "shop");
  await thread.sh("echo 'def private_name(): pass' > b.py");
  expect(await toolsOn(thread).text("find_symbol", { name: "private_name" })).toMatch(
    /^function private_name {2}b\.py:1\n/,
  );
  const cached = JSON.stringify(contentsOf(join(settings.dataDir, "graphs")));
  expect(cached.match(/p[a-z]+_name\(/g)).toEqual(["public_name("]);
});
