import fc from "fast-check";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { isFullSuite } from "../../support/needs.ts";
import { role, solo, trio } from "../harness.ts";
import { billed, type Fate, fileOf, openBilled, TEXTS } from "./billing.ts";

beforeEach(() => void vi.stubEnv("TROUPE_TIME_SCALE", "0.001"));

const brief = (): Fate => ({ end: "answers", output: 100 });
const lookUp = (result: string) => ({
  name: "look",
  description: "Looks something up.",
  parameters: { type: "object" },
  run: async () => result,
});

function expectHonest({ bill, card }, cap = 3) {
  expect(bill()).toBeLessThanOrEqual(cap);
  expect(card().usd).toBeGreaterThanOrEqual(bill());
}

test("for any mix of texts, endings and parallel roles, the bill is within the cap and the figure shown", async () => {
  const text = fc
    .tuple(fc.constantFrom(...Object.values(TEXTS)), fc.constantFrom(80, 4000, 40_000))
    .map(([make, bytes]) => make(bytes));
  const fate = fc.record({
    end: fc.oneof(
      fc.constantFrom("answers", "calls"),
      fc.constantFrom("no usage", "zeros", "breaks", "refuses", "stop", "finish", "kill"),
    ),
    output: fc.constantFrom(7, 900, 1e6),
    text,
  }) as fc.Arbitrary<Fate>;
  const scenario = fc.record({
    cap: fc.constantFrom(0.3, 1, 3, 6),
    width: fc.integer({ min: 1, max: 3 }),
    limit: fc.constantFrom(1000, 8000, 25_000),
    attached: text,
    found: text,
    fates: fc.array(fate, { minLength: 3, maxLength: 8 }),
  });
  const seen = { nearCap: 0, estimates: 0, finished: 0 };
  const property = fc.asyncProperty(scenario, async ({ cap, width, limit, fates, ...texts }) => {
    const tools = [lookUp(texts.found)];
    const first = ["A", "B", "C"].slice(0, width);
    const roles = [
      ...first.map((name) => role(name, `Do${name}`, ["UserRequirement"], { tools })),
      role("Z", "Sum", ["DoA"]),
    ];
    const run = await openBilled(roles, (call) => fates[call] ?? brief(), {
      maxOutputTokens: limit,
    });
    try {
      let result = await run.say(`budget=${cap} go`, [fileOf("data.txt", texts.attached)]);
      expectHonest(run, cap);
      for (let left = fates.length; left > 0 && /stopped/.test(result.reason); left--) {
        result = await run.say("resume");
        expectHonest(run, cap);
      }
      expect(result.usd).toBeLessThanOrEqual(cap);
      seen.nearCap += Number(run.bill() > cap * 0.7);
      seen.estimates += Number(run.card().isEstimate);
      seen.finished += Number(result.status === "finished");
    } finally {
      await run.close();
    }
  });
  await fc.assert(property, { seed: 13, numRuns: isFullSuite ? 100 : 20, endOnFailure: true });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(1);
}, 120_000);

describe("dense input", () => {
  test.each(["csv", "base64"])("two %s files of 200 KB are not sent past the cap", async (kind) => {
    const files = ["a.txt", "b.txt"].map((name) => fileOf(name, TEXTS[kind](200_000)));
    const previewed = await billed([solo()], brief, { contextWindow: 1_000_000 });
    expect((await previewed.say("compare these", files)).status).toBe("finished");
    expectHonest(previewed);

    const paste = (context) =>
      context.ask(
        context.memory
          .all()[0]
          .files.map(({ text }) => text)
          .join("\n"),
      );
    const run = await billed([solo({ run: paste })], brief, { contextWindow: 1_000_000 });
    const { status, reason } = await run.say("compare these", files);
    expect([status, run.bill()]).toEqual(["paused", 0]);
    const needed = Number(/needs room for \$([\d.]+)/.exec(reason)?.[1]);
    expect((await run.say(`budget ${needed}`)).status).toBe("finished");
    expectHonest(run, needed);
  });

  test("images are reserved at the most that the provider bills for one", async () => {
    const run = await billed([solo()], () => ({ end: "answers", output: 1e6 }));
    const images = [1, 2, 3].map((n) => ({
      ...fileOf(`${n}.png`, `${n}`),
      mediaType: "image/png",
    }));
    await run.say("budget=0.5 look", images);
    expect(run.bill()).toBeGreaterThan(0.4);
    expectHonest(run, 0.5);
  });
});

describe("an ordinary run", () => {
  // At a token a byte it takes $1.90 to reserve, and it is billed at about $0.40.
  const report = [1, 2, 3, 4, 5].map((n) =>
    fileOf(`part${n}.txt`, TEXTS.prose(20_000).slice(0, 20_000)),
  );

  test("goes on for as long as its calls really fit, though the reader changes", async () => {
    const run = await billed(trio({ cycle: true }), (call) => ({
      ...brief(),
      text: String.fromCharCode(97 + call).repeat(40),
    }));
    const { status, reason } = await run.say("review this", report);
    expect([status, reason]).toEqual(["paused", expect.stringContaining("would not fit")]);
    const each = run.bill() / run.server.requests.length;
    expect(3 - run.bill()).toBeLessThan(each * 1.25 + 0.1);
    expect(run.card().isEstimate).toBe(false);
    expectHonest(run);
  });

  test("keeps what the provider has counted through a restart", async () => {
    const roles = [solo({ tools: [lookUp("Nothing.")] })];
    const ends = ["calls", "calls", "calls", "kill", "answers"] as const;
    const run = await billed(roles, (call) => ({ end: ends[call], output: 100 }), {
      maxOutputTokens: 1000,
    });
    expect((await run.say("review this", report)).status).toBe("finished");
    expect(run.server.requests).toHaveLength(5);
    expectHonest(run);
  });
});

describe("a call whose usage never arrives", () => {
  test.each(["breaks", "no usage", "zeros", "kill"] as const)(
    "%s, after 20,000 tokens each time",
    async (end) => {
      const run = await billed(trio({ cycle: true }), () => ({ end, output: 20_000 }));
      const { status, reason, estimated } = await run.say("write");
      expect([status, reason]).toEqual(["paused", expect.stringContaining("can have cost")]);
      expect(run.bill()).toBeGreaterThan(2.5);
      expect([estimated, run.card().isEstimate]).toEqual([true, true]);
      expectHonest(run);
    },
  );

  test("stop and resume, five times", async () => {
    const run = await billed([solo()], () => ({ end: "stop", output: 20_000 }));
    expect((await run.say("write")).reason).toMatch(/stopped the run.*can have cost/);
    for (let times = 0; times < 5; times++) {
      expectHonest(run);
      await run.say("resume");
    }
    expect(run.bill()).toBeGreaterThan(2.5);
    expect(run.card()).toEqual({ usd: 3, isEstimate: true });
    expectHonest(run);
  });

  test("a run that is stopped once still finishes on the default cap", async () => {
    const run = await billed(trio(), (call) => (call ? brief() : { end: "stop", output: 20_000 }));
    await run.say("write");
    expect((await run.say("resume")).status).toBe("finished");
    expectHonest(run);
  });

  test("a refusal is free", async () => {
    const run = await billed([solo()], (call) =>
      call < 2 ? { end: "refuses", output: 0 } : brief(),
    );
    const { status, usd } = await run.say("write");
    expect([status, run.card().isEstimate]).toEqual(["finished", false]);
    expect(usd).toBeCloseTo(run.bill(), 9);
  });
});
