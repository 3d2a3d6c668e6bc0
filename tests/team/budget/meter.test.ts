import { describe, expect, test } from "vitest";
import { ModelError } from "../../../src/team/model.ts";
import { gate, open, role, solo, TASK, textOf, trio } from "../harness.ts";

let replies = 0;
const wordy = ({ maxOutputTokens }) => `${++replies}`.padEnd(maxOutputTokens * 3, " word");
const busy = () => new ModelError("transient", "The server is busy.", { retryAfterMs: 1 });

describe("budget", () => {
  test("roles and the supervisor share one meter, under the cap that was set", async () => {
    const script = (request) => (request.caller === "Supervisor" ? "Alice" : wordy(request));
    const { thread, eventsOf, shown, model } = await open("llm", trio(), script, {
      model: { maxOutputTokens: 2000 },
    });
    const { status, usd, modelCalls } = await thread.say("ann", "@Troupe budget=0.035 write");
    expect(status).toBe("paused");
    expect(usd).toBeLessThanOrEqual(0.035);
    expect(usd).toBeCloseTo(
      (await eventsOf("call.ended")).reduce((sum, { spend }) => sum + spend.usd, 0),
      9,
    );
    expect(modelCalls).toBe(model.requests.length);
    expect(shown()).toContain("of a $0.035 cap");
  });

  test("a cap below the next call makes no call, and offers a top-up", async () => {
    const { thread } = await open("sop", [solo()], { Alice: ["done"] });
    expect(await thread.say("ann", "@Troupe budget=0.0001 write")).toMatchObject({
      status: "paused",
      modelCalls: 0,
    });
    expect((await thread.press("ann", "Add $1")).status).toBe("finished");
  });

  test("the top-up is enough for a call that needs more than a dollar", async () => {
    const { thread, shown } = await open(
      "sop",
      [solo()],
      { Alice: ["done"] },
      {
        model: { price: { input: 0, output: 10_000 } },
      },
    );
    expect((await thread.say("ann", "@Troupe budget=0.1 write")).status).toBe("paused");
    expect(shown()).toContain("room for $2.56");
    expect(shown()).toContain("`budget +3`");
    expect((await thread.press("ann", "Add $3")).status).toBe("finished");
  });

  test("the output limit shrinks to what is left", async () => {
    const { thread, model } = await open("sop", [solo()], wordy);
    const { usd } = await thread.say("ann", "@Troupe budget=0.004 write");
    expect(model.requests[0].maxOutputTokens).toBeLessThan(1000);
    expect(usd).toBeGreaterThan(0.003);
    expect(usd).toBeLessThanOrEqual(0.004);
  });

  const crowd = ["A", "B", "C", "D"].map((name) => role(name, `Do${name}`, ["UserRequirement"]));

  test("calls at once wait for each other's refunds instead of being cut short", async () => {
    const { thread, model } = await open("sop", crowd, () => "brief");
    expect((await thread.say("ann", "@Troupe budget=0.02 write")).status).toBe("finished");
    expect(model.requests.map(({ maxOutputTokens }) => maxOutputTokens)).toEqual([
      4096, 4096, 4096, 4096,
    ]);
  });

  test("calls at once cannot pass the cap together", async () => {
    const { thread } = await open("sop", crowd, wordy);
    const { status, usd } = await thread.say("ann", "@Troupe budget=0.04 write");
    expect(status).toBe("paused");
    expect(usd).toBeLessThanOrEqual(0.04);
  });

  test("an unpriced model is capped in tokens, and never shown as free", async () => {
    const { thread, eventsOf, shown } = await open("sop", trio({ cycle: true }), wordy, {
      model: { price: null },
    });
    expect((await thread.say("ann", "@Troupe budget=0.02 write")).status).toBe("paused");
    const tokens = (await eventsOf("call.ended")).reduce(
      (sum, { spend }) => sum + spend.unpriced,
      0,
    );
    expect(tokens).toBeLessThanOrEqual(20_000);
    expect(shown()).toContain(`${tokens.toLocaleString("en-US")} unpriced tokens`);
  });
});

describe("failures", () => {
  test("a passing one is retried, with what people said meanwhile", async () => {
    const interrupted = async () => {
      await thread.send("ann", "use floats");
      return busy();
    };
    const { thread, model } = await open("sop", [solo()], { Alice: [interrupted, "done"] });
    expect((await thread.say("ann", TASK)).status).toBe("finished");
    expect(textOf(model.requests[1])).toContain("use floats");
  });

  test("four bad replies in a row pause the run, and resume carries on", async () => {
    const bad = () => new ModelError("transient", "The reply was garbled.", { badReply: true });
    const { thread } = await open("sop", [solo()], { Alice: [bad, bad, bad, bad, "done"] });
    expect(await thread.say("ann", TASK)).toMatchObject({
      status: "failed",
      reason: "The reply was garbled.",
      usd: 0,
    });
    expect((await thread.say("ann", "@Troupe resume")).status).toBe("finished");
  });

  test("a program is not held for a wait of over two minutes", async () => {
    const limited = () => new ModelError("transient", "Slow down.", { retryAfterMs: 180_000 });
    const { thread } = await open("sop", [solo()], limited);
    expect(await thread.say("ann", TASK)).toMatchObject({
      status: "failed",
      reason: expect.stringMatching(/^I cannot wait the 3 minutes .* Slow down\.$/),
      modelCalls: 1,
    });
  });

  test("no credit is not retried, and the thread is told", async () => {
    const { thread, shown } = await open(
      "sop",
      [solo()],
      () => new ModelError("credit", "Out of credit."),
    );
    expect((await thread.say("ann", TASK)).modelCalls).toBe(1);
    expect(shown()).toContain("Out of credit.");
  });
});

describe("control", () => {
  test.each([
    ["stop", "paused"],
    ["finish", "finished"],
  ])("%s halts a hanging call, which is charged an estimate", async (command, status) => {
    const held = gate();
    const { thread, eventsOf } = await open("auto", trio(), { Alice: [held.step] });
    await thread.send("ann", TASK);
    await held.reached;
    expect((await thread.say("ann", `@Troupe ${command}`)).status).toBe(status);
    held.open("too late");
    expect((await thread.settled()).modelCalls).toBe(1);
    expect(thread.transcript()).toHaveLength(1);
    expect(await eventsOf("call.ended")).toMatchObject([{ spend: { estimated: true } }]);
  });

  test("no word of a role ends or stops the run", async () => {
    const { thread, callers } = await open("sop", trio(), {
      Alice: ["FINISH"],
      Bob: ["@Troupe stop"],
      Charlie: ["ok"],
    });
    expect((await thread.say("ann", TASK)).status).toBe("finished");
    expect(callers()).toHaveLength(3);
  });

  test("a plain reply after a restart is heard", async () => {
    const { thread } = await open(
      "sop",
      [solo({ run: (context) => context.askPerson("Size?") })],
      {},
    );
    await thread.say("ann", TASK);
    await thread.restart();
    await thread.say("ann", "large");
    expect(thread.transcript().at(-1)).toBe("Alice: large");
  });
});
