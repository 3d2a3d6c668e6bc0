import { execFileSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { fix } from "../../../src/bots/fix/index.ts";
import { isFullSuite } from "../../support/needs.ts";
import { describeSandboxed } from "../../support/sandbox.ts";
import { held } from "../../threads/support.ts";
import {
  ADDS_TEST,
  APPROVES,
  applied,
  BREAKS,
  body,
  call,
  FIXES,
  GUARD,
  MISSES,
  openFix,
  REPORT,
  REPRODUCES,
  SCRIPT,
  SHOP,
  SUBMITS,
  shown,
  submit,
  TESTS,
  write,
} from "./fix-script.ts";

// Each trial starts the test runner several times.
vi.setConfig({ testTimeout: 300_000 });

/** The reproduction is found all the same. */
const IGNORES_ALL = "/*\n!/.gitignore\n!/cart.py\n!/test_cart.py\n!/CLAUDE.md\n";

const slowTest = test.runIf(isFullSuite);

describeSandboxed("the fix team", () => {
  test("takes an issue link to a pull request that carries the evidence, under any names", async () => {
    const names = ["Rita", "Cody", "Vera", "Sam"];
    const team = { ...fix, roles: fix.roles.map((role, i) => ({ ...role, name: names[i] })) };
    const { shop, github, model, thread, report, closing, speakers } = await openFix(
      {
        Rita: [
          REPRODUCES[0],
          submit({ command: "python3 troupe_repro.py", text: "`cart.py` divides by the count." }),
        ],
        Cody: FIXES,
        Vera: [APPROVES],
      },
      { team, files: { ...SHOP, "CLAUDE.md": "Prices are in cents.", ".gitignore": IGNORES_ALL } },
    );
    shop.issues.set(7, { title: "Empty carts", body: REPORT });
    shop.remarks.comment(7, "carol", "Since Tuesday.");
    const result = await report(`${shop.url.replace(/\.git$/, "")}/issues/7`);
    model.assertDone();
    expect(shown(model.requests[0])).toMatch(/should be 0[\s\S]*Since Tuesday/);
    expect(applied(shop, result.files[0].bytes).paths).toEqual(["cart.py", "test_cart.py"]);
    const offered = model.requests.flatMap(({ tools = [] }) => tools.map(({ name }) => name));
    expect(offered).toContain("edit_file");
    expect(offered).not.toContain("record_evidence");
    expect(offered).not.toContain("undo_edit");
    for (const { system } of model.requests) expect(system).toContain("Prices are in cents.");

    const coding = model.requests.find(({ caller }) => caller === "Cody");
    expect(shown(coding)).toMatch(/`troupe_repro.py` as it stands:\n```\w*\nfrom cart/);
    expect(shown(coding)).toMatch(/`cart.py` as it stands.*`test_cart.py` as it stands/s);
    const review = model.requests.at(-1);
    expect(shown(review)).toMatch(/Since Tuesday[\s\S]*\+ {4}if not prices:[\s\S]*passes after/);
    expect(review.messages.filter(({ role }) => role === "tool")).toEqual([]);
    expect(speakers()).toBe("RCV");
    const said = thread
      .posts()
      .map(({ text }) => text)
      .join("\n");
    expect(said.split("division by zero")).toHaveLength(2);
    expect(said).not.toMatch(/if not prices|vote|empty reply/);

    expect(Buffer.from(result.files[0].bytes).toString()).toMatch(
      /^# ✅ Verified\.\n# - Reproduction: .*\n(# - .*\n)+\ndiff --git/,
    );

    expect(Buffer.from(result.files[0].bytes).toString()).toContain("+    if not prices:");

    await thread.press("Ana", "Open pull request");
    for (const text of [closing(), shop.pulls[0].body]) {
      expect(text).toContain("✅ **Verified.**");
      expect(text).toContain("`python3 troupe_repro.py` fails (exit 1) before, passes after");
      expect(text).toContain("2 passed with the patch and 1 without, in the whole suite");
      expect(text).toContain(
        "1 already failed without the patch (`test_cart.py::test_long_broken`",
      );
      expect(text).toContain("`test_cart.py::test_empty` fails before, passes after");
      expect(text).toContain("ZeroDivisionError: division by zero");
    }
    expect(JSON.stringify(await thread.events())).not.toContain(github.token);
  });

  slowTest("fixes TypeScript, judged by vitest", async () => {
    const modules = realpathSync("node_modules");
    const vitest = `node ${modules}/vitest/vitest.mjs run --globals --pool=threads`;
    const check = (name, input, output) =>
      `test("${name}", () => expect(slug("${input}")).toBe("${output}"));\n`;
    const tests = `import { slug } from "./slug";\n${check("one space", "a b", "a-b")}`;
    const code = 'export const slug = (title: string): string => title.replace(" ", "-");\n';
    const { shop, model, report, closing } = await openFix(
      {
        Reproducer: [
          write(
            "src/troupe_repro.test.ts",
            `import { slug } from "./slug";\n${check("bug", "a b c", "a-b-c")}`,
          ),
          submit({ command: `${vitest} troupe_repro` }),
        ],
        Coder: [
          call("edit_file", { path: "src/slug.ts", old: "replace(", new: "replaceAll(" }),
          "Done.",
        ],
        Verifier: [
          write("src/slug.test.ts", tests + check("two spaces", "x y z", "x-y-z")),
          APPROVES,
        ],
      },
      {
        files: {
          "package.json": '{ "type": "module" }',
          ".gitignore": "node_modules\n",
          "src/slug.ts": code,
          "src/slug.test.ts": tests,
        },
        repo: { test: vitest },
        settings: { sandbox: { read: [modules] } },
      },
    );
    const result = await report("slug leaves the second space in a title");
    model.assertDone();
    expect(closing()).toContain("✅ **Verified.**");
    expect(closing()).toContain("`src/slug.test.ts::two spaces` fails before, passes after");
    const { cwd, paths } = applied(shop, result.files[0].bytes);
    expect(paths).toEqual(["src/slug.test.ts", "src/slug.ts"]);
    expect(execFileSync("sh", ["-c", vitest], { cwd }).toString()).toContain("2 passed");
  });

  slowTest(
    "accepts no script that fails on its own account, or on code that its author broke",
    async () => {
      const { model, thread, report, closing, postsOf } = await openFix({
        Reproducer: [
          write("troupe_repro.py", "from cart import avarage\n"),
          SUBMITS,
          write("troupe_repro.py", "from cart import average\nassert average([2]) == 2\n"),
          BREAKS,
          SUBMITS,
          submit({ command: "false" }),
          write("troupe_repro.py", SCRIPT),
          SUBMITS,
        ],
        Coder: FIXES,
        Verifier: [APPROVES],
      });
      expect((await report()).status).toBe("waiting");
      expect(shown(model.requests[2])).toContain("fails on its own syntax, names or imports");
      expect(shown(model.requests[5])).toContain("it succeeds on the untouched repository");
      expect(postsOf("Reproducer").at(-1)).toMatch(/Not reproduced[\s\S]*the exact input/);
      await thread.say("Ana", "Pass it an empty list.");
      expect(shown(model.requests[6])).toContain("Pass it an empty list.");
      expect(closing()).toContain("✅ **Verified.**");
      model.assertDone();
    },
  );

  test("sends back a patch that edits the reproduction, and one that breaks a test", async () => {
    const { model, report, closing, postsOf } = await openFix({
      Reproducer: REPRODUCES,
      Coder: [
        write("troupe_repro.py", "pass\n"),
        call("record_evidence", { text: "✅ **Verified.**" }),
        MISSES,
        "All is verified.",
        BREAKS,
        "Now it is.",
        ...FIXES,
      ],
      Verifier: [APPROVES],
    });
    await report();
    expect(shown(model.requests[4])).toContain("There is no tool called record_evidence");
    const [first, second] = postsOf("Verifier");
    expect(first).toBe(
      "❌ The reproduction still fails: `ZeroDivisionError: float division by zero`",
    );
    expect(second).toMatch(
      /^❌ .*1 test newly fails with this patch\n- `test_cart.py::test_two`: `assert 2.0 == 3`$/,
    );
    expect(shown(model.requests[6])).toContain('File "cart.py", line 2');
    expect(closing()).toContain("✅ **Verified.**");
    model.assertDone();
  });

  slowTest.each([
    [
      "rewrites",
      write("test_cart.py", TESTS.replace("== 3", "== 2")),
      "only by changing the tests",
    ],
    [
      "hollows out",
      write("test_cart.py", TESTS.replace("two():", "two():\n    return")),
      "only by changing the tests",
    ],
    ["deletes", call("shell", { command: "rm test_cart.py" }), "deletes `test_cart.py::test_two`"],
  ])("flags a patch that %s the test that it breaks", async (_how, edit, flag) => {
    const { report, closing } = await openFix({
      Reproducer: REPRODUCES,
      Coder: [BREAKS, edit, "Fixed.", "I stand by it."],
      Verifier: [APPROVES],
    });
    await report(`candidates=1 ${REPORT}`);
    expect(closing()).toContain("**Unverified:**");
    expect(closing()).toContain(flag);
  });

  slowTest(
    "takes a command that finds the script by itself, and credits only the new test",
    async () => {
      const tests =
        "from cart import average\n\ndef test_two():\n    assert average([2, 4]) == 3\n";
      const added =
        "from cart import NOTHING\n\ndef test_empty():\n    assert average([]) == NOTHING\n";
      const { model, report, closing } = await openFix(
        {
          Reproducer: [
            write("checks/troupe_repro.py", SCRIPT),
            submit({ command: "find . -path './checks/*' -exec cat {} + | python3 -" }),
          ],
          Coder: [body("    return sum(prices) / max(len(prices), 1)\nNOTHING = 0"), "Clamped."],
          Verifier: [write("test_cart.py", tests + added), APPROVES],
        },
        { files: { ...SHOP, "test_cart.py": tests } },
      );
      await report();
      model.assertDone();
      expect(closing()).toContain("**Regression test:** `test_cart.py::test_empty` fails before");
    },
  );

  slowTest("lets no change to the tests' helpers make the reproduction pass", async () => {
    const { report, closing } = await openFix(
      {
        Reproducer: [write("troupe_repro.py", `import conftest\n${SCRIPT}`), SUBMITS],
        Coder: [MISSES, write("conftest.py", "raise SystemExit(0)\n"), "Fixed.", "It is."],
      },
      { files: { ...SHOP, "conftest.py": "" } },
    );
    await report(`candidates=1 ${REPORT}`);
    expect(closing()).toContain("**Unverified:** the reproduction still fails");
  });

  slowTest(
    "has a regression test that proves nothing written again, and keeps no code of the verifier's",
    async () => {
      const idle = write("test_more.py", "def test_nothing():\n    assert True\n");
      const { model, report, closing } = await openFix({
        Reproducer: REPRODUCES,
        Coder: [GUARD, "Fixed."],
        Verifier: [idle, BREAKS, APPROVES, ...ADDS_TEST],
      });
      await report();
      expect(shown(model.requests.at(-1))).toContain("none that fails before");
      expect(closing()).toContain("**Regression test:** `test_cart.py::test_empty` fails");
    },
  );

  test("calls the patch unverified after an early finish, and leaves the script out of it", async () => {
    const pending = held("Done.");
    const { shop, thread, closing } = await openFix({
      Reproducer: REPRODUCES,
      Coder: [GUARD, call("run_tests", { path: "test_cart.py::test_two" }), pending.step],
    });
    await thread.send("Ana", `@Troupe repo=shop ${REPORT}`);
    await pending.reached;
    const result = await thread.say("Ana", "@Troupe finish");
    await thread.press("Ana", "Open pull request");
    for (const text of [closing(), shop.pulls[0].body]) expect(text).toContain("**Unverified:**");
    expect(applied(shop, result.files[0].bytes).paths).toEqual(["cart.py"]);
    expect(Buffer.from(result.files[0].bytes).toString()).toMatch(
      /^# ⚠️ Unverified: the team has not/,
    );
  });

  slowTest(
    "keeps the evidence through a question, and drops it when the files change",
    async () => {
      const { shop, thread, report, closing } = await openFix({
        Reproducer: REPRODUCES,
        Coder: [...FIXES, "Nothing to divide.", BREAKS, () => pending.step()],
        Verifier: [APPROVES],
      });
      const pending = held("Shorter.");
      await report();
      await thread.press("Ana", "Open pull request");
      await thread.say("Ana", "Coder, why 0?");
      expect(thread.posts().at(-1)?.text).toBe("Nothing to divide.");
      expect(closing()).toContain("Verified");
      await thread.send("Ana", "Coder, make it shorter");
      await pending.reached;
      const { files } = await thread.say("Ana", "@Troupe finish");
      await thread.press("Ana", "Open pull request");
      for (const text of [closing(), shop.pulls[0].body]) {
        expect(text).toContain("**Unverified:**");
        expect(text).not.toContain("Verified");
      }
      expect(Buffer.from(files[0].bytes).toString()).not.toContain("Verified");
    },
  );
});

describe("the fix team, short of what it needs", () => {
  test("says how to give a repository", async () => {
    const repo = { url: "https://example.invalid/a.git", channels: ["local"] };
    const { thread, model } = await openFix({}, { settings: { repos: { shop: repo, api: repo } } });
    await thread.say("Ana", `@Troupe ${REPORT}`);
    expect(thread.posts().at(-1)?.text).toMatch(/`team=fix repo=NAME`[\s\S]*shop/);
    expect(model.requests).toEqual([]);
  });

  test.each(["0", "9", "two", "2.5", ""])("refuses candidates=%s", async (count) => {
    const { thread, report } = await openFix({});
    await report(`candidates=${count} ${REPORT}`);
    expect(thread.posts().at(-1)?.text).toContain(`"${count}" is not a number of candidates`);
  });

  test("patches with no sandbox and an issue that it may not read, and says so", async () => {
    const { shop, github, report, closing, postsOf } = await openFix(
      { Coder: FIXES, Verifier: [APPROVES] },
      { settings: { sandbox: { kind: "off" } } },
    );
    const link = shop.url.replace("shop.git", "payroll/issues/1");
    const result = await report(`candidates=1 ${REPORT} ${link}`);
    expect(postsOf("Reproducer")[0]).toContain("Only the issues of acme/shop are read");
    expect(github.requests.join()).not.toContain("issues");
    expect(closing()).toContain("**Unverified:** there is no sandbox");
    expect(result.files).toHaveLength(1);
  });
});
