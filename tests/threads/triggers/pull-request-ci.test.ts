import { expect, test } from "vitest";
import { describeSandboxed } from "../../support/sandbox.ts";
import { LOG, openPull, write } from "./pull-request-rig.ts";

describeSandboxed("a followed pull request's CI", () => {
  test("is mended from its log twice, through workflow runs, and then the team asks", async () => {
    const p = await openPull({ lacking: ["Checks: read"] });
    for (const content of ["one\n", "two\n", "three\n"]) {
      p.replies.push(write(content), "Mended.");
      p.fail();
      await p.poll();
    }
    expect(p.shown()).toContain("FAILED: api.txt has no status name");
    expect(p.pushed()).toBe("two\n");
    expect(p.last()).toContain("2 rounds for CI");
    await p.say(p.ana, "@Troupe yes, please mend that too");
    expect(p.pushed()).toBe("three\n");
    expect(await p.rounds()).toHaveLength(2);
    p.fail();
    await p.poll();
    expect(await p.rounds()).toHaveLength(3);
  });

  test("a failure of the base, or one that is not the patch's, is told once", async () => {
    const p = await openPull();
    p.shop.ci.check(p.shop.tip(), "docs", "failure");
    p.replies.push("The runner ran out of disk, which is not the patch's doing.");
    p.fail("docs");
    p.fail("build", "No space left after 31s");
    await p.poll();
    p.replies.push(write("409\n"), "Done.");
    await p.say(p.ana, "@Troupe make it 409 instead");
    p.fail("docs");
    p.fail("build", "No space left after 47s");
    await p.poll();
    expect(p.said(/fails on the base branch too/)).toHaveLength(1);
    expect(await p.rounds()).toHaveLength(1);
  });

  test("a check with no log is taken up again after a round that changed nothing", async () => {
    const p = await openPull();
    p.replies.push("There is no log to go by.");
    p.shop.ci.status(p.head(), "buildkite", "failure", "Build #123 failed");
    await p.poll();
    p.replies.push(write("409\n"), "Done.");
    await p.say(p.ana, "@Troupe make it 409 instead");
    p.shop.ci.status(p.head(), "buildkite", "failure", "Build #124 failed");
    await p.poll();
    expect(await p.rounds()).toHaveLength(2);
  });

  test("a round asks before it pushes the removal of a test that only the pull request has", async () => {
    const p = await openPull();
    const [kept, strict] = [
      "def test_one():\n    assert 1\n",
      "def test_two():\n    assert 2 == 3\n",
    ];
    p.shop.commit({ "tests/test_api.py": kept + strict }, { branch: p.pull.head });
    p.comment("Make CI green.");
    p.replies.push(write(kept, "tests/test_api.py"), "Done.");
    await p.poll();
    expect(p.last()).toContain("removes or skips checks in `tests/test_api.py`");
    expect(p.pushed("tests/test_api.py")).toContain("test_two");
  });

  test("a round asks before it pushes what the tests say nothing about", async () => {
    const p = await openPull({ repo: { test: "false" } });
    p.fail();
    p.replies.push(write("409\n"), "Mended.");
    await p.poll();
    expect(p.last()).toContain("the tests could not be compared");
    expect(p.pushed()).toBe("422\n");
  });

  test("on a person's commit the team asks first, and forgets a failure that is overtaken", async () => {
    const p = await openPull();
    const push = (content) => p.shop.commit({ "api.txt": content }, { branch: p.pull.head });
    push("oops\n");
    p.fail();
    await p.poll();
    expect(p.last()).toContain("someone else pushed");
    push("better\n");
    await p.poll();
    await p.press(p.ana, "Carry on");
    expect(await p.rounds()).toEqual([]);

    p.fail("lint", LOG);
    await p.poll();
    p.replies.push(write("best\n"), "Mended.");
    await p.say(p.ana, "@Troupe approve");
    expect(p.pushed()).toBe("best\n");
  });

  test("a token that can read no CI is named once, and a rate limit loses nothing", async () => {
    const p = await openPull({ lacking: ["Checks: read", "Actions: read"] });
    await p.poll();
    p.shop.ci.status(p.head(), "jenkins", "failure", "3 tests failed");
    p.github.rate.retryAfter = 1;
    await expect.poll(() => p.poll().then(p.shown)).toContain("3 tests failed");
    expect(p.said(/CI is unknown.*"Actions: read"/)).toHaveLength(1);
  });
});
