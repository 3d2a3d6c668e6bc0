import { expect, test, vi } from "vitest";
import { company } from "../../src/bots/company/index.ts";
import { dev } from "../../src/bots/dev/index.ts";
import { defineTeam, USER_REQUIREMENT } from "../../src/bots/library/index.ts";
import { isFullSuite } from "../support/needs.ts";
import { describeSandboxed } from "../support/sandbox.ts";
import * as firm from "./company/company-script.ts";
import {
  APPROVES,
  applied,
  CLAMP,
  call,
  FIXES,
  GUARD,
  openFix,
  REPRODUCES,
  SHOP,
  SUBMITS,
  shown,
  submit,
  TEST,
  write,
} from "./fix/fix-script.ts";

vi.setConfig({ testTimeout: 300_000 });

const NO_SANDBOX = { sandbox: "off" };
const RENAMED = "def average(items):\n    return sum(items) / len(items)\n";
const RESOLVES = write(
  "cart.py",
  "def average(items):\n    return sum(items) / max(len(items), 1)\n",
);
const describes = (args: object) => call("describe_change", args);
const together = (...replies) => ({ toolCalls: replies.flatMap(({ toolCalls }) => toolCalls) });
const work = { name: "Work", prompt: "Do it.", tools: ["files", "test"] };
const alone = defineTeam({
  name: "alone",
  description: "One agent.",
  supervisor: { mode: "sop" },
  roles: [{ name: "Gail", goal: "Do it.", watch: [USER_REQUIREMENT], actions: [work] }],
});

test("the writer words the pull request by the repository's conventions, with no call of its own", async () => {
  const secret = "Initech will leave us over this bug by Friday";
  const first = {
    title: "fix(cart): average an empty cart as 0",
    description: `## Why\nIt divided by zero. Note that ${secret.slice(0, -10)}.`,
    commit: "fix(cart): guard the division\n\nAn empty cart has no prices.",
  };
  const { shop, thread, model } = await openFix(
    {
      Alice: [
        together(GUARD, describes(first), submit({ text: "Guarded." })),
        together(CLAMP, describes({ commit: "refactor(cart): clamp" }), submit({ text: "Short." })),
      ],
      Bob: [TEST, "Tested.", "They stand."],
      Charlie: [APPROVES, APPROVES],
    },
    { team: dev, settings: NO_SANDBOX },
  );
  shop.commit(
    { ".github/PULL_REQUEST_TEMPLATE.md": "## Why\n" },
    { message: "chore: add a template" },
  );
  await thread.say("Ana", `@Troupe repo=shop ok fix #7\nHurry. ${secret}! Thanks.`);
  expect(shown(model.requests[0])).toMatch(
    /describe_change.*(chore: add a template|git log).*## Why/s,
  );
  expect(shown(model.requests.at(-1))).not.toContain("describe_change");
  await thread.press("Ana", "Open pull request");
  await thread.say("Ana", "@Troupe team=dev make it shorter");
  await thread.say("Ana", "@Troupe approve");
  const [pull] = shop.pulls;
  expect(pull.title).toBe(first.title);
  expect(pull.body).toMatch(/## Why\nIt divided by zero\.\n\nCloses #7\n.*Unverified/s);
  expect(pull.body).not.toMatch(/Initech|shorter|ok fix/);
  expect(shop.commits(pull.head)).toEqual([
    "fix(cart): guard the division",
    "refactor(cart): clamp",
  ]);
  model.assertDone();
});

test("an agent that leaves a conflict is sent back, and markers are never offered", async () => {
  const { shop, thread, model, report, closing } = await openFix(
    { Gail: [GUARD, "Done.", "Nothing to do.", "Still nothing.", RESOLVES, "Resolved."] },
    { team: alone, settings: NO_SANDBOX },
  );
  await report("ok fix it");
  await thread.press("Ana", "Open pull request");
  const [pull] = shop.pulls;
  expect(pull.title).toBe("Update cart.py");
  shop.commit({ "cart.py": RENAMED });
  await thread.say("Ana", "@Troupe team=alone tidy up");
  expect(shown(model.requests[2])).toContain("`cart.py` has conflict markers");
  expect(closing()).toContain("conflict is unresolved in `cart.py`");
  await thread.say("Ana", "@Troupe team=alone resolve it");
  await thread.say("Ana", "@Troupe approve");
  expect(shop.file("cart.py", pull.head)).toContain("max(len(items), 1)");
  expect(shop.isMergeable(pull)).toBe(true);
  model.assertDone();
});

test("a follow-up goes on when the server refuses, and says so", async () => {
  const { github, thread, report } = await openFix(
    { Gail: [GUARD, "Done.", CLAMP, "Shorter."] },
    { team: alone, settings: NO_SANDBOX },
  );
  await report();
  await github.close();
  const result = await thread.say("Ana", "@Troupe team=alone make it shorter");
  expect(
    thread
      .posts()
      .map(({ text }) => text)
      .join(),
  ).toContain("goes on without any newer commits");
  expect(Buffer.from(result.files[0].bytes).toString()).toContain("max(len");
});

describeSandboxed("after a merge", () => {
  const slowTest = test.runIf(isFullSuite);

  slowTest(
    "the fix team resolves the base's conflict, and proves the patch against that base",
    async () => {
      const { shop, thread, model, report, closing } = await openFix({
        Reproducer: [...REPRODUCES, SUBMITS],
        Coder: [
          ...FIXES,
          "Nothing to do.",
          together(RESOLVES, call("shell", { command: "git log -1 --format=%s; git diff --stat" })),
          "Resolved.",
        ],
        Verifier: [APPROVES, APPROVES],
      });
      await report();
      await thread.press("Ana", "Open pull request");
      const [pull] = shop.pulls;
      shop.commit({ "test_more.py": "def test_more():\n    assert True\n" }, { branch: pull.head });
      const moved = { "cart.py": RENAMED, "test_main.py": "def test_main():\n    assert True\n" };
      shop.commit(moved, { message: "Rename prices" });
      const { files } = await thread.say("Ana", "@Troupe team=fix it conflicts now");
      model.assertDone();
      const [seen] = model.requests.filter(({ caller }) => caller === "Coder").slice(-1);
      expect(seen.messages.at(-1).text).toMatch(/Rename prices.*3 files changed/s);
      expect(applied(shop, files[0].bytes).paths).toEqual([
        "cart.py",
        "test_cart.py",
        "test_more.py",
      ]);
      await thread.say("Ana", "@Troupe approve");
      for (const text of [closing(), pull.body])
        expect(text).toMatch(/✅ \*\*Verified.*4 passed with the patch and 2 without/s);
      expect(shop.isMergeable(pull)).toBe(true);
    },
  );

  const scripts = {
    dev: {
      Alice: [GUARD, "Done.", "Nothing to do."],
      Bob: [TEST, "Tested."],
      Charlie: [APPROVES, APPROVES],
    },
    company: firm.inTurn(firm.FIRST, {
      Paula: ["No change."],
      Erin: ["Nothing to do."],
      Quinn: [firm.APPROVAL],
    }),
    alone: { Gail: [GUARD, TEST, "Done.", "Nothing to do.", call("run_tests", {}), "Ran."] },
  };
  slowTest.each([dev, company, alone])("the $name team runs the tests again", async (team) => {
    const { shop, thread, model, report, closing } = await openFix(scripts[team.name], {
      team,
      files: SHOP,
    });
    await report();
    shop.commit({ "test_main.py": "def test_main():\n    assert True\n" });
    await thread.say("Ana", `@Troupe team=${team.name} merge main`);
    model.assertDone();
    expect(closing()).toMatch(team === company ? /4 passed/ : /3 passed/);
  });
});
