import { z } from "zod";
import { briefingOf, clip, fenced, promptWith, requestsOf } from "../library/helpers.ts";
import type { ActionContext } from "../library/index.ts";
import { MalformedDocument } from "../library/index.ts";
import { quoteIssue } from "./steps.ts";

const LETTERS = "ABCDEFGH";
const DIFF_TOKENS = 2500;

export const BALLOT = `Choose the best patch for this request: {instruction}

The patches did equally well in their checks, and their order means nothing.

{patches}

Prefer the one that mends the cause for every input of its kind, then the one that risks least for other \
callers, then the smallest.`;

/** The votes for each diff, from ballots that cannot see each other. A spoilt one counts for none. */
export async function vote(context: ActionContext, diffs: string[]): Promise<number[]> {
  const count = diffs.length > 2 ? 5 : 3;
  const orders = await context.step("shuffle", () => shuffledOrders(diffs.length, count));
  const issue = quoteIssue(briefingOf(context).issue);
  const letters = [...LETTERS.slice(0, diffs.length)];
  const ballot = z.object({ reason: z.string().optional(), best: z.enum(letters) });
  const messages = requestsOf(context);
  const choices = await context.parallel(
    orders.map((order) => async (voter: ActionContext) => {
      const patches = order.map(
        (index, place) =>
          `Patch ${LETTERS[place]}\n${fenced(clip(diffs[index] ?? "", DIFF_TOKENS), "diff")}`,
      );
      const inputs = { issue, patches: patches.join("\n\n") };
      const prompt = promptWith(context.prompt, inputs);
      try {
        const { best } = await voter.askFor(ballot, prompt, { inputs, messages, tools: false });
        return order[letters.indexOf(best)];
      } catch (error) {
        if (error instanceof MalformedDocument) return undefined;
        throw error;
      }
    }),
  );
  return diffs.map((_diff, index) => choices.filter((choice) => choice === index).length);
}

/** Models favour a position, so each patch takes its turn at the top, and the rest are shuffled anew. */
function shuffledOrders(size: number, count: number): number[][] {
  const leaders = shuffled([...Array(size).keys()]);
  return Array.from({ length: count }, (_unused, ballot) => {
    const leader = leaders[ballot % size] ?? 0;
    return [leader, ...shuffled(leaders.filter((index) => index !== leader))];
  });
}

function shuffled(items: number[]): number[] {
  const keyed = items.map((item) => ({ item, key: Math.random() }));
  return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
}
