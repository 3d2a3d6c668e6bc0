import fc from "fast-check";
import { expect, test } from "vitest";
import { Outage } from "../../../src/eval/attempt.ts";
import { TotalBudget } from "../../../src/eval/run/total-budget.ts";
import { ModelError } from "../../../src/team/model.ts";
import { charge, NO_SPEND } from "../../../src/team/spend.ts";

const call = fc.record({
  limit: fc.integer({ min: 1, max: 20 }),
  share: fc.double({ min: 0, max: 1, noNaN: true }),
  fate: fc.constantFrom("answers", "refuses", "breaks"),
});

test("whatever the order of calls, what is saved covers what may be billed, within the cap", async () => {
  const property = fc.asyncProperty(
    fc.scheduler(),
    fc.array(call, { maxLength: 12 }),
    fc.integer({ min: 1, max: 100 }),
    async (scheduler, calls, cap) => {
      let [saved, billable] = [0, 0];
      const budget = new TotalBudget(cap, NO_SPEND, (spent) => {
        saved = charge(spent);
        expect(saved).toBeLessThanOrEqual(cap);
      });
      const all = calls.map(async ({ limit, share, fate }) => {
        const outputTokens = fate === "refuses" ? 0 : Math.floor(limit * share);
        const model = {
          name: "m",
          cost: (usage) => usage.outputTokens,
          async complete() {
            billable += limit;
            expect(saved).toBeGreaterThanOrEqual(billable);
            await scheduler.schedule(Promise.resolve());
            billable += outputTokens - limit;
            if (fate !== "answers")
              throw new ModelError("transient", "", { billed: fate === "breaks" });
            return {
              text: "",
              toolCalls: [],
              cutOff: false,
              usage: { inputTokens: 1, outputTokens },
            };
          },
        };
        await budget
          .meter(new AbortController().signal)(
            model,
            { inputTokens: 1, outputTokens: limit },
            model.complete,
          )
          .catch((error) => {
            // A call is turned down only when it would not fit even after the others have ended.
            if (error instanceof Outage) expect(charge(budget.spent) + limit).toBeGreaterThan(cap);
            else if (!(error instanceof ModelError)) throw error;
          });
      });
      await scheduler.waitFor(Promise.all(all));
      expect(charge(budget.spent)).toBeGreaterThanOrEqual(billable);
    },
  );
  await fc.assert(property, { seed: 8, numRuns: 200 });
});
