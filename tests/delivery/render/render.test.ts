import fc from "fast-check";
import { marked } from "marked";
import { expect, test } from "vitest";
import { escapeMarkdown } from "../../../src/delivery/render/escape.ts";
import { ANA, pass, rig } from "../rig.ts";

async function start() {
  const thread = await (await rig()).start();
  return { thread, last: () => thread.shown().at(-1).text };
}

test("a queued run says so, on its card too, and says when it starts", async () => {
  const { thread, last } = await start();
  await thread.write({ type: "run.queued", ahead: 2 });
  await pass(1000);
  expect(last()).toContain("has 2 runs ahead of it");
  expect(thread.card()).toContain("Queued");
  await thread.write({ type: "run.admitted" });
  await pass(1000);
  expect(last()).toContain("Out of the queue");
  expect(thread.card()).not.toContain("Queued");
});

test("the pause of a closed thread is worded for when it is open again", async () => {
  const { thread, last } = await start();
  await thread.write({ type: "run.paused", cause: "closed", reason: "The thread was locked." });
  expect(last()).toMatch(/The thread was locked\.\n.*I can write here again.*\*\*Resume\*\*/);
});

test.each([
  ["rejected", /Expired.*The work is \*\*not approved\*\*: Ana asked for changes\.$/],
  ["approved", /Expired.*start afresh\.$/],
])(
  "the expiry of a run that a person has %s says so only for a rejection",
  async (verdict, words) => {
    const { thread, last } = await start();
    const review = { kind: "review", from: "Bob", action: "Review", text: "Well?" };
    const question = await thread.write({ type: "question", question: review });
    await thread.write({ type: "answered", question, answer: { person: ANA, verdict } });
    await thread.write({ type: "run.finished", reason: "It expired." }, { type: "run.expired" });
    await pass(1000);
    expect(last()).toMatch(words);
  },
);

test("a daily cap is lifted only by an admin's budget", async () => {
  const { thread, last } = await start();
  await thread.write({ type: "run.paused", cause: "daily", reason: "The day's cap is reached." });
  expect(last()).toMatch(/An admin can lift the cap .* `budget \+1`/);
  await thread.write({ type: "budget.set", capUsd: 4, by: ANA });
  expect(last()).toBe("Ana set the cap to $4.00.");
  const by = { id: "U2", name: "*[root](x)*" };
  await thread.write({ type: "budget.set", capUsd: 5, by, beyondCaps: true });
  expect(last()).toBe(
    "\\*\\[root\\](x)\\* set the cap to $5.00, and lifted the daily caps for this run. Carrying on.",
  );
});

test("an escaped name is only text, even at the start of a line", () => {
  const unit = fc.constantFrom(..."*_`~[]()<>#-+|\\!.1aé", " a", "\na");
  const name = fc.string({ unit, minLength: 1 }).map((text) => text.trim());
  const property = fc.property(name, (text) => {
    const [line] = marked.lexer(`${escapeMarkdown(text)} approved`);
    expect(line.type).toBe("paragraph");
    expect(line.tokens.filter(({ type }) => type !== "text" && type !== "escape")).toEqual([]);
    expect(line.tokens.map((token) => token.text).join("")).toBe(
      `${text.replace(/\s+/g, " ")} approved`,
    );
  });
  fc.assert(property, { seed: 8, numRuns: 500 });
  expect(escapeMarkdown("José O'Neil_Smith (QA)")).toBe("José O'Neil_Smith (QA)");
  expect(["-1", "+2", "- 1"].map(escapeMarkdown)).toEqual(["-1", "+2", "\\- 1"]);
});
