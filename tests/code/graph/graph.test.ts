import { createHash } from "node:crypto";
import { existsSync, readdirSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { type Definition, indexFiles, type RepoGraph } from "../../../src/code/graph/index.ts";
import { temporaryFolder } from "../../workspace/harness.ts";
import { SHOPS } from "./shops.ts";

async function index(files: Record<string, string>, options = {}) {
  const hash = (text: string) => createHash("sha1").update(text).digest("hex");
  const texts = new Map(Object.values(files).map((text) => [hash(text), text]));
  const parsed: string[] = [];
  const read = async (blobs: string[]) =>
    blobs.map((blob) => {
      parsed.push(texts.get(blob) ?? "");
      return Buffer.from(texts.get(blob) ?? "");
    });
  const listed = Object.entries(files).map(([path, text]) => ({ path, blob: hash(text) }));
  return { graph: await indexFiles(listed, { read, ...options }), parsed };
}

function one(graph: RepoGraph, name: string) {
  const found = graph.find(name);
  expect(found, name).toHaveLength(1);
  return found[0] as Definition;
}

function callees(graph: RepoGraph, name: string) {
  return graph
    .calleesOf(one(graph, name))
    .map(({ definition, isCertain }) => definition.symbol.qualifiedName + (isCertain ? "" : "?"));
}

describe.each(SHOPS)("$language", ({ files, addTax, paths }) => {
  test("symbols have kinds, signatures, docstrings and lines", async () => {
    const { graph } = await index(files);
    const { symbol } = one(graph, addTax);
    expect(symbol.docstring).toBe("Adds the tax.");
    expect(symbol.signature).toMatch(new RegExp(`${addTax}.*\\(amount|int amount`));
    expect(symbol.signature).not.toMatch(/return|\{/);
    const lines = files[paths.tax]?.split("\n").slice(symbol.startLine - 1, symbol.endLine);
    expect(lines?.join("\n")).toMatch(new RegExp(`${addTax}.*amount \\* RATE;?(\\s*\\};?)?$`, "s"));
    const kinds = ["RATE", "Cart", "Cart.items", "Cart.total"].map((name) => one(graph, name));
    expect(kinds.map((each) => each.symbol.kind)).toEqual([
      "variable",
      "class",
      "variable",
      "method",
    ]);
  });

  test("imports, inheritance and calls are resolved across files", async () => {
    const { graph } = await index(files);
    expect(graph.importsOf(paths.cart)).toContain(paths.tax);
    expect(graph.basesOf(one(graph, "Cart"))).toEqual([one(graph, "Base")]);
    expect(await graph.subclassesOf(one(graph, "Base"))).toEqual([one(graph, "Cart")]);
    expect(one(graph, "Cart.count")).toBe(one(graph, "Base.count"));
    expect(callees(graph, "total")).toEqual([
      one(graph, addTax).symbol.qualifiedName,
      "Base.count",
    ]);
    const callers = async (name: string) =>
      (await graph.callersOf(one(graph, name))).map(({ within }) => within?.symbol.name);
    expect(await callers(addTax)).toEqual(["total"]);
    expect(await callers("total")).toEqual(["checkout"]);
    expect(await callers("checkout")).toEqual([expect.stringMatching(/buys$/i)]);
    expect(await graph.referencesTo(one(graph, "RATE"))).toMatchObject([{ isCall: false }]);
  });
});

test("a namesake in another module or library is not a callee, and a guess is marked", async () => {
  const { graph } = await index({
    "a.py": "def load(): pass\nclass Store:\n    def dumps(self): pass\n    def save(self): pass\n",
    "b.py": "import json\ndef run(x):\n    # See a.\n    load()\n    json.dumps(1)\n    x.save()\n",
    "c.ts": "class Other { save() {} }\n",
  });
  expect(callees(graph, "run")).toEqual(["Store.save?"]);
});

test("Python's names are read from f-strings, and from no other string or comment", async () => {
  const lines = [
    `a('no \\' no', "# no", b)  # no "`,
    `c = r"""no " \\"""\n no""" + f'{d.e(1e5)!r} {{no}}' if g else b'no'`,
  ];
  const facts = (await index({ "a.py": lines.join("\n") })).graph.files.get("a.py");
  const uses = facts?.references().map(({ receiver, name, line }) => `${line}:${receiver}.${name}`);
  expect(uses).toEqual(["1:.a", "1:.b", "3:.d", "3:d.e", "3:.g"]);
});

test.each(["\n", "\r\n"])("Python's lines are right whatever lies at the margin", async (end) => {
  const lines = [
    "class A:",
    "    def plain(self):",
    '        """Says."""',
    '        text = """',
    "at the margin",
    '"""',
    "        first(",
    ")",
    "# at the margin",
    "        if text: \\",
    "second()",
    "",
    "    def outer(self):",
    "        def inner():",
    "            third()",
    "        self.kept = inner",
    "LAST = 1",
  ];
  const facts = (await index({ "a.py": lines.join(end) })).graph.files.get("a.py");
  expect(
    facts.symbols.map((each) => `${each.qualifiedName} ${each.startLine}-${each.endLine}`),
  ).toEqual([
    "A 1-16",
    "A.plain 2-11",
    "A.outer 13-16",
    "A.outer.inner 14-15",
    "A.kept 16-16",
    "LAST 17-17",
  ]);
  expect(facts.symbols[1].docstring).toBe("Says.");
  expect(facts.references().map(({ name, line }) => `${name} ${line}`)).toEqual([
    "text 4",
    "first 7",
    "text 10",
    "second 11",
    "third 15",
    "inner 16",
  ]);
});

test("a parameter hides a function of the same name", async () => {
  const { graph } = await index({
    "a.py": "def load(): pass\ndef run(load):\n    load()\ndef go(x=load):\n    load()\n",
  });
  expect([callees(graph, "run"), callees(graph, "go")]).toEqual([[], ["load"]]);
});

test("circles of imports and of bases end", async () => {
  const { graph } = await index({
    "a.py": "from b import *\nfrom b import x\nclass A(B):\n    def f(self): self.g(); x(); y()\n",
    "b.py": "from a import *\nfrom a import x\nclass B(A): pass\n",
  });
  expect(callees(graph, "f")).toEqual([]);
});

test("locals are no symbols, but attributes are, in broken code and beyond ASCII too", async () => {
  const { graph } = await index({
    "a.py": "# 😀\r\nclass Café:\r\n  def é(self):\r\n    x = 1\r\n    self.y = x\r\n\r\n$ ?\r\n",
    "min.js": `function f(){${"a();".repeat(3000)}}`,
    "notes.txt": "def f(): pass",
  });
  const names = graph.definitionsIn("a.py").map(({ symbol }) => symbol.qualifiedName);
  expect(names).toEqual(["Café", "Café.é", "Café.y"]);
  expect(graph.find("f")).toEqual([]);
});

test("a long file is indexed whole, in slices, and can be stopped", async () => {
  const functions = Array.from({ length: 5000 }, (_, n) => `def f${n}():\n    return f0()\n`);
  const files = { "long.py": functions.join("") };
  await index({ "warm.py": "x = 1" });
  let turns = 0;
  const timer = setInterval(() => turns++, 0);
  const { graph } = await index(files).finally(() => clearInterval(timer));
  expect(turns).toBeGreaterThan(3);
  expect(graph.definitionsIn("long.py")).toHaveLength(5000);
  expect(await graph.callersOf(one(graph, "f0"))).toHaveLength(5000);
  const stop = new AbortController();
  const stopped = index(files, { signal: stop.signal });
  setImmediate(() => stop.abort(new Error("Stopped")));
  await expect(stopped).rejects.toThrow("Stopped");
});

describe("the cache", () => {
  const files = { "a.py": "def f(): g()\n", "b.py": "def g(): pass\n" };

  test("only new blobs are parsed, wherever a file has moved", async () => {
    const cacheDir = temporaryFolder();
    const [{ graph }] = await Promise.all([index(files, { cacheDir }), index(files, { cacheDir })]);
    const next = { "moved.py": files["a.py"], "b.py": "def h(): pass\n" };
    for (const options of [{ cacheDir }, { previous: graph }]) {
      const warm = await index(next, options);
      expect(warm.parsed).toEqual([next["b.py"]]);
      expect(warm.graph.files.get("moved.py")).toEqual(graph.files.get("a.py"));
    }
    expect((await index({ "a.js": files["a.py"] }, { cacheDir })).parsed).toHaveLength(1);
  });

  test("an earlier version's files are not read, and are deleted", async () => {
    const cacheDir = temporaryFolder();
    for (const name of ["a.v2.pack", "b.draft"]) writeFileSync(join(cacheDir, name), "old");
    expect((await index(files, { cacheDir })).parsed).toHaveLength(2);
    expect(readdirSync(cacheDir).filter((name) => !name.endsWith(".json"))).toEqual([]);
  });

  test("beyond 512 MB, the least recently used files are deleted", async () => {
    const cacheDir = temporaryFolder();
    await index({ "old.py": "x = 1\n" }, { cacheDir });
    const old = join(cacheDir, readdirSync(cacheDir)[0] ?? "");
    truncateSync(old, 512 * 2 ** 20);
    utimesSync(old, 1, 1);
    await index(files, { cacheDir });
    expect(existsSync(old)).toBe(false);
    expect((await index(files, { cacheDir })).parsed).toEqual([]);
  });

  test("a damaged or unwritable one only costs a parse", async () => {
    const cacheDir = temporaryFolder();
    await index(files, { cacheDir });
    const file = join(cacheDir, readdirSync(cacheDir)[0] ?? "");
    for (const damage of [() => truncateSync(file, 50), () => writeFileSync(file, "rubbish")]) {
      damage();
      const { graph, parsed } = await index(files, { cacheDir });
      expect([graph.find("f").length, graph.find("g").length, parsed.length]).toEqual([1, 1, 1]);
    }
    expect((await index(files, { cacheDir: file })).parsed).toHaveLength(2);
  });
});
