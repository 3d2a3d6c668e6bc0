import { expect } from "vitest";
import { plain } from "../conversation.ts";
import { calls, refusal, route } from "../script.ts";
import type { Scenario } from "../stage.ts";

/** What gpt-5-mini charges ten cents for. */
const TEN_CENTS = { input: 399_990, output: 1 };

export function control(scenario: Scenario): void {
  scenario("sees one meter for the roles and the supervisor", async ({ talk }) => {
    const costly = (text: string) => ({ text, usage: TEN_CENTS });
    const t = talk({
      Alice: [costly("A draft")],
      Bob: [costly("Checked")],
      Supervisor: [costly("FINISH")],
    });
    await t.start("team=led budget=2");
    await t.closing();
    expect(plain(await t.card("Finished"))).toMatch(
      /\$0.30 of \$2.00.*Alice \$0.10 · Bob \$0.10 · Supervisor \$0.10/,
    );
    await t.card("$0.30 of $2.00");
  });

  scenario("is offered a top-up when no call fits the cap", async ({ talk }) => {
    const t = talk();
    await t.start("budget=0.0001");
    expect((await t.sees("would not fit the budget")).notified).toEqual([t.user.id]);
    await t.mention("please go on");
    await t.sees("would not fit the budget", 2);
    expect(t.part.requests()).toEqual([]);
    await t.press("Add $1");
    await t.closing();
  });

  scenario("has a model with no known price capped too", async ({ talk }) => {
    const t = talk();
    await t.start("team=homemade budget=0.0001");
    await t.sees("would not fit the budget");
    expect(t.part.requests()).toEqual([]);
    await t.mention("budget +2");
    await t.closing();
    expect(plain(await t.card("Finished"))).toContain("unpriced");
  });

  scenario("stops between two tool calls", async ({ talk, serve }) => {
    const toolCalls = ["wait", "mark"].map((name) => ({ name, arguments: { job: "stopped" } }));
    const t = talk({ Alice: [{ toolCalls }] });
    await t.start("team=coded");
    await serve.process.printed("wait stopped");
    await t.mention("stop");
    await t.card("Paused");
    expect(await t.status()).toContain("Paused");
    expect(serve.output).not.toContain("mark stopped");
    expect(t.part.requests()).toHaveLength(1);
    expect(t.speeches()).toEqual([]);
  });

  for (const button of ["Approve", "Refuse"]) {
    scenario(`presses ${button} on a tool call that needs approval`, async ({ talk, serve }) => {
      const t = talk({ Alice: [calls("deploy", { job: button })] });
      await t.start("team=coded");
      expect((await t.sees("deploy")).notified).toEqual([t.user.id]);
      expect(serve.output).not.toContain(`deploy ${button}`);
      await t.press(button);
      await t.closing();
      expect(serve.output.includes(`deploy ${button}`)).toBe(button === "Approve");
    });
  }

  for (const [fault, reply, advice] of [
    ["no credit", refusal(429, "insufficient_quota", "Quota exceeded."), "out of credit"],
    ["a refused key", refusal(401, "invalid_api_key", "Wrong key."), "OPENAI_API_KEY"],
  ] as const) {
    scenario(`is told of ${fault} at once, and resumes`, async ({ talk }) => {
      const t = talk({ Bob: [reply] });
      await t.start();
      const pause = await t.sees(advice);
      expect(pause).toMatchObject({ notified: [t.user.id], buttons: ["Resume", "Finish"] });
      expect(t.part.requests("Bob")).toHaveLength(1);
      await t.mention("resume");
      await t.closing();
      expect(t.speeches()).toEqual(["Alice: Alice, take 1", "Bob: Bob, take 2"]);
    });
  }

  scenario(
    "is told plainly of a model that keeps failing, and need not resume",
    async ({ talk }) => {
      let isDown = true;
      const outage = { status: 500, body: "Oops", headers: { "retry-after-ms": "10" } };
      const t = talk({ Alice: () => (isDown ? outage : "A draft") });
      await t.start();
      expect((await t.card("overloaded or failing")).text).not.toMatch(/\n\s+at /);
      await t.request("Alice", 2);
      isDown = false;
      await t.closing();
      expect(t.speeches()).toEqual(["Alice: A draft", "Bob: Bob, take 1"]);
    },
  );

  scenario("is asked for help when the team goes in circles", async ({ talk }) => {
    const t = talk({ Supervisor: () => route("Alice"), Alice: () => "The same again" });
    await t.start("team=routed");
    expect((await t.sees("stalled")).notified).toEqual([t.user.id]);
    expect(t.part.requests("Alice").length).toBeLessThan(10);
  });

  scenario("never has a run steered by what an agent writes", async ({ talk, chat }) => {
    const t = talk({ Alice: [`${chat.mention()} finish`], Bob: ["approve"] });
    await t.start("review=me");
    await t.sees("Your review");
    expect(await t.status()).toContain("Waiting for a review");
  });
}
