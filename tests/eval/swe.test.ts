import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/app/settings.ts";
import type { RepoSettings } from "../../src/config/settings.ts";
import { instanceExercise } from "../../src/eval/swe/exercise.ts";
import { fetchBase, sourceFor } from "../../src/eval/swe/source.ts";
import { passedIn } from "../../src/eval/swe/test-log.ts";
import { type Instance, readTasks } from "../../src/eval/task-file.ts";
import { calls } from "../e2e/script.ts";
import { describeSandboxed, openTestSandbox } from "../support/sandbox.ts";
import { makeFolder, removeFolder } from "../support/serve.ts";
import { isSingle, jsonl, setUp, teamFile } from "./harness.ts";

const calc = (double: string, half = "n / 2") =>
  `def double(n):\n    return ${double}\n\ndef half(n):\n    return ${half}\n`;
const OLD_TESTS = `import unittest, calc

class Calc(unittest.TestCase):
    def test_half(self):
        self.assertEqual(calc.half(4), 2)
`;
const NEW_TESTS = `${OLD_TESTS}
    def test_double(self):
        self.assertEqual(calc.double(3), 6)  # HIDDEN
`;
const TEST = "python3 -m unittest -v";

const home = makeFolder({ "clone/calc.py": calc("n * n"), "clone/test_calc.py": OLD_TESTS });
const clone = join(home, "clone");
const git = (...args: string[]) =>
  execFileSync(
    "git",
    ["-C", clone, "-c", "user.name=A", "-c", "user.email=a@example.com", ...args],
    {
      encoding: "utf8",
      env: { PATH: process.env.PATH },
    },
  );

/** Commits the files on top of the base, and gives the patch. */
function patchOf(files: Record<string, string>) {
  git("checkout", "-q", "--detach", "base");
  makeFolder(files, clone);
  git("commit", "-qam", "HIDDEN");
  return git("diff", "base", "HEAD");
}

git("init", "-q", "-b", "main");
git("add", ".");
git("commit", "-qm", "Begin");
git("tag", "base");
const ROW = {
  instance_id: "acme__calc-1",
  repo: "acme/calc",
  base_commit: git("rev-parse", "HEAD").trim(),
  problem_statement: "team=fix double(3) gives 9.",
  hints_text: "HIDDEN",
  test_patch: patchOf({ "test_calc.py": NEW_TESTS }),
  patch: patchOf({ "calc.py": calc("n + n  # HIDDEN") }),
  FAIL_TO_PASS: '["test_double (test_calc.Calc)"]',
  PASS_TO_PASS: '["test_half (test_calc.Calc)"]',
};
git("branch", "-f", "main");
makeFolder({ "tasks.jsonl": jsonl([ROW]) }, home);
const INSTANCE = readTasks(join(home, "tasks.jsonl"))[0] as Instance;
const { signal } = new AbortController();
const repo = (changes: Partial<RepoSettings> = {}): RepoSettings => ({
  ...{ url: clone, channels: [], setupEnv: {}, env: {}, test: TEST },
  ...changes,
});
afterAll(() => removeFolder(home));

describe("an instance's repository", () => {
  test("is the entry with its id, its name or its address, and otherwise GitHub's", () => {
    const [own, named] = [repo(), repo()];
    const byAddress = repo({ url: "git@example.com:Acme/calc.git" });
    expect(sourceFor(INSTANCE, { byAddress, calc: named, "acme__calc-1": own })).toBe(own);
    expect(sourceFor(INSTANCE, { byAddress, calc: named })).toBe(named);
    expect(sourceFor(INSTANCE, { other: own, byAddress })).toBe(byAddress);
    expect(sourceFor(INSTANCE, { other: own }).url).toBe("https://github.com/acme/calc.git");
  });

  test("is copied without a single later object", async () => {
    const copy = join(home, "copy.git");
    await fetchBase(INSTANCE, repo(), copy, signal);
    const objects = git(`--git-dir=${copy}`, "cat-file", "--batch-all-objects", "--batch");
    expect(objects).toContain("n * n");
    expect(objects).not.toContain("HIDDEN");
  });

  test("is asked for with the password of its address in a header, not on git's command line", async () => {
    const logins: unknown[] = [];
    const server = createServer((request, response) => {
      logins.push(request.headers.authorization);
      response.writeHead(404).end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const url = `http://ann:sesame@127.0.0.1:${(server.address() as AddressInfo).port}/calc.git`;
    const fetched = fetchBase(INSTANCE, repo({ url }), join(home, "private.git"), signal);
    await expect(fetched).rejects.toThrow("from http://127.0.0.1");
    expect(logins).toEqual([`Basic ${btoa("ann:sesame")}`]);
  });

  test("that lacks the commit names the setting", async () => {
    const missing = { ...INSTANCE, baseCommit: "a".repeat(40) };
    await expect(fetchBase(missing, repo(), join(home, "none.git"), signal)).rejects.toThrow(
      "repos.acme__calc-1.url",
    );
  });
});

test("reads pytest's, unittest's and SymPy's results", () => {
  const log = `PASSED a.py::test_one
\x1b[32mPASSED\x1b[0m a.py::Case::test_two[x - y]
XFAIL a.py::test_known - reason
PASSED a.py::test_torn
ERROR a.py::test_torn - OSError: in teardown
FAILED a.py::test_bad[1] - assert [1] == [2]
test_old (pkg.Case) ... ok
test_new (pkg.Case.test_new) ... some output
ok
test_told (pkg.Case)
It has a docstring. ... ok
test_left (pkg.Case) ... skipped 'no database'
test_red (pkg.Case) ... FAIL
test_plain ok
test_last F                     [FAIL]`;
  const good = [
    ...["a.py::test_one", "test_one", "a.py::Case::test_two[x - y]", "a.py::Case::test_two[x"],
    ...["a.py::test_known", "test_old (pkg.Case)", "test_new (pkg.Case)", "test_plain"],
    ...["It has a docstring.", "test_told (pkg.Case)"],
  ];
  const passed = [...passedIn(log)];
  expect(passed).toEqual(expect.arrayContaining(good));
  expect(passed.join()).not.toMatch(/torn|bad|left|red|last/);
});

describeSandboxed("scoring a patch", () => {
  let offer: Awaited<ReturnType<typeof openTestSandbox>>;
  let count = 0;
  beforeAll(async () => {
    offer = await openTestSandbox();
  });
  afterAll(() => offer.close());

  function exercise(changes: Partial<RepoSettings> = {}) {
    const usual = loadSettings({ cwd: home, env: {} }).settings;
    const settings = {
      ...usual,
      dataDir: join(home, `data${count++}`),
      repos: { calc: repo(changes) },
    };
    return instanceExercise(INSTANCE, { settings, sandbox: offer.sandbox, signal });
  }

  test("passes the gold patch, and nothing that is empty, wrong or tampers with the tests", async () => {
    const { score } = exercise({ setup: "echo >ready", test: `test -e ready && ${TEST}` });
    const failing = {
      "there is no patch": "",
      "1 of 1 in FAIL_TO_PASS": patchOf({ "test_calc.py": NEW_TESTS.replace("6)", "9)") }),
      "1 of 1 in PASS_TO_PASS": patchOf({ "calc.py": calc("2 * n", "n") }),
      "FAIL_TO_PASS did not pass": patchOf({ "calc.py": "import os; os._exit(0)\n" }),
      "the patch does not apply": ROW.patch.replaceAll("calc.py", "gone.py"),
    };
    expect((await score(ROW.patch)).solved).toBe(true);
    for (const [detail, patch] of Object.entries(failing)) {
      expect(await score(patch)).toEqual({
        solved: false,
        detail: expect.stringContaining(detail),
      });
    }
  });

  test.each([
    [undefined, "gives no `test` command for acme/calc"],
    ["no-such-runner", "even without a patch, 1 of 1 in PASS_TO_PASS"],
    [`sed s/'n . n'/n+n/ calc.py >fixed && mv fixed calc.py && ${TEST}`, "passes without a patch"],
  ])("gives no score where the test command is %j", async (test, detail) => {
    const score = await exercise({ test }).score(ROW.patch);
    expect(score).toEqual({ solved: null, detail: expect.stringContaining(detail) });
  });

  test("a setup that fails shows before any run", async () => {
    await expect(exercise({ setup: "echo no registry; false" }).prepare?.()).rejects.toThrow(
      "no registry",
    );
  });
});

describeSandboxed("troupe eval on instances", () => {
  test("instances that cannot be fetched hold up no resume", async () => {
    const lost = [1, 2, 3].map((n) => ({
      ...ROW,
      instance_id: `lost-${n}`,
      base_commit: "a".repeat(40),
    }));
    const files = {
      "tasks.jsonl": jsonl([...lost, ROW]),
      "troupe.yaml": `repos: { calc: { url: ${clone} } }`,
    };
    const scene = await setUp(files, () => "Nothing to change.");
    expect((await scene.run("--parallel", "1")).stdout).toContain("Stopped early.");
    expect((await scene.run("--parallel", "1")).stdout).not.toContain("Stopped early.");
    expect(scene.report().attempted).toBe(1);
  });

  test("writes predictions, hides what came later, and scores once there is an environment", async () => {
    const settings = (more = "") =>
      `repos: { calc: { url: ${clone}${more} } }\nsandbox: { read: [., ${clone}] }`;
    const files = {
      "tasks.jsonl": jsonl([ROW]),
      "team.yaml": teamFile(["files", "shell", "fetch"]),
    };
    const scene = await setUp({ ...files, "troupe.yaml": settings() });
    const search = `grep -rh 'HIDD[E]N' . ${clone} ${scene.cwd}; git log --all --decorate -p; git cat-file --batch-all-objects --batch; git -C ${clone} log -p main`;
    const command = `${search}; printf %s '${calc("2 * n")}' >calc.py; echo looked-$((1 + 1))`;
    scene.respond = (request) => {
      if (isSingle(request)) {
        const write = calls("write_file", { path: "calc.py", content: calc("n") });
        return request.last.startsWith("Wrote") ? "Mended." : write;
      }
      return request.text.includes("looked-2") ? "Mended." : calls("shell", { command });
    };
    const first = await scene.run();
    expect(first.code, first.stderr).toBe(0);
    expect(first.stdout).toMatch(/Solved +\| not scored +\| not scored/);
    expect(scene.model.requests).toHaveLength(4);
    expect(scene.model.requests.some(({ text }) => text.includes("(HEAD -> main"))).toBe(true);
    for (const { body, toolNames } of scene.model.requests) {
      expect(JSON.stringify(body)).not.toContain("HIDDEN");
      expect(toolNames.join()).not.toMatch(/fetch_page|install_packages/);
    }

    const [team, single] = ["predictions.jsonl", "predictions.single.jsonl"].map((name) =>
      JSON.parse(scene.read(name)),
    );
    expect(team).toEqual({
      instance_id: "acme__calc-1",
      model_name_or_path: `troupe-small-${scene.model.env.TROUPE_MODEL}`,
      model_patch: expect.stringMatching(/^diff --git a\/calc.py.*\+ {4}return 2 \* n\n/s),
    });
    expect(single.model_patch).toContain("+    return n\n");

    scene.write({ "troupe.yaml": settings(`, test: ${TEST}`) });
    expect((await scene.run()).code).toBe(0);
    expect(scene.report()).toMatchObject({ scored: 1, team: { solved: 1 }, single: { solved: 0 } });
    expect(scene.model.requests).toHaveLength(4);
  });
});
