import { spawnSync } from "node:child_process";
import { describe, expect, onTestFinished, test } from "vitest";
import { normalizedCode } from "../../../src/workspace/trial/code-text.ts";
import { describeTrial } from "../../../src/workspace/trial/describe-trial.ts";
import { gistOf, whyNoProof } from "../../../src/workspace/trial/script-faults.ts";
import { withoutIgnored } from "../../../src/workspace/trial/test-command.ts";
import { makeFolder, removeFolder } from "../../support/serve.ts";

const LIBRARY = {
  "lib.py": "def boom():\n    return missing_name\n\ndef needs():\n    import left_pad\n",
  "broken.py": "def f(:\n",
  "lib.mjs": "export const boom = () => missingName;\nexport const read = (t) => JSON.parse(t);\n",
};

function verdictOn(command: string, script: string, report = "") {
  const name = /troupe_repro\S*/.exec(command)[0];
  const cwd = makeFolder({ ...LIBRARY, ...(script && { [name]: script }) });
  onTestFinished(() => removeFolder(cwd));
  const { status, stdout } = spawnSync("sh", ["-c", `${command} 2>&1`], { cwd, encoding: "utf8" });
  return whyNoProof({ exitCode: status, output: stdout }, report);
}

const PYTHON = "python3 troupe_repro.py";
const NODE = "node troupe_repro.mjs";

describe("a reproduction's failure", () => {
  test.each([
    [PYTHON, "assert 1 == 2"],
    [PYTHON, "import lib\nlib.boom()"],
    [PYTHON, "import broken"],
    [PYTHON, "try:\n  from lib import gone\nexcept ImportError:\n  assert False, 'not exported'"],
    [NODE, 'import { boom } from "./lib.mjs";\nboom();'],
    [NODE, 'import { read } from "./lib.mjs";\nread("{");'],
    [NODE, 'import assert from "node:assert";\nassert.equal(1, 2);'],
  ])("counts for %s with %j", (command, script) => {
    expect(verdictOn(command, script)).toBeUndefined();
  });

  test.each([
    [PYTHON, "pass", "succeeds"],
    [PYTHON, "", "never started"],
    ["pyhton troupe_repro.py", "pass", "never started"],
    [PYTHON, "def f(:", "its own"],
    [PYTHON, "import lbi", "its own"],
    [PYTHON, "from lib import bom", "its own"],
    [PYTHON, "boom()", "its own"],
    [PYTHON, "import lib\nlib.needs()", "`left_pad` is not found"],
    [NODE, "const = 1;", "its own"],
    [NODE, 'import { bom } from "./lib.mjs";', "its own"],
    [NODE, "boom();", "its own"],
    [NODE, 'import "./lbi.mjs";', "is not found"],
  ])("does not count for %s with %j", (command, script, reason) => {
    expect(verdictOn(command, script)).toContain(reason);
  });

  test.each([
    "go: cannot run *_test.go files (troupe_repro_test.go)",
    "error: no test target named `troupe_repro` in default-run packages",
    "Error: Could not find or load main class TroupeRepro",
    "[ERROR] Plugin org.apache.maven.plugins:maven-resources-plugin:2.6 or one of its dependencies could not be resolved",
  ])("does not count when the toolchain says %j", (output) => {
    expect(whyNoProof({ exitCode: 1, output }, "")).toBe("it never started");
  });

  test.each([
    [
      'Traceback:\n  File "a.py", line 2\n    f()\n',
      '  File "b.py", line 1\n    1 / 0\nZeroDivisionError: no',
      "",
    ],
    [
      "--- FAIL: TestEmpty (0.00s)\n",
      "panic: divide by zero",
      "\n\ngoroutine 6 [running]:\nf()\ng()\nFAIL",
    ],
    [
      "--- FAIL: TestEmpty (0.00s)\n",
      "    cart_test.go:7: not 0",
      "\nFAIL\nFAIL\tshop\t0.1s\nFAIL",
    ],
    [
      "---- empty stdout ----\n",
      "thread 'empty' panicked at src/lib.rs:2:5:\nattempt to divide by zero",
      "\nnote: run with `RUST_BACKTRACE=1`\n\nfailures:\n    empty\ntest result: FAILED",
    ],
  ])("is told by its cause, after %j", (above, gist, below) => {
    expect(gistOf(above + gist + below)).toBe(gist);
  });

  test("counts when the missing module is the bug that was reported", () => {
    const report = "ModuleNotFoundError: No module named 'left_pad'";
    expect(verdictOn(PYTHON, "import lib\nlib.needs()", report)).toBeUndefined();
  });
});

test.each([
  ["a.py", "x = f(a, b)  # why\n\n", "x=f(a,b)\n", true],
  ["a.py", "if a:\n  b()\n  c()\n", "if a:\n  b()\nc()\n", false],
  ["a.py", "x = a // 2\n", "x = a // 3\n", false],
  ["a.py", "x = '# a'\n", "x = '# b'\n", false],
  ["a.ts", "/** Why. */\nf( a );\n", "f(a); // why\n", true],
  ["a.ts", 'f("a b");', 'f("ab");', false],
  ["a.ts", 'f("http://a");', 'f("http://b");', false],
])("in %s, %j and %j are equivalent: %s", (path, one, other, isSame) => {
  expect(normalizedCode(path, one) === normalizedCode(path, other)).toBe(isSame);
});

test("test files that the repository's command ignores are left out", () => {
  const files = ["tests/test_a.py", "tests/test_ab.py", "tests/slow/test_b.py"];
  const command = "pytest --ignore ./tests/test_a.py --ignore=tests/slow/";
  expect(withoutIgnored(files, command)).toEqual(["tests/test_ab.py"]);
});

test("the evidence has no dump of values and no ids of cases, and says why old tests fail", () => {
  const output = `AssertionError: [${"(999999, '1000.0 kB'), ".repeat(9)}]`;
  const counts = { passed: 76, failed: 15 };
  const trial = {
    reproduction: {
      command: "a\nVerified",
      before: { exitCode: 1, output },
      after: { exitCode: 0 },
    },
    tests: {
      command: "pytest",
      perTest: true,
      files: ["test_size.py", "test_speed.py"],
      before: counts,
      after: counts,
      alreadyFailing: 15,
      oldFailures: [{ name: "test_speed", message: "E   fixture 'benchmark' not found" }],
      failures: [],
      regressionTests: ["test_size.py::test_size[args71-1.0 MB]", "test_size.py::test_size[a72]"],
      changedTests: [..."abcdefg"],
    },
  };
  expect(describeTrial(trial, { outcome: "proven", reason: "" }).lines).toEqual([
    "**Reproduction:** `a Verified` fails (exit 1) before, passes after",
    "**Tests:** 76 passed with the patch and 76 without, in 2 related files, as the whole suite does not fit the time limit; 15 already failed without the patch (`test_speed`, the first with `fixture 'benchmark' not found`)",
    "**Regression test:** `test_size.py::test_size` fails before, passes after",
    "**Existing tests that it changes:** `a`, `b`, `c`, `d`, `e`, `f` and `g`",
  ]);
});
