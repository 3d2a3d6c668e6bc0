import { expect, test, vi } from "vitest";
import { describeSandboxed } from "../../support/sandbox.ts";
import { APPROVES, call, FIXES, openFix, REPRODUCES } from "./fix-script.ts";

// The trial starts the test runner several times.
vi.setConfig({ testTimeout: 300_000 });

describeSandboxed("a question in a finished fix thread", () => {
  test("gets one answer from the coder, and the evidence stands", async () => {
    const { model, thread, report, shop } = await openFix({
      Reproducer: [...REPRODUCES],
      Coder: [...FIXES, call("shell", { command: "rm cart.py" }), "Callers add it to a total."],
      Verifier: [APPROVES],
    });
    await report();
    const posts = thread.posts().length;
    await thread.say("Ana", "@Troupe Why 0 and not None?");
    expect(thread.posts().slice(posts)).toMatchObject([
      { from: "Coder", text: "Callers add it to a total." },
    ]);
    expect(JSON.stringify(model.requests.at(-1).messages)).toContain("if not prices");
    await thread.press("Ana", "Open pull request");
    expect(shop.pulls[0].body).toContain("Verified");
    model.assertDone();
  });
});
