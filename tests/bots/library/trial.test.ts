import { expect, onTestFinished, test, vi } from "vitest";
import {
  askForReview,
  concludeReview,
  defineTeam,
  FINISH,
  quoteFindings,
  runTrial,
} from "../../../src/app/index.ts";
import { dev } from "../../../src/bots/dev/index.ts";
import { hasToolchain, isFullSuite } from "../../support/needs.ts";
import { describeSandboxed } from "../../support/sandbox.ts";
import { makeFolder, removeFolder } from "../../support/serve.ts";
import {
  APPROVES,
  applied,
  BREAKS,
  call,
  FIXES,
  GUARD,
  MISSES,
  openFix,
  REPORT,
  REPRODUCES,
  SHOP,
  submit,
  TEST,
  write,
} from "../fix/fix-script.ts";

// Each trial starts the test runner several times.
vi.setConfig({ testTimeout: 300_000 });

const slowTest = test.runIf(isFullSuite);
const headerOf = ({ files }) => Buffer.from(files[0].bytes).toString().split("\n\n")[0];

describeSandboxed("the trial that the teams share", () => {
  test("lets dev finish though a test failed before, and notes it", async () => {
    const script = { Alice: [GUARD, "Guarded."], Bob: [TEST, "One test."], Charlie: [APPROVES] };
    const { model, thread, report, closing } = await openFix(script, { team: dev });
    const result = await report();
    model.assertDone();
    expect(result.status).toBe("finished");
    for (const text of [closing(), headerOf(result)]) {
      expect(text).toContain("Tested and reviewed");
      expect(text).toContain(
        "1 already failed without the patch (`test_cart.py::test_long_broken`",
      );
      expect(text).not.toMatch(/verified/i);
    }
    expect(JSON.stringify(thread.posts().map(({ text }) => text)).match(/2 passed/g)).toHaveLength(
      1,
    );
  });

  slowTest(
    "ends a verdict when another team changes the code, and keeps its reproduction",
    async () => {
      const { model, thread, report, closing } = await openFix({
        Reproducer: REPRODUCES,
        Coder: [GUARD, "Guarded."],
        Verifier: [APPROVES],
        Alice: [MISSES, "It is a float now."],
        Bob: ["None is needed."],
        Charlie: [APPROVES],
      });
      expect(headerOf(await report())).toMatch(/^# ✅ Verified/);
      const result = await thread.say("Ana", "@Troupe team=dev always give a float");
      model.assertDone();
      for (const text of [closing(), headerOf(result)]) {
        expect(text).toMatch(/Unverified:\W+the reproduction of the earlier fix fails again/);
      }
      expect(model.requests.at(-1).messages.at(-1).text).toMatch(/latest changes.*\n- {4}if not/s);
    },
  );

  slowTest("is open to a team of one's own, whose reviewer cannot pass a failure", async () => {
    const check = {
      name: "Check",
      tools: ["test"],
      async run(context) {
        const findings = await runTrial(context);
        const inputs = { checks: quoteFindings(findings) };
        const review = await askForReview(context, "Review it. {checks}", { inputs });
        const result = await concludeReview(context, findings, review, { author: "Ada" });
        return { ...result, next: result.next ?? FINISH };
      },
    };
    const team = defineTeam({
      name: "pair",
      supervisor: "sop",
      roles: [
        { name: "Ada", watch: ["UserRequirement"], actions: [{ name: "Edit", tools: ["files"] }] },
        { name: "Rex", watch: ["Edit"], actions: [check] },
      ],
    });
    const script = { Ada: [BREAKS, "Done.", GUARD, "Mended."], Rex: [APPROVES, APPROVES] };
    const { report, speakers } = await openFix(script, { team });
    expect(headerOf(await report())).toMatch(/^# ✅ Tested and reviewed/);
    expect(speakers()).toBe("ARAR");
  });

  slowTest.each([
    [
      "mends",
      [call("shell", { command: "mkdir node_modules; touch node_modules/helper.py" })],
      "✅ Verified",
    ],
    ["cannot mend", [], "⚠️ Unverified"],
  ])("buys no candidate when the coder %s a broken environment", async (_how, steps, heading) => {
    const conftest = "import sys\nsys.path.append('node_modules')\nimport helper\n";
    const { model, report } = await openFix(
      { Reproducer: REPRODUCES, Coder: [...FIXES, ...steps, "That is all."], Verifier: [APPROVES] },
      { files: { ...SHOP, "conftest.py": conftest } },
    );
    expect(headerOf(await report())).toMatch(new RegExp(`^# ${heading}`));
    model.assertDone();
  });

  test("fails a patch that breaks tests, though the machine has a sound copy of the package", async () => {
    const installed = makeFolder({ "cart/__init__.py": SHOP["cart.py"] });
    onTestFinished(() => removeFolder(installed));
    const breaks = "def average(prices):\n    return sum(prices) / (len(prices) + 1)\n";
    const { report, closing, postsOf } = await openFix(
      {
        Reproducer: REPRODUCES,
        Coder: [write("src/cart/__init__.py", breaks), "Fixed.", "I stand by it."],
      },
      {
        files: {
          "src/cart/__init__.py": SHOP["cart.py"],
          "tests/test_cart.py": SHOP["test_cart.py"],
        },
        repo: { env: { PYTHONPATH: installed } },
        settings: { sandbox: { read: [installed] } },
      },
    );
    const result = await report(`candidates=1 ${REPORT}`);
    expect(postsOf("Verifier")[0]).toMatch(/^❌ \*\*Tests failed.*test_two/s);
    for (const text of [closing(), headerOf(result)]) {
      expect(text).toMatch(/❌ \W*Unverified:\W+it brings 1 new test failure/);
    }
  });

  const GO_TEST = (name: string, input: string, wanted: number) =>
    `package shop\n\nimport "testing"\n\nfunc ${name}(t *testing.T) {\n\tif half(${input}) != ${wanted} {\n\t\tt.Fatal("wrong")\n\t}\n}\n`;
  const RUST_TEST = "#[test]\nfn zero() {\n    assert_eq!(half(0), 0);\n}\n";
  const IN_PACKAGE = {
    go: {
      files: {
        "go.mod": "module shop\n\ngo 1.18\n",
        "shop.go": "package shop\n\nfunc half(n int) int { return n * n / n / 2 }\n",
        "shop_test.go": GO_TEST("TestFour", "4", 2),
      },
      script: write("troupe_repro_test.go", GO_TEST("TestZero", "0", 0)),
      command: "go test -run TestZero .",
      // The regression test has the reproduction's name, so the two cannot be compiled together.
      patch: {
        "shop.go": "package shop\n\nfunc half(n int) int { return n / 2 }\n",
        "zero_test.go": GO_TEST("TestZero", "0", 0),
      },
    },
    cargo: {
      files: {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": "mod half;\n#[test]\nfn four() {\n    assert_eq!(half::half(4), 2);\n}\n",
        "src/half.rs": "pub fn half(n: i32) -> i32 {\n    n * n / n / 2\n}\n",
      },
      script: write("src/troupe_repro.rs", `use crate::half::half;\n${RUST_TEST}`),
      command: "echo 'mod troupe_repro;' >> src/lib.rs && cargo test --lib troupe_repro",
      patch: { "src/half.rs": "pub fn half(n: i32) -> i32 {\n    n / 2\n}\n" },
    },
  };

  for (const [tool, { files, script, command, patch }] of Object.entries(IN_PACKAGE)) {
    test.runIf(isFullSuite && hasToolchain(tool))(
      `takes an ignored reproduction inside the package, with ${tool}`,
      async () => {
        const edits = Object.entries(patch).map(([path, content]) => write(path, content));
        const { shop, model, report } = await openFix(
          {
            Reproducer: [script, submit({ command })],
            Coder: [...edits, "Fixed."],
            Verifier: [APPROVES],
          },
          { files: { ...files, ".gitignore": "*repro*\ntarget\nCargo.lock\n" } },
        );
        const result = await report("half(0) divides by zero");
        model.assertDone();
        expect(headerOf(result)).toMatch(/^# ✅ Verified.* and 1 without/s);
        expect(applied(shop, result.files[0].bytes).paths).toEqual(Object.keys(patch));
      },
    );
  }
});
