import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { LRUCache } from "lru-cache";
import { describe, expect, test } from "vitest";
import { getOrMake } from "../../../src/code/locate/cached.ts";
import { chunksOf } from "../../../src/code/locate/chunks.ts";
import { cluesOf } from "../../../src/code/locate/clues.ts";
import { countTerms } from "../../../src/code/locate/terms.ts";
import { git, writeFiles } from "../../servers/github/repository.ts";
import { contentsOf, temporaryFolder } from "../../workspace/harness.ts";
import { checkoutOf, commit, folderOf, pathsFor, ranked, SHOP } from "./projects.ts";

const LANGUAGES = [
  {
    file: "app/NAME/cart.py",
    code: "class Cart:\n    def add(self):\n        pass\n    def total(self):\n        return 1\n",
    trace:
      '  File "/srv/app/east/cart.py", line 3, in run\n  File "C:\\srv\\app\\west\\cart.py", line 5, in run',
  },
  {
    file: "app/NAME/cart.js",
    code: "class Cart {\n  add() {\n  }\n  total() {\n    return 1;\n  }\n}\n",
    trace: "    at run (/srv/app/west/cart.js:5:3)\n    at /srv/app/east/cart.js:2:1",
  },
  {
    file: "app/NAME/cart.ts",
    code: "class Cart {\n  add(): void {\n  }\n  total(): number {\n    return 1;\n  }\n}\n",
    trace: "    at run (file:///srv/app/west/cart.ts:5:3)\n    at app/east/cart.ts:2:1",
  },
  {
    file: "app/NAME/cart.go",
    code: "package cart\nfunc (c Cart) add() {\n}\nfunc (c Cart) total() int {\n\treturn 1\n}\n",
    trace: "\t/srv/app/west/cart.go:5 +0x1d\n\t/srv/app/east/cart.go:2 +0x2a",
  },
  {
    file: "src/NAME/cart.rs",
    code: "impl Cart {\n  fn add() {\n  }\n  fn total() -> u8 {\n    1\n  }\n}\n",
    trace: "thread 'main' panicked at src/west/cart.rs:5:9:\n    at ./src/east/cart.rs:2:1",
  },
  {
    file: "src/main/java/com/example/NAME/Cart.java",
    code: "class Cart {\n  void add() {\n  }\n  int total() {\n    return 1;\n  }\n}\n",
    trace:
      "\tat com.example.west.Cart.run(Cart.java:5)\n\tat com.example.east.Cart.run(Cart.java:2)",
  },
];

describe.each(LANGUAGES)("$file", ({ file, code, trace }) => {
  const [east, west] = [file.replace("NAME", "east"), file.replace("NAME", "west")];

  test("the innermost frame picks between twins, and names the method", async () => {
    const { files, chunks } = await ranked(
      folderOf({ [east]: code, [west]: code }),
      `Crash\n${trace}`,
    );
    expect(files.map(({ path, signals }) => [path, signals.frame])).toEqual([
      [west, 1],
      [east, 0.5],
    ]);
    expect(chunks[0]).toMatchObject({ path: west, symbol: { qualifiedName: "Cart.total" } });
  });

  test("a named method leads to its definition", async () => {
    const folder = folderOf({ [east]: code.replace("total", "clear"), [west]: code });
    const { chunks } = await ranked(folder, "Cart.total() is wrong");
    expect(chunks[0]).toMatchObject({ path: west, symbol: { name: "total" }, startLine: 4 });
  });
});

describe("of two files with the same words, the later one wins by", () => {
  const twin = "def handle(order):\n    return order\n";
  const twins = { "shop/east.py": twin, "shop/west.py": twin };

  test("its path or its module, but not a dependency's namesake", async () => {
    const folder = folderOf(twins);
    const signalsFor = async (mention: string) =>
      (await ranked(folder, `order ${mention}`)).files[0];
    expect(await signalsFor("https://example.com/blob/main/shop/west.py#L2")).toMatchObject({
      path: "shop/west.py",
      signals: { path: 1 },
    });
    expect((await signalsFor("shop.west.handle"))?.path).toBe("shop/west.py");
    expect((await signalsFor("site-packages/other/west.py"))?.signals.path).toBe(0);
  });

  test("a quoted message", async () => {
    const folder = folderOf({
      "a.py": 'raise Error("empty never order lines must stay")',
      "b.py": 'raise Error("order lines must never stay empty")',
    });
    expect(await pathsFor(folder, "Error: order lines must never stay empty")).toEqual([
      "b.py",
      "a.py",
    ]);
  });

  test("a test that uses the report's words", async () => {
    const folder = folderOf({ ...twins, "tests/test_west.py": "# a refund of an order\n" });
    const paths = await pathsFor(folder, "refund of an order");
    expect(paths.filter((path) => path.startsWith("shop"))).toEqual([
      "shop/west.py",
      "shop/east.py",
    ]);
  });

  test("an earlier commit, but never a later one", async () => {
    const folder = checkoutOf(twins);
    commit(folder, "Tidy", { "shop/east.py": `${twin}\n` });
    commit(folder, "Mend refunds", { "shop/west.py": `${twin}\n` });
    expect(await pathsFor(folder, "refund")).toEqual(["shop/west.py"]);
    expect(await pathsFor(join(folder, "shop"), "refund")).toEqual(["west.py"]);
    git(folder, ["checkout", "-q", "HEAD~"]);
    expect(await pathsFor(folder, "refund")).toEqual([]);
  });
});

describe("the folder", () => {
  test("code comes before its tests, and plain text is found too", async () => {
    const folder = folderOf(SHOP);
    expect((await pathsFor(folder, "average_price of a Cart fails"))[0]).toBe("shop/cart.py");
    expect(await pathsFor(folder, "blue lighthouse")).toEqual(["README.md"]);
  });

  test("uncommitted work counts, and ignored, deleted, secret and linked files do not", async () => {
    const folder = checkoutOf({ ...SHOP, ".gitignore": "out/\n", "old.py": "zebra" });
    const outside = folderOf({ "far.py": "zebra" });
    writeFiles(folder, {
      "shop/auth.py": "zebra = 1",
      "new ü.py": "zebra = 2",
      "old.py": null,
      "out/built.py": "zebra",
      ".env": "zebra",
      "data.bin": "zebra\0",
      "link.py": { link: join(outside, "far.py") },
    });
    expect((await pathsFor(folder, "zebra")).sort()).toEqual(["new ü.py", "shop/auth.py"]);
  });

  test("a shallow clone, a checkout with no commit and a folder with a pipe all work", async () => {
    const origin = checkoutOf(SHOP);
    commit(origin, "More", { "more.py": "" });
    const shallow = temporaryFolder();
    git(shallow, ["clone", "-q", "--depth=1", `file://${origin}`, "."]);
    const unborn = folderOf(SHOP);
    git(unborn, ["init", "-q"]);
    const piped = folderOf(SHOP);
    execFileSync("mkfifo", [join(piped, "pipe.py")]);
    for (const folder of [shallow, unborn, piped]) {
      expect(await pathsFor(folder, "courier")).toEqual(["shop/post.py"]);
    }
    expect(await pathsFor(temporaryFolder(), "courier")).toEqual([]);
  });

  test("nothing is written, fetched or run, whatever git's settings say", async () => {
    const origin = checkoutOf(SHOP);
    commit(origin, "More", { "shop/auth.py": "more", ".gitattributes": "* filter=x diff=x\n" });
    git(origin, ["config", "uploadpack.allowFilter", "true"]);
    const folder = temporaryFolder();
    git(folder, ["clone", "-q", "--filter=tree:0", `file://${origin}`, "."]);
    const mark = join(temporaryFolder(), "ran");
    for (const key of ["core.fsmonitor", "filter.x.clean", "diff.x.textconv", "diff.external"]) {
      git(folder, ["config", key, `touch ${mark}`]);
    }
    writeFiles(folder, { "shop/auth.py": "edit" });
    const before = contentsOf(folder);
    expect(await pathsFor(folder, "courier")).toEqual(["shop/post.py"]);
    expect(contentsOf(folder)).toEqual(before);
    expect(existsSync(mark)).toBe(false);
  });
});

test.each([
  ["QuerySet", "querysets"],
  ["HTTPServer", "http"],
  ["parse_header", "parsing"],
  ["queries", "query"],
  ["购物车为空", "购"],
  ["“größe”", "größe"],
])("%s is found by %s", (text, word) => {
  const [term] = countTerms(word).keys();
  expect([...countTerms(text).keys()]).toContain(term);
});

test("an endless line does not hide the frames after it", () => {
  const { frames } = cluesOf(`${"a".repeat(50_000)}\n  File "a.py", line 3`);
  expect(frames).toEqual([{ path: "a.py", line: 3 }]);
});

test("chunks hold every line that is not blank, once and under its own number", () => {
  const lines = fc.array(fc.constantFrom("", " ", "a", "b c"), { maxLength: 150, size: "max" });
  const property = fc.property(lines, fc.nat(150), fc.nat(60), (text, start, length) => {
    const symbol = { kind: "function", startLine: start + 1, endLine: start + 1 + length };
    const numbered = chunksOf(text.join("\r\n"), [symbol] as never).flatMap((chunk) =>
      chunk.text.split("\n").map((line, index) => [chunk.startLine + index, line] as const),
    );
    const all = text.map((line, index) => [index + 1, line] as const);
    const isFilled = ([, line]: readonly [number, string]) => line.trim() !== "";
    expect(numbered.filter(isFilled)).toEqual(all.filter(isFilled));
  });
  fc.assert(property, { seed: 5 });
});

test("the cache forgets the oldest, yet answers a request larger than itself", async () => {
  const made: string[] = [];
  const cache = new LRUCache<string, string>({ max: 2 });
  const fill = (keys: string) =>
    getOrMake(cache, [...keys], 2, async (missing) => {
      made.push(...missing);
      return missing.map((key) => key.toUpperCase());
    });
  expect(await fill("abca")).toEqual([..."ABCA"]);
  expect(await fill("ca")).toEqual([..."CA"]);
  expect(made).toEqual([..."abca"]);
});
