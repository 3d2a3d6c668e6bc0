import { chmodSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { Sandbox } from "../../../src/workspace/sandbox/port.ts";
import type { TestReport } from "../../../src/workspace/trial/runners/test-report.ts";
import { hasToolchain } from "../../support/needs.ts";
import { describeSandboxed, openTestSandbox } from "../../support/sandbox.ts";
import { folderWith, project } from "./project.ts";

const NODE_MODULES = realpathSync("node_modules");

const PYTHON = {
  "cart.py": "def total(a, b):\n    return a - b\n",
  "tests/test_cart.py": `import pytest
from cart import total
def test_zero(): assert total(0, 0) == 0
class TestSums:
    @pytest.mark.parametrize("n", ["<é>"])
    def test_adds(self, n): assert total(2, 1) == 3
@pytest.mark.skip(reason="later")
def test_tax(): pass
`,
};

const javaScriptTests = (runner: string) => `import assert from "node:assert";
import { describe, test } from "${runner}";
describe("cart", () => {
  test("zero", () => {});
  test("adds", () => assert.ok(false, "wrong total"));
  test.skip("tax", () => {});
});`;

const JAVASCRIPT_VERDICTS = ["passed cart > zero", "failed cart > adds", "skipped cart > tax"];

const verdicts = (report: TestReport) =>
  report.tests.map(({ status, name }) => `${status} ${name}`);

describeSandboxed("run_tests", () => {
  let sandbox: Sandbox;
  let close: () => Promise<void>;
  beforeAll(async () => {
    ({ sandbox, close } = await openTestSandbox({ read: [NODE_MODULES] }));
  });
  afterAll(() => close());

  function open(files: Record<string, string>, options: Parameters<typeof project>[2] = {}) {
    // A missing pytest must fail these tests, not be fetched.
    const offline: Sandbox = {
      run: ({ network = "", ...command }) =>
        sandbox.run({ ...command, env: { ...command.env, ASKED_FOR: network } }),
    };
    const opened = project(offline, files, options);
    async function runTests(args: Record<string, unknown> = {}) {
      const { text, data } = await opened.call("run_tests", args);
      return { text, ...(data as TestReport) };
    }
    return { ...opened, runTests };
  }

  describe("pytest", () => {
    test("a failure is explained, and passes once repaired", async () => {
      const { runTests, call } = open(PYTHON, { prefix: "troupe it's " });
      const first = await runTests();
      expect(first).toMatchObject({ framework: "pytest", outcome: "failed", exitCode: 1 });
      expect(verdicts(first)).toEqual([
        "passed test_zero",
        "failed TestSums::test_adds[<\\xe9>]",
        "skipped test_tax",
      ]);
      expect(first.text).toMatch(
        /1 passed, 1 failed, 1 skipped.*tests\/test_cart.py.*assert 1 == 3/s,
      );
      const one = await runTests({ path: "tests/test_cart.py::test_zero" });
      expect(verdicts(one)).toEqual(["passed test_zero"]);
      await call("shell", { command: "printf 'def total(a, b):\\n    return a + b\\n' >cart.py" });
      expect(await runTests()).toMatchObject({
        outcome: "passed",
        passed: 2,
        failed: 0,
        skipped: 1,
      });
    });

    test.each([
      ["a missing import", "import absent_module", "error", "install_packages"],
      ["a syntax error", "def test_a(:", "error", "SyntaxError"],
      ["no test functions", "x = 1", "no tests", "named test_*"],
      ["only skips", "import pytest\ndef test_a(): pytest.skip()", "no tests", "1 skipped"],
      [
        "a claim and a quick exit",
        "import os\nprint('9 passed')\nos._exit(0)",
        "error",
        "without reporting",
      ],
    ])("%s is not a pass", async (_name, source, outcome, advice) => {
      const report = await open({ "test_a.py": source }).runTests();
      expect(report).toMatchObject({ outcome, text: expect.stringContaining(advice) });
    });

    test("code that cannot be imported is reported by its own lines alone", async () => {
      const files = { "test_a.py": "import cart", "cart.py": "def total(:" };
      const { text } = await open(files).runTests();
      expect(text).toMatch(/^test_a\.py: SyntaxError/m);
      expect(text).toMatch(/test_a\.py:1: in <module>\n +import cart.*def total\(:/s);
      expect(text).not.toMatch(/_pytest|importlib/);
    });

    test("a test that never ends is an error that names the limit", async () => {
      const files = { "test_a.py": "import time\ndef test_a(): time.sleep(300)" };
      const report = await open(files, { timeoutMs: 500 }).runTests();
      expect(report).toMatchObject({ outcome: "error", exitCode: null });
      expect(report.text).toContain("time limit");
    });
  });

  describe("JavaScript", () => {
    test("node:test, detected and behind npm test", async () => {
      const files = {
        "package.json": '{"type":"module","scripts":{"test":"node --test"}}',
        "test/cart.test.js": javaScriptTests("node:test"),
      };
      for (const options of [{ prefix: "troupe it's " }, { test: "npm test" }]) {
        const report = await open(files, options).runTests();
        expect(report).toMatchObject({ framework: "node:test", outcome: "failed" });
        expect(verdicts(report)).toEqual(JAVASCRIPT_VERDICTS);
        expect(report.text).toMatch(/adds \(test\/cart.test.js\)\n.*wrong total/);
      }
    });

    test.each([
      ["", "no tests"],
      ["syntax error(", "error"],
      ['require("node:test")("a", () => {})', "passed"],
    ])("node:test on %j gives %s", async (source, outcome) => {
      expect((await open({ "a.test.js": source }).runTests()).outcome).toBe(outcome);
    });

    test("vitest, missing, detected, behind npm test, and on a broken file", async () => {
      const files = {
        "package.json": '{"type":"module","scripts":{"test":"vitest"}}',
        "cart.test.ts": javaScriptTests("vitest"),
        ".troupe-scratch/home/dependency.test.js": "throw new Error('not ours')",
      };
      const missing = await open(files).runTests();
      expect(missing).toMatchObject({
        outcome: "error",
        text: expect.stringContaining("install_packages"),
      });

      const withVitest = (...args: Parameters<typeof open>) => {
        const opened = open(...args);
        symlinkSync(NODE_MODULES, join(opened.root, "node_modules"));
        return opened.runTests();
      };
      for (const options of [{}, { test: "npm test" }]) {
        const report = await withVitest(files, options);
        expect(report).toMatchObject({ framework: "vitest", outcome: "failed" });
        expect(verdicts(report)).toEqual(JAVASCRIPT_VERDICTS);
        expect(report.text).toMatch(/adds \(cart.test.ts\)\n.*wrong total/);
      }
      const broken = await withVitest({ ...files, "cart.test.ts": 'import "./absent.ts";' });
      expect(broken).toMatchObject({
        outcome: "error",
        text: expect.stringContaining("absent.ts"),
      });
    });
  });

  test.runIf(hasToolchain("go"))(
    "go test, in a folder of the project",
    { timeout: 300_000 },
    async () => {
      const files = {
        "shop/go.mod": "module shop\ngo 1.20\n",
        "shop/cart_test.go": `package shop
import "testing"
func TestCrash(t *testing.T) { panic("no") }
func TestZero(t *testing.T) {}
func TestSums(t *testing.T) {
  t.Run("adds", func(t *testing.T) { t.Error("wrong total") })
  t.Run("tax", func(t *testing.T) { t.Skip() })
}`,
      };
      const { runTests, call } = open(files, { timeoutMs: 280_000 });
      const report = await runTests();
      expect(verdicts(report)).toEqual([
        "failed TestCrash",
        "passed TestZero",
        "failed TestSums/adds",
        "skipped TestSums/tax",
      ]);
      expect(report.text).toContain("cart_test.go:6: wrong total");
      await call("shell", { command: "echo 'package shop; var x = absent' >shop/cart.go" });
      expect(await runTests()).toMatchObject({
        outcome: "error",
        text: expect.stringContaining("undefined: absent"),
      });
    },
  );

  test.runIf(hasToolchain("cargo"))("cargo test", async () => {
    const { runTests, call } = open({
      "Cargo.toml":
        '[package]\nname = "cart"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false',
      "src/lib.rs": `#[test] fn zero() {}
#[test] fn adds() { assert_eq!(1, 3, "wrong total"); }
#[test] #[ignore] fn tax() {}`,
    });
    const report = await runTests();
    expect(verdicts(report).sort()).toEqual(["failed adds", "passed zero", "skipped tax"]);
    expect(report.text).toMatch(/adds \(src\/lib.rs\).*wrong total/s);
    await call("shell", { command: "echo 'fn broken(' >>src/lib.rs" });
    expect((await runTests()).outcome).toBe("error");
  });

  // Maven cannot run without downloading its plugins, so a stand-in leaves a report that it once wrote.
  test("Maven's reports are read, but not those of an earlier run", async () => {
    const report = readFileSync(join(import.meta.dirname, "surefire-report.xml"), "utf8");
    const { runTests, root } = open({
      "pom.xml": "",
      "src/test/java/CartTest.java": "",
      "recorded.xml": report,
      "target/surefire-reports/TEST-Old.xml": report,
      ".troupe-scratch/bin/mvn": `#!/bin/sh\ncp recorded.xml target/surefire-reports/TEST-CartTest.xml; exit 1`,
    });
    chmodSync(join(root, ".troupe-scratch/bin/mvn"), 0o755);
    const result = await runTests();
    expect(result).toMatchObject({ framework: "maven", outcome: "failed" });
    expect(verdicts(result).sort()).toEqual([
      "failed CartTest.subtracts",
      "passed CartTest.adds",
      "skipped CartTest.divides",
    ]);
    expect(result.text).toMatch(/expected: <1> but was: <2>\n\s+at CartTest.subtracts/);
  });

  test("what Maven lacks offline is fetched, and the tests run again", async () => {
    const { runTests, root } = open({
      "pom.xml": "",
      "src/test/java/CartTest.java": "",
      "recorded.xml": readFileSync(join(import.meta.dirname, "surefire-report.xml"), "utf8"),
      ".troupe-scratch/bin/mvn": `#!/bin/sh
[ "$ASKED_FOR" = registries ] && exec touch fetched
[ -f fetched ] || { echo 'Unable to generate classpath'; exit 1; }
mkdir -p target/surefire-reports; cp recorded.xml target/surefire-reports/TEST-CartTest.xml; exit 1`,
    });
    chmodSync(join(root, ".troupe-scratch/bin/mvn"), 0o755);
    expect(await runTests()).toMatchObject({ outcome: "failed", passed: 1, failed: 1 });
  });

  // Neither is among this project's packages, so stand-ins behave as the real ones were seen to.
  test.each([
    [
      "jest",
      `const file = process.argv.find((word) => word.startsWith("--outputFile=")).slice(13);
const assertionResults = [{ ancestorTitles: ["cart"], title: "adds", status: "failed" }];
const testResults = [{ name: process.argv.at(-1), status: "failed", assertionResults }];
require("fs").writeFileSync(file, JSON.stringify({ testResults }));`,
    ],
    [
      "mocha",
      `const runner = new (require("events"))(), file = process.cwd() + "/test/cart.js";
const suite = (fields) => ({ suites: [], tests: [], bail() {}, ...fields });
runner.suite = suite({ suites: [suite({ file }), suite({ file: "other.js" })] });
new (require(process.argv.at(-1)))(runner);
for (const { file } of runner.suite.suites) runner.emit("fail", { file, titlePath: () => ["cart", "adds"] }, "no");
setInterval(() => "a failed test left this running", 1000);
runner.emit("end");`,
    ],
  ])("%s is read and narrowed behind npm test and a failing linter", async (name, program) => {
    const scripts = { pretest: "false", test: `node node_modules/.bin/${name} --bail` };
    const { runTests } = open({
      "package.json": JSON.stringify({ scripts }),
      "test/cart.js": "",
      [`node_modules/.bin/${name}`]: program,
    });
    expect(await runTests({ path: "test/cart.js" })).toMatchObject({
      framework: name,
      tests: [{ file: "test/cart.js", name: "cart > adds", status: "failed" }],
    });
  });

  describe("a configured command", () => {
    test.each(["python3 -m pytest tests", "sh check.sh", "python3 -m pytest || true"])(
      "%s is read test by test",
      async (command) => {
        const { runTests } = open(
          { ...PYTHON, "check.sh": "python3 -m pytest" },
          { test: command },
        );
        expect(await runTests()).toMatchObject({
          command,
          outcome: "failed",
          passed: 1,
          failed: 1,
        });
      },
    );

    test.each([
      ["echo fine", "passed"],
      ["echo all passed; exit 1", "failed"],
      ["absent-runner", "error"],
    ])("%s is judged by its exit code", async (command, outcome) => {
      const report = await open({}, { test: command }).runTests();
      expect(report).toMatchObject({ framework: "custom", outcome, tests: [] });
    });

    test("a report that is a link to a file outside is not read", async () => {
      const outside = folderWith({ "a.xml": '<testsuite><testcase name="private"/></testsuite>' });
      const plant = `ln -s ${outside}/a.xml "$(echo "$PYTEST_ADDOPTS" | grep -o '/[^ ]*/reports/[^ ]*')"`;
      const report = await open({}, { test: plant }).runTests();
      expect(report).toMatchObject({ exitCode: 0, tests: [] });
    });
  });

  test("a bad path or an empty project says what to try", async () => {
    const { call, runTests } = open({ "a.txt": "" });
    for (const path of ["absent", "../..", "/", "--version"]) {
      const result = await call("run_tests", { path });
      expect(result).toMatchObject({
        failed: true,
        text: expect.stringContaining("leave `path` out"),
      });
    }
    expect(await runTests()).toMatchObject({
      outcome: "no tests",
      text: expect.stringContaining("test_cart.py"),
    });
  });
});
