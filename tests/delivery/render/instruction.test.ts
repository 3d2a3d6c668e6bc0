import { expect, test } from "vitest";
import { instructionTo } from "../../../src/delivery/render/instruction.ts";

const run = { starter: { name: "Ann Lee" }, team: { roles: [{ name: "Priya" }, { name: "Sam" }] } };

test.each([
  ["Answer Sam on the cost.", "Priya, answer Sam on the cost."],
  ["Priya, answer Sam.", "Priya, answer Sam."],
  ["**Priya:** Answer Sam.", "Priya, answer Sam."],
  ["Priya should answer Sam.", "Priya should answer Sam."],
  ["Sam's point needs an answer.", "Priya, Sam's point needs an answer."],
  ["Ann wants figures.", "Priya, Ann wants figures."],
  ["I need figures.", "Priya, I need figures."],
  ["README.md is stale.", "Priya, README.md is stale."],
  ["1. Read it\n2. Answer", "Priya, please:\n1. Read it\n2. Answer"],
])("%j is addressed to the role", (instruction, shown) => {
  expect(instructionTo(["Priya"], instruction, run)).toBe(shown);
});
