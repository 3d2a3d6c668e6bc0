import { parseOptions } from "../parsing/options.ts";
import { prepareBudget } from "../runs/budget.ts";
import type { RunCommand } from "./command.ts";
import { refuseIfFinished } from "./steering.ts";

const AMOUNT = /^[-+$€£\d.,\s]*(usd|dollars?)?$/i;
/** A button's value has room for no more. */
const LONGEST_AMOUNT = 30;

const SUM = "(\\+?[$€£]? ?[\\d.,]+ ?(?:usd|dollars?|cents?|\\$)?)";
const CAP = "(?:(?:the|this|my|our|your|its) )?(?:runs? )?(?:budget|cap|spending limit|spend)";
const VERB =
  "(?:set|change|make|put|keep|update|limit|cap|lower|reduce|cut|drop|raise|increase|bump|up)";
const PHRASES = new RegExp(
  `^(?:(?:${VERB} |new |max )?${CAP}(?: up| down)?(?: (?:to|at|of|is|should be)| ?=)? ?${SUM}|` +
    `(?:(?:raise|increase|bump|up) ${CAP} by|add(?= \\$)) ${SUM}(?: (?:more|to ${CAP}))?|` +
    `(?:cap it at |limit it to |max )(?=\\$)${SUM}|${SUM} (?:budget|cap|max)|` +
    `(?:${VERB}|whats|what is) ${CAP}(?: by ${SUM})?)$`,
  "i",
);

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
  near: {
    phrases: PHRASES,
    argumentOf([, to, more, atMost, leading]) {
      const amount = more ? `+${more.replace("+", "")}` : (to ?? atMost ?? leading ?? "");
      return amount.replace(/\$?([\d.]+) ?cents?/i, (_, cents) => String(Number(cents) / 100));
    },
    // `budget=1` is an option, and is answered as one.
    when: (_, { text }) => parseOptions(text).task !== "",
    isHarmless: (amount, run) =>
      run !== undefined &&
      !amount.startsWith("+") &&
      Number(amount.replace(/usd|dollars?|\$/gi, "")) <= run.capUsd,
  },
  isSpent: ({ isOver, came }) => isOver || came("run.resumed", "budget.set"),
  async prepare({ host, run, argument, asker }) {
    refuseIfFinished(host.chat, run);
    const setBudget = await prepareBudget(host, run, argument, asker);
    return () => {
      refuseIfFinished(host.chat, run);
      return setBudget();
    };
  },
};
