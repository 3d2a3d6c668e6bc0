import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hasToolchain } from "../../support/needs.ts";
import { describeSandboxed } from "../../support/sandbox.ts";
import { folderWith } from "../commands/project.ts";
import { debugProjects } from "./debugging.ts";

const SLOW = { timeout: 300_000 };

describeSandboxed("debug_run without a trace", () => {
  const open = debugProjects();

  test.runIf(hasToolchain("go"))("maps a Go panic", SLOW, async () => {
    const main = `package main
func last(prices []int) int {
  return prices[len(prices)]
}
func main() { println(last([]int{1})) }
`;
    const text = await open({ "main.go": main }).debug("go run main.go");
    expect(text).toContain("index out of range");
    expect(text).toMatch(/main.go:3\n(.*\n){2}> {3}3 \| {3}return prices\[len\(prices\)\]/);
    expect(text).toContain(">   5 | func main()");
  });

  test.runIf(hasToolchain("rustc"))("maps a Rust panic and its callers", SLOW, async () => {
    const main = `fn last(prices: &[i32]) -> i32 {
    prices[prices.len()]
}
fn main() {
    println!("{}", last(&[1]));
}
`;
    const text = await open({ "src/main.rs": main }).debug("rustc -g src/main.rs && ./main");
    expect(text).toMatch(/src\/main.rs:2\n.*\n> {3}2 \| {5}prices\[prices.len\(\)\]/);
    expect(text).toContain('>   5 |     println!("{}", last(&[1]));');
  });

  test.runIf(hasToolchain("javac"))("maps Java's frames by their packages", SLOW, async () => {
    const { debug } = open({
      "src/other/Cart.java": "package other;\n\n\nclass Cart {}\n",
      "src/other/ArrayList.java": "// not the one that threw\n".repeat(2000),
      "src/shop/Cart.java": `package shop;
public class Cart {
  public static void main(String[] args) {
    new java.util.ArrayList<String>().get(1);
  }
}
`,
    });
    const text = await debug("javac -d out src/shop/Cart.java && java -cp out shop.Cart");
    expect(text).toMatch(/src\/shop\/Cart.java:4\n(.*\n){3}> {3}4 \| {5}new java.util.ArrayList/);
    expect(text).not.toContain("src/other");
  });

  test("maps a Python import that fails, and a run that loads no tracer", async () => {
    const { debug } = open({ "rates.py": "RATE = 1 / 0\n", "main.py": "import rates\n" });
    for (const command of ["python main.py", "python -E main.py"]) {
      expect(await debug(command)).toContain("rates.py:1\n>   1 | RATE = 1 / 0");
    }
  });

  test("shows what a run did before its time ran out", async () => {
    const files = { "spin.py": "n = 1\nwhile n:\n    n += 2\n" };
    const result = await open(files, { timeoutMs: 10_000 }).call("debug_run", {
      command: "python spin.py",
    });
    expect(result.failed).toBe(true);
    expect(result.text).toMatch(/time limit.*n \+= 2 {2}# n=3.*more passes/s);
  });

  test("follows no link, and leaves nothing behind", async () => {
    const outside = folderWith({ "private.py": "not for the model\n" });
    const { debug, root } = open({});
    const linked = await debug(
      `ln -s ${outside} out; ln -s ${outside}/private.py in.py; ` +
        `echo out/private.py:1; echo in.py:1; echo ${outside}/private.py:1; exit 1`,
    );
    expect(linked).toContain("No lines were traced");
    expect(linked).not.toContain("not for the model");
    expect(readdirSync(join(root, ".troupe-scratch/debug"))).toEqual([]);

    await debug(`for f in .troupe-scratch/debug/*; do rm -r $f; ln -s ${outside} $f; done`);
    expect(readdirSync(outside)).toEqual(["private.py"]);
  });

  test("refuses an empty command", async () => {
    expect(await open({}).debug(" ")).toContain('debug_run was not run: "command": it is empty');
  });
});
