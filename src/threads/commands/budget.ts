import { prepareBudget } from "../inbound/budget.ts";
import type { RunCommand } from "./command.ts";
import { refuseIfFinished } from "./steering.ts";

const AMOUNT = /^[-+$€£\d.,\s]*(usd|dollars?)?$/i;
/** A button's value has room for no more. */
const LONGEST_AMOUNT = 30;

export const budget: RunCommand = {
  name: "budget",
  about: "run",
  description: "Set or raise the run's cap, in dollars",
  usage: ["budget 5", "budget +2"],
  fields: [
    { name: "amount", description: "In dollars: 5 sets the cap, and +2 raises it", required: true },
  ],
  steers: true,
  // A wrong amount is kept, so that it can be named.
  parse: (rest) => (AMOUNT.test(rest) ? rest.slice(0, LONGEST_AMOUNT) : undefined),
  isSpent: ({ isOver, came }) => isOver || came("run.resumed", "budget.set"),
  async prepare({ desk, run, argument, asker }) {
    refuseIfFinished(run);
    const setBudget = await prepareBudget(desk.host, run, argument, asker);
    return () => {
      refuseIfFinished(run);
      return setBudget();
    };
  },
};
