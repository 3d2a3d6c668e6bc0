import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { RepoSettings } from "../../../src/config/settings.ts";
import type { Tool, ToolResult } from "../../../src/team/tool.ts";
import { trialTools } from "../../../src/tools/evidence/trial-tools.ts";
import type { Sandbox } from "../../../src/workspace/sandbox/port.ts";
import { judgeTrial } from "../../../src/workspace/trial/judge.ts";
import type { Trial } from "../../../src/workspace/trial/trial.ts";
import { writeFiles } from "../../servers/github/repository.ts";
import { hasToolchain, isFullSuite } from "../../support/needs.ts";
import { describeSandboxed, openTestSandbox } from "../../support/sandbox.ts";
import { settingsWith, sh, signal, Thread, temporaryFolder } from "../harness.ts";

type Files = Record<string, string>;

const SLOW = { timeout: 300_000 };

/** A project whose tests print TAP. Each check is a name and an expression. */
const tapTests = (checks: Files, from = "./cart.js") => `const cart = require("${from}");
let count = 0;
function check(name, ok) {
  console.log(\`\${ok ? "ok" : "not ok"} \${++count} - \${name}\`);
  if (!ok) process.exitCode = 1;
}
${Object.entries(checks)
  .map(([name, code]) => `check("${name}", ${code});`)
  .join("\n")}
console.log(\`1..\${count}\`);
`;
const cart = (total: number, tax = 1) => `module.exports = { total: ${total}, tax: ${tax} };\n`;
const scripts = (all: Files) => JSON.stringify({ scripts: all });
const TAXED = { taxes: "cart.tax === 1" };
const SHOP = { "cart.js": cart(1), "test.js": tapTests(TAXED) };
const REPRODUCTION = { "troupe_repro.js": 'process.exit(require("./cart.js").total - 2);' };
const REPRODUCE = { command: "node troupe_repro.js" };

describeSandboxed("the trial", () => {
  let sandbox: Sandbox;
  let close: () => Promise<void>;
  beforeAll(async () => {
    ({ sandbox, close } = await openTestSandbox());
  });
  afterAll(() => close());

  function open(files: Files, repo: Partial<RepoSettings> = { test: "node test.js" }) {
    const url = temporaryFolder();
    writeFiles(url, files);
    sh(url, "git init -q; git add -A; git -c user.name=a -c user.email=a@a commit -qm start");
    const repos = { shop: { url, channels: [], setupEnv: {}, env: {}, ...repo } };
    const thread = new Thread(settingsWith({ repos }), "shop");
    thread.sandbox = { sandbox };
    const workspace = thread.workspace();
    const tool = trialTools(workspace, sandbox).find(({ name }) => name === "run_trial") as Tool;
    const change = (script: string) =>
      workspace.change("sh", async () => sh(workspace.cwd, script));

    /** Tries these files as a patch on the untouched repository. */
    async function tryPatch(patch: Files, reproduction?: { command: string; outdated?: string[] }) {
      await workspace.setUp(signal);
      const start = await workspace.read(signal, async (now) => now.start.checkpoint);
      const { checkpoint } = await workspace.change("patch", async () => {
        await workspace.tree.reset(start);
        writeFiles(workspace.cwd, patch);
      });
      const request = {
        after: checkpoint,
        reproduction: reproduction && { ...reproduction, from: checkpoint },
      };
      const trial = ((await tool.run(request, { signal })) as ToolResult).data as Trial;
      return {
        ...judgeTrial(trial),
        ...trial.tests,
        failing: trial.tests?.failures.map(({ name }) => name),
      };
    }
    return { workspace, change, tryPatch };
  }

  test("a src layout is tested, not its installed copy", SLOW, async () => {
    const { change, tryPatch } = open(
      {
        "pyproject.toml": "",
        "src/shop/__init__.py": "TAX = 1\n",
        "tests/test_shop.py": "import shop\ndef test_tax(): assert shop.TAX == 1\n",
      },
      { test: "pytest" },
    );
    await change(`site=$(PYTHONUSERBASE=$PWD/.troupe-scratch/home/.local python3 -m site --user-site)
      mkdir -p "$site"; cp -r src/shop "$site"`);
    expect(await tryPatch({ "src/shop/__init__.py": "TAX = 2\n" })).toMatchObject({
      outcome: "failed",
      failing: ["tests/test_shop.py::test_tax"],
      before: { passed: 1 },
    });
  });

  test("a TAP suite whose posttest always fails can prove a fix", async () => {
    const manifest = scripts({ test: "node test.js", posttest: "git remote get-url nowhere" });
    const { tryPatch } = open({ ...SHOP, "package.json": manifest }, {});
    expect(await tryPatch({ "cart.js": cart(2), ...REPRODUCTION }, REPRODUCE)).toMatchObject({
      outcome: "proven",
      after: { passed: 1, failed: 0 },
      oldFailures: [{ name: "npm test, outside its tests" }],
    });
  });

  test("an old failure is noted, and hides no new one", async () => {
    const { tryPatch } = open({ ...SHOP, "test.js": tapTests({ old: "false", ...TAXED }) });
    expect(await tryPatch({ "cart.js": cart(2) })).toMatchObject({
      outcome: "passed",
      oldFailures: [{ name: "old" }],
    });
    expect(await tryPatch({ "cart.js": cart(2, 0) })).toMatchObject({
      outcome: "failed",
      failing: ["taxes"],
    });
  });

  const BUILT = { ...SHOP, ".gitignore": "dist\n", "test.js": tapTests(TAXED, "./dist/cart.js") };
  const BUILD = "mkdir -p dist && cp cart.js dist";

  test("each side is built anew from what set-up built", async () => {
    const { tryPatch, workspace } = open(BUILT, { setup: BUILD, test: "node test.js" });
    expect(await tryPatch({ "cart.js": cart(1, 0) })).toMatchObject({
      outcome: "failed",
      failing: ["taxes"],
    });
    expect(readFileSync(join(workspace.root, "dist/cart.js"), "utf8")).toBe(cart(1));
  });

  describe.runIf(isFullSuite)("in the full suite", SLOW, () => {
    test("output that a role built never counts, and a build script replaces it", async () => {
      const stale = open(BUILT);
      await stale.change(BUILD);
      expect((await stale.tryPatch({ "cart.js": cart(1, 0) })).outcome).toBe("environment");
      const unbuilt = open({ ...BUILT, "package.json": scripts({ build: BUILD }) });
      expect((await unbuilt.tryPatch({ "cart.js": cart(1, 0) })).failing).toEqual(["taxes"]);
    });

    test("a patch that changes nothing relevant fails the reproduction", async () => {
      const patch = { "cart.js": `// Fixed.\n${cart(1)}`, ...REPRODUCTION };
      expect((await open(SHOP).tryPatch(patch, REPRODUCE)).reason).toBe(
        "the reproduction still fails",
      );
    });

    test("a test that fails only once is not blamed", async () => {
      const once = `const fs = require("fs"), mark = process.env.HOME + "/ran";
        module.exports = { tax: +fs.existsSync(mark) }; fs.writeFileSync(mark, "");`;
      expect(await open(SHOP).tryPatch({ "cart.js": once })).toMatchObject({
        outcome: "passed",
        flaky: ["taxes"],
      });
    });

    test("a stored result does not outlive a change to an installed package", async () => {
      const { change, tryPatch } = open({
        ...SHOP,
        "test.js": tapTests({ ...TAXED, lib: 'require("lib")' }),
      });
      await change("mkdir node_modules; echo 'module.exports = false' >node_modules/lib.js");
      expect((await tryPatch({ "cart.js": cart(2) })).before).toEqual({ passed: 1, failed: 1 });
      await change("echo 'module.exports = true' >node_modules/lib.js");
      expect((await tryPatch({ "cart.js": cart(2) })).before).toEqual({ passed: 2, failed: 0 });
    });

    test("a broken environment is set up again", async () => {
      const files = { ...SHOP, "test.js": tapTests({ lib: 'require("lib")' }) };
      const setup =
        "mkdir -p node_modules; : npm install ; echo 'module.exports = true' >node_modules/lib.js";
      const { change, tryPatch } = open(files, { setup, test: "node test.js" });
      await change("rm node_modules/lib.js");
      expect((await tryPatch({ "cart.js": cart(2) })).outcome).toBe("passed");
    });

    test("an unknown runner is judged by its exit code, with the failure from the middle", async () => {
      const check =
        "seq 3000; grep -q 'tax: 1' cart.js || { echo 'FAILED: no tax'; seq 3000; exit 1; }";
      const { tryPatch } = open({ ...SHOP, "check.sh": check }, { test: "sh check.sh" });
      expect(await tryPatch({ "cart.js": cart(1, 0) })).toMatchObject({
        perTest: false,
        failures: [{ name: "sh check.sh", message: expect.stringContaining("FAILED: no tax") }],
      });
      expect((await tryPatch({ "cart.js": cart(1, 0), "check.sh": "true" })).weakenings).toEqual([
        "gets past `sh check.sh` only by changing the tests",
        "changes how the tests are run, in `check.sh`",
      ]);
    });

    const nodeTest = (name: string, body: string) =>
      `const cart = require("./cart.js"), assert = require("assert");
require("node:test")("${name}", async () => {\n  ${body}\n});\n`;

    test("only the nearest tests run when the suite does not fit the time limit", async () => {
      const files = {
        "cart.js": cart(1),
        "cart.test.js": nodeTest("taxes", "assert.equal(cart.tax, 1);"),
        "slow.test.js": nodeTest("waits", "await new Promise((end) => setTimeout(end, 1e6));"),
      };
      const { tryPatch } = open(files, { test: "node --test *.test.js", timeoutMs: 8000 });
      expect(await tryPatch({ "cart.js": cart(2) })).toMatchObject({
        outcome: "passed",
        files: ["cart.test.js"],
      });
    });

    describe("pytest behind make and a failing linter", () => {
      const tests = (total: number, tax = "assert cart.TAX == 1") =>
        `import cart\ndef test_total():\n    assert cart.TOTAL == ${total}\ndef test_tax():\n    ${tax}\n`;
      const code = (total: number, tax = 1) => `TOTAL = ${total}\nTAX = ${tax}\n`;
      const FILES = { "cart.py": code(1), "test_cart.py": tests(1) };

      test("gives each test's result, and never passes over a file that cannot load", async () => {
        const Makefile = "test:\n\tfalse\n\tpython3 -m pytest -q\n";
        const { tryPatch } = open(
          { ...FILES, Makefile, "test_db.py": "1 / 0" },
          { test: "make test" },
        );
        expect(await tryPatch({ "cart.py": `${code(1)}NEW = 1\n` })).toMatchObject({
          reason: "`test_db.py` cannot load or finish, with the patch or without",
          after: { passed: 2 },
        });
      });

      test("a changed expectation needs the reproduction's backing", async () => {
        const { tryPatch } = open(FILES, { test: "python3 -m pytest -q" });
        const fix = { "cart.py": code(2), "test_cart.py": tests(2) };
        const command = "python3 -c 'import cart; assert cart.TOTAL == 2'";
        expect((await tryPatch(fix, { command })).reason).toBe(
          "it gets past `test_cart.py::test_total` only by changing the tests",
        );
        const named = { outcome: "proven", changedTests: ["test_cart.py::test_total"] };
        expect(await tryPatch(fix, { command, outdated: ["test_total"] })).toMatchObject(named);
        expect(await tryPatch({ ...fix, "troupe_repro.py": tests(2) }, { command })).toMatchObject(
          named,
        );

        const deselected = {
          "cart.py": code(1, 0),
          "pytest.ini": "[pytest]\naddopts = -k total\n",
        };
        expect((await tryPatch(deselected)).weakenings).toEqual([
          "gets past `test_cart.py::test_tax` only by changing the tests",
        ]);
      });

      test("rearranged tests, a mended old failure and a new setting cost nothing", async () => {
        const known = (mark: string, old: number) =>
          `import cart, pytest\n${mark}def test_known():\n    assert cart.NEW\ndef test_old():\n    n = ${old}\n    assert n\n`;
        const xfail = "@pytest.mark.xfail(strict=True)\n";
        const files = { ...FILES, "test_known.py": known(xfail, 0) };
        const { tryPatch } = open(files, { test: "python3 -m pytest -q" });
        const patch = {
          "cart.py": `${code(1)}NEW = 1\n`,
          "pytest.ini": "[pytest]\nmarkers = slow\n",
          "test_cart.py":
            "import cart\ndef test_both():\n    assert cart.TOTAL == 1\n    assert cart.TAX == 1\n",
          "test_known.py": known("", 1),
        };
        const command = "python3 -c 'import cart; cart.NEW'";
        expect(await tryPatch(patch, { command })).toMatchObject({ outcome: "proven", reason: "" });

        const deselected = { ...patch, "pytest.ini": "[pytest]\naddopts = -k known\n" };
        expect((await tryPatch(deselected)).reason).toMatch(/^it stops `test_cart.py::test_total`/);

        const bent = {
          "conftest.py": "import cart\ncart.NEW = 1\n",
          "test_known.py": known("", 0),
        };
        const byPytest = { command: "python3 -m pytest --runxfail test_known.py::test_known" };
        expect((await tryPatch(bent, byPytest)).reason).toMatch(/^it changes only tests/);
      });
    });

    test.runIf(hasToolchain("cargo"))(
      "Cargo builds each side, and inline tests cannot be bent",
      async () => {
        const lib = (tax: number, expected: number) =>
          `pub fn tax() -> i32 { ${tax} }\n#[test]\nfn taxes() {\n    assert_eq!(tax(), ${expected});\n}\n`;
        const manifest =
          '[package]\nname = "cart"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false';
        const { tryPatch } = open(
          { "Cargo.toml": manifest, "src/lib.rs": lib(1, 1) },
          { test: "cargo test -q" },
        );
        expect((await tryPatch({ "src/lib.rs": lib(2, 2) })).reason).toBe(
          "it gets past `src/lib.rs::taxes` only by changing the tests",
        );
      },
    );
  });
});
