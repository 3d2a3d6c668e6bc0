import { expect, test, vi } from "vitest";
import { fix } from "../../../src/bots/fix/index.ts";
import { isFullSuite } from "../../support/needs.ts";
import { describeSandboxed } from "../../support/sandbox.ts";
import { held } from "../../threads/support.ts";
import {
  APPROVES,
  body,
  CLAMP,
  COMMAND,
  FIXES,
  GUARD,
  openFix,
  REPORT,
  REPRODUCES,
  rejects,
  SCRIPT,
  SUBMITS,
  shown,
  submit,
  write,
} from "./fix-script.ts";

// Each trial starts the test runner several times.
vi.setConfig({ testTimeout: 300_000 });

const slowTest = test.runIf(isFullSuite);
const NONE = body("    return sum(prices) / len(prices) if prices else None");
const EXPECTS_NONE = [
  write("troupe_repro.py", SCRIPT.replace("== 0", "is None")),
  submit({ command: COMMAND, text: "The script now expects None." }),
];

describeSandboxed("the fix team in conversation", () => {
  test("waits each time that the reproducer asks the people something", async () => {
    const { model, thread, report, postsOf } = await openFix({
      Reproducer: [
        "Which version do you run?",
        write("troupe_repro.py", SCRIPT),
        submit({ command: COMMAND, text: "Should it be 0 or None?", next: "HUMAN" }),
        SUBMITS,
      ],
      Coder: [submit({ text: "May I change the signature?", next: "HUMAN" })],
    });
    expect((await report()).status).toBe("waiting");
    expect((await thread.say("Ana", "The newest.")).status).toBe("waiting");
    expect(model.requests.map(({ caller }) => caller)).not.toContain("Coder");
    expect((await thread.say("Ana", "Zero.")).status).toBe("waiting");
    expect(postsOf("Reproducer")).toEqual([
      "Which version do you run?",
      "Should it be 0 or None?",
      "It divides by the count.",
    ]);
    expect(shown(model.requests.at(-1))).toMatch(/0 or None\?[\s\S]*Zero\./);
    model.assertDone();
  });

  test("sends a rejected or unclear review back to the coder, and never calls it verified", async () => {
    const pending = held("Lost.");
    const doubt = "Approved\n\nOn second look this hides bad data. Do not merge.";
    const swallows = body(
      "    try:\n        return sum(prices) / len(prices)\n    except Exception:\n        return 0",
    );
    const { model, thread, closing, speakers, postsOf } = await openFix({
      Reproducer: REPRODUCES,
      Coder: [swallows, "Fixed.", CLAMP, "Clamped.", pending.step],
      Verifier: [rejects("None is let through."), doubt, doubt],
    });
    await thread.send("Ana", `@Troupe repo=shop ${REPORT}`);
    await pending.reached;
    const { files } = await thread.say("Ana", "@Troupe finish");
    expect(speakers()).toBe("RCVCV");
    expect(postsOf("Verifier")).toEqual(["None is let through.", doubt]);
    expect(closing()).toContain("**Unverified:** its review has not approved it");
    expect(Buffer.from(files[0].bytes).toString()).toContain(
      "\n# - Objection: Approved On second look this hides bad data. Do not merge.\n",
    );
    expect(JSON.stringify(thread.posts()) + Buffer.from(files[0].bytes)).not.toContain("Verified");
    model.assertDone();
  });

  slowTest("takes a follow-up to the script only when the behaviour changes", async () => {
    const { model, thread, report, closing, speakers } = await openFix({
      Reproducer: [...REPRODUCES, submit({ command: COMMAND }), ...EXPECTS_NONE],
      Coder: [GUARD, "Fixed.", CLAMP, "It is one line now.", NONE, "It gives None now."],
      Verifier: [APPROVES, APPROVES, APPROVES],
    });
    await report();
    await thread.say("Ana", "@Troupe make it one line");
    expect(speakers()).toBe("RCVCV");
    expect(closing()).toContain("it already passed before this follow-up");
    const { files } = await thread.say("Ana", "@Troupe make it None instead");
    expect(speakers()).toBe("RCVCVRCV");
    expect(closing()).toMatch(
      /it failed before this follow-up; the failure was `AssertionError.*revised/,
    );
    expect(closing()).toContain("✅ **Verified.**");
    expect(Buffer.from(files[0].bytes).toString()).toContain("else None");
    const attached = thread.posts().flatMap(({ files = [] }) => files.map(({ name }) => name));
    expect(attached.filter((name) => name === "troupe_repro.py")).toHaveLength(1);
    expect(model.requests.at(-1).messages.at(-1).text).toMatch(
      /latest changes.*\n-[^-].*\n\+.*else None/s,
    );
    const prompts = model.requests.filter(({ caller }) => caller === "Coder");
    expect(new Set(prompts.map(({ system, tools }) => JSON.stringify([system, tools]))).size).toBe(
      1,
    );
    model.assertDone();
  });

  test.each([
    ["nobody says so", "It gives None.", "RCVRV"],
    ...(isFullSuite
      ? [["the coder sends it back", submit({ text: "It is behind.", next: "Reproducer" }), "RCRV"]]
      : []),
  ])("renews the script after a change of mind, when %s", async (_how, reply, order) => {
    const pending = held(NONE);
    const { model, thread, closing, speakers } = await openFix({
      Reproducer: [...REPRODUCES, ...EXPECTS_NONE],
      Coder: [pending.step, reply],
      Verifier: [APPROVES],
    });
    await thread.send("Ana", `@Troupe repo=shop ${REPORT}`);
    await pending.reached;
    await thread.send("Ana", "Actually, None.");
    pending.release();
    await thread.settled();
    expect(speakers()).toBe(order);
    expect(closing()).toMatch(/✅ \*\*Verified.*it was revised/s);
    model.assertDone();
  });

  slowTest("has a script that the verifier finds wrong revised, and failing again", async () => {
    const idle = [write("troupe_repro.py", "pass\n"), SUBMITS];
    const { model, report, closing, speakers } = await openFix({
      Reproducer: [...REPRODUCES, ...idle, ...EXPECTS_NONE],
      Coder: [GUARD, "Fixed.", NONE, "It gives None."],
      Verifier: [rejects("The report asks for None.", "Reproducer"), APPROVES],
    });
    await report("average([]) raises, and should be None");
    model.assertDone();
    expect(speakers()).toBe("RCVRCV");
    expect(closing()).toMatch(/✅ \*\*Verified.*it was revised/s);
  });

  slowTest(
    "lets neither a hand-off nor a replaced prompt keep the diff from its review",
    async () => {
      const roles = fix.roles.map((role) => ({
        ...role,
        actions: role.actions.map((action) => ({
          ...action,
          prompt: "Do it: {instruction}{issue}",
        })),
      }));
      const { model, report, speakers } = await openFix(
        {
          Reproducer: [REPRODUCES[0], `Command: ${COMMAND}`, SUBMITS],
          Coder: [...FIXES.slice(0, -1), submit({ text: "Fixed.", next: "Selector" })],
          Verifier: [APPROVES],
        },
        { team: { ...fix, roles } },
      );
      await report();
      expect(shown(model.requests.at(-1))).toMatch(/Do it: .* be 0\n[\s\S]*\+ {4}if not prices:/);
      expect(speakers()).toBe("RCV");
      model.assertDone();
    },
  );
});
