import { expect, test, vi } from "vitest";
import { scriptedModel } from "../../../src/app/testing.ts";
import { ModelError } from "../../../src/team/model.ts";
import { isFullSuite } from "../../support/needs.ts";
import { describeSandboxed } from "../../support/sandbox.ts";
import { held } from "../../threads/support.ts";
import {
  ADDS_TEST,
  APPROVES,
  applied,
  BREAKS,
  body,
  CLAMP,
  call,
  GUARD,
  MISSES,
  openFix,
  REPORT,
  REPRODUCES,
  rejects,
  shown,
  submit,
  TEST,
} from "./fix-script.ts";

const coder = (...steps) => scriptedModel({ Coder: [...steps, "Done."] });
const placeOf = (request, code: string) =>
  shown(request)
    .split(/^Patch (?=[A-H]$)/m)
    .slice(1)
    .find((patch) => patch.includes(code))?.[0];

// Each trial starts the test runner several times.
vi.setConfig({ testTimeout: 300_000 });

describeSandboxed("the fix team's selector", () => {
  test("drops what fails, merges what is the same, and adopts the winner of a shuffled vote", async () => {
    const ballot = (request) => submit({ best: placeOf(request, "max(len") });
    const twin = body(
      "    if not prices:  # none\n\n        return 0\n    return sum(prices)/len(prices)",
    );
    const models = { b: coder(BREAKS), c: coder(twin), d: coder(CLAMP) };
    const { shop, model, report, closing, postsOf, speakers } = await openFix(
      {
        Reproducer: REPRODUCES,
        Coder: [GUARD, TEST, "I added a guard."],
        Verifier: [APPROVES, APPROVES],
        Selector: [ballot, ballot, (request) => submit({ best: placeOf(request, "if not") })],
      },
      { models },
    );
    const result = await report(`candidates=4 ${REPORT}`);
    for (const each of [model, ...Object.values(models)]) each.assertDone();
    expect(shown(models.b.requests[0])).not.toContain("I added a guard");
    const places = model.requests.slice(-4, -1).map((request) => placeOf(request, "max(len"));
    expect(new Set(places)).toEqual(new Set(["A", "B"]));
    expect(shown(model.requests.at(-1))).toContain("+    return sum(prices) / max(len");
    expect(speakers()).toBe("RCVSV");
    expect(postsOf("Selector").at(-1)).toMatch(
      /1.*1 vote\n.*\(b\): ❌ it brings 1 new test failure\n.*the same as candidate 1\n.*2 votes/,
    );
    expect(closing()).toContain("✅ **Verified.**");
    expect(closing()).toContain("candidate 4 of 4; 1 dropped; 1 merged as equivalent; votes 2–1");
    expect(applied(shop, result.files[0].bytes).paths).toEqual(["cart.py", "test_cart.py"]);
    expect(Buffer.from(result.files[0].bytes).toString()).toMatch(/max\(len[\s\S]*test_empty/);
  });

  test.runIf(isFullSuite)(
    "replaces an empty patch, across a crash and a model that is down, with no vote",
    async () => {
      const pending = held("Lost.");
      const down = scriptedModel(() => new ModelError("setup", "The key was refused."));
      const other = coder(CLAMP, pending.step, call("read_file", { path: "cart.py" }));
      const { model, thread, closing, postsOf } = await openFix(
        { Reproducer: REPRODUCES, Coder: ["It looks right to me."], Verifier: ADDS_TEST },
        { models: { other, down } },
      );
      await thread.send("Ana", `@Troupe repo=shop ${REPORT}`);
      await pending.reached;
      await thread.restart();
      await thread.settled();
      // The worktree was removed when the thread was let go, so this came back from the store.
      expect(other.requests.at(-1)?.messages.at(-1)?.text).toContain("max(len");
      expect(postsOf("Selector").at(-1)).toContain("(down): ❌ The key was refused.");
      expect(closing()).toContain("candidate 2 of 3; 2 dropped");
      expect(closing()).toMatch(/✅ \*\*Verified[\s\S]*test_empty` fails before/);
      for (const each of [model, other]) each.assertDone();
    },
  );

  test.runIf(isFullSuite)(
    "hands over a patch as unverified when every candidate fails",
    async () => {
      const { model, report, closing } = await openFix({
        Reproducer: REPRODUCES,
        Coder: [MISSES, "Fixed.", "It is right.", BREAKS, "Fixed."],
      });
      await report(`candidates=2 ${REPORT}`);
      expect(closing()).toContain("❌ **Unverified:** the reproduction still fails");
      expect(closing()).toContain("none of 2 candidates passed");
      model.assertDone();
    },
  );

  test.runIf(isFullSuite)("ends unverified when the winner is rejected too", async () => {
    const { model, report, closing, speakers } = await openFix(
      {
        Reproducer: REPRODUCES,
        Coder: [GUARD, "Fixed.", "I stand by it.", MISSES, "Fixed."],
        Verifier: [
          rejects("It hides a fault."),
          rejects("It still does."),
          rejects("So does this."),
        ],
      },
      { models: { other: coder(CLAMP) } },
    );
    await report();
    model.assertDone();
    expect(speakers()).toBe("RCVCVSV");
    expect(closing()).toContain("**Unverified:** its review has not approved it");
    expect(closing()).toContain("**Objection:** So does this.");
  });
});
