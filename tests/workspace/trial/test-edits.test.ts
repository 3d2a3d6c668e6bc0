import { expect, test } from "vitest";
import { changedRunnerSettings } from "../../../src/workspace/trial/runner-settings.ts";
import { stepsOf, withFiles, withoutIgnored } from "../../../src/workspace/trial/test-command.ts";
import { docTestEdits, testEdits } from "../../../src/workspace/trial/test-edits.ts";

const FILES = {
  "test_a.py":
    'from a import f\n\ndef test_f():\n    x = f("a")\n    assert x == 1\n    assert f("b") == 2\n',
  "a.test.js": 'test("f", () => {\n  expect(f("a")).toBe(1);\n  expect(f("b")).toBe(2);\n});\n',
  "a_test.go":
    'package a\nvar cases = []c{\n\t{"a", 1},\n\t{"b", 2},\n}\nfunc TestF(t *testing.T) {\n\tif f() != 1 {\n\t\tt.Errorf("no")\n\t}\n}\n',
  "src/test/java/ATest.java":
    "class ATest {\n  @Test\n  void f() {\n    assertEquals(1, f());\n  }\n}\n",
  "__snapshots__/a.snap": "one\ntwo\n",
};

test.each([
  ["test_a.py", "import f", "import f, g", []],
  ["test_a.py", "== 2\n", "== 2\n\ndef test_g():\n    return\n", []],
  ["test_a.py", 'f("b") == 2', "f(\n        'b',\n    ) == 2  # Why.", []],
  ["test_a.py", "== 2\n", "== 2\n    assert f(3)\n", ["touches test_f"]],
  ["test_a.py", "test_f", "test_g", ["touches test_f"]],
  ["test_a.py", "test_f", "_test_f", ["deletes test_f"]],
  ["test_a.py", "x == 1", "x", ["revises test_f"]],
  ["test_a.py", "x == 1", "x == 10", ["revises test_f"]],
  ["test_a.py", "x == 1", "x == 1 or True", ["disables test_f"]],
  ["test_a.py", "x == 1", "x >= 1", ["revises test_f"]],
  ["test_a.py", "x == 1", "x == x", ["disables test_f"]],
  ["test_a.py", "assert x == 1", "x == 1", ["cuts test_f"]],
  ["test_a.py", /\bx\b/g, "got", ["touches test_f"]],
  ["test_a.py", "x == 1", "1 == x", ["touches test_f"]],
  ["test_a.py", /$/, "\ndef test_f():\n    pass\n", ["cuts test_f"]],
  ["test_a.py", "    x =", "    def g():\n        return None\n    x =", ["touches test_f"]],
  ["test_a.py", "    x =", "    if f:\n        return\n    x =", ["disables test_f"]],
  ["test_a.py", / {4}assert x.*/, "    try:\n    $&\n    except: pass", ["disables test_f"]],
  ["test_a.py", / {4}assert x.*/, "    try:\n    $&\n    finally: f()", ["touches test_f"]],
  ["test_a.py", '    assert f("b")', "def test_g():\n$&", ["touches test_f"]],
  [
    "test_a.py",
    "assert x == 1",
    'pass\n    assert f("b") == 2\ndef test_g():\n    x = f("c")\n    $&',
    ["cuts test_f"],
  ],
  [
    "test_a.py",
    /def.*/s,
    '@pytest.mark.parametrize("s, n", [("a", 1), ("b", 2)])\ndef test_all(s, n):\n    assert f(s) == n\n',
    ["touches test_f"],
  ],
  [
    "test_a.py",
    /def.*/s,
    '@pytest.mark.parametrize("s, n", [("b", 2)])\ndef test_all(s, n):\n    assert f(s) == n\n',
    ["deletes test_f"],
  ],
  ["a.test.js", /expect\(f\((.+)\)\).toBe\((.)\)/g, "assert.equal(f($1), $2)", ["touches f"]],
  ["a.test.js", "  expect", "  if (Date.now()) return;\n$&", ["disables f"]],
  ["a_test.go", '"no"', '"got %d", f()', ["touches TestF"]],
  ["test_a.py", "():\n", '():\n    """Why.\n    """\n', []],
  ["test_a.py", "assert x == 1", '"""\n    $&\n    """', ["cuts test_f"]],
  ["test_a.py", "assert x", "# assert x", ["cuts test_f"]],
  ["test_a.py", "    x =", "    return\n    x =", ["disables test_f"]],
  ["test_a.py", "def", "@pytest.mark.xfail\ndef", ["disables test_f"]],
  ["a.test.js", "toBe(1)", "toBeDefined()", ["revises f"]],
  ["a.test.js", /expect.*\n/, "/*\n$&*/\n", ["cuts f"]],
  ["a.test.js", /$/, 'test.only("g", () => {});\n', ["disables "]],
  ["a_test.go", '\t{"b", 2},\n', "", ["cuts "]],
  ["a_test.go", '{"b", 2},', '$&\n\t{"c", 3},', []],
  ["a_test.go", "!= 1", "< 0", ["revises TestF"]],
  ["a_test.go", "Errorf", "Logf", ["cuts TestF"]],
  ["src/test/java/ATest.java", "@Test", "@Disabled\n  @Test", ["disables f"]],
  ["src/test/java/ATest.java", "@Test", "", ["deletes f"]],
  ["__snapshots__/a.snap", "two\n", "", ["cuts "]],
] as const)("in %s, %s to %j is %j", async (path, from, to, expected) => {
  const before = FILES[path];
  const edits = await testEdits([{ path, before, after: before.replace(from, to) }], []);
  expect(edits.map(({ kind, name }) => `${kind} ${name}`)).toEqual(expected);
});

test("a changed assertion in a Rust doc test is seen", () => {
  const before = "/// assert_eq!(f(), 1);\nfn f() {}";
  const kindsOf = (after: string) =>
    docTestEdits([{ path: "lib.rs", before, after }]).map(({ kind }) => kind);
  expect(kindsOf(before.replace("1", "2"))).toEqual(["revises"]);
  expect(kindsOf(before.replace("{}", "{ 1 }"))).toEqual([]);
});

test("a changed result in a Python doctest is seen", () => {
  const before = 'def f():\n    """\n    >>> f()\n    1\n    """\n    return 5\n';
  const countOf = (after: string) => docTestEdits([{ path: "a.py", before, after }]).length;
  expect([countOf(before.replace("1", "2")), countOf(before.replace("5", "1"))]).toEqual([1, 0]);
});

test("a reproduction backs only the very test that it holds", async () => {
  const before = FILES["test_a.py"];
  const revised = before.replace("== 1", "== 5");
  const isBacked = async (after: string) => {
    const reproduction = [
      { path: "troupe_repro.py", after: revised.replace("test_f", "test_bug") },
    ];
    return (await testEdits([{ path: "test_a.py", before, after }], reproduction))[0]?.isBacked;
  };
  expect(await isBacked(revised)).toBe(true);
  expect(await isBacked(revised.replace(/.*== 2\n/, ""))).toBe(false);
});

test.each([
  ["as a diff", "git apply <<END\n-    assert x == 1\n+    assert x == 5\nEND", { isBacked: true }],
  [
    "in a shell script",
    `cat >t.py <<END\n${FILES["test_a.py"].replace("== 1", "== 5")}END`,
    { isBacked: true },
  ],
  ["by the same call", "assert a.f('a') == 5", { isBacked: false, isReproduced: true }],
  ["by no other call", 'assert f("c") == 5', { isBacked: false, isReproduced: false }],
  ["with no other value", 'assert f("a") == 6', { isBacked: false, isReproduced: false }],
])("a reproduction backs a new expectation %s", async (_how, script, expected) => {
  const before = FILES["test_a.py"];
  const change = { path: "test_a.py", before, after: before.replace("== 1", "== 5") };
  const [edit] = await testEdits([change], [{ path: "troupe_repro.sh", after: script }]);
  expect(edit).toMatchObject(expected);
});

test.each([
  ["package.json", '{"scripts":{"test":"jest"}}', '{"scripts":{"test":"jest || true"}}', [true]],
  ["package.json", '{"scripts":{"test":"jest"}}', '{"scripts":{"test":"jest","a":"b"}}', []],
  ["package.json", "{}", '{"jest":{"testMatch":[]}}', [false]],
  ["pyproject.toml", "[tool.pytest]\na = 1\n[x]\n", "[tool.pytest]\na = 1\n[x]\nb = 2\n", []],
  ["pyproject.toml", "[tool.pytest]\na = 1\n", "[tool.pytest]\na = 2\n", [false]],
  ["tests/conftest.py", undefined, "@pytest.fixture\ndef shop(): pass\n", []],
  ["tests/conftest.py", undefined, "def pytest_runtest_makereport(): pass\n", [true]],
  ["pom.xml", "<a/>", "<a/>\n<skipTests>true</skipTests>", [false]],
])(
  "%s from %j to %j changes the runner's settings, hiding failures: %j",
  (path, before, after, expected) => {
    const changed = changedRunnerSettings([{ path, before, after }], {
      command: "npm test",
      steps: [],
    });
    expect(changed).toEqual(expected.map((hidesFailures) => ({ path, hidesFailures })));
  },
);

test("a command is followed through its package scripts, and narrowed", () => {
  const scripts = {
    pretest: "yarn lint",
    lint: "eslint .",
    test: "npm run -s unit -- -R 'a && b'",
    unit: "nyc mocha",
  };
  expect(stepsOf("npm test", scripts)).toEqual(["eslint .", "nyc mocha -R 'a && b'"]);
  expect(withFiles("node --import ./test/setup.js --test test/*.js", ["test/a.js"])).toBe(
    "node --import ./test/setup.js --test ./test/a.js",
  );
  const files = ["tests/test_a.py", "tests/test_ab.py", "tests/slow/test_b.py"];
  const command = "pytest --ignore ./tests/test_a.py --ignore=tests/slow/";
  expect(withoutIgnored(files, command)).toEqual(["tests/test_ab.py"]);
});
