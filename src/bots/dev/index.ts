import { defineRole, defineTeam, USER_REQUIREMENT } from "../library/index.ts";
import { reviewCode } from "./review-code.ts";
import { writeCode } from "./write-code.ts";
import { writeTest } from "./write-test.ts";

const coder = defineRole({
  name: "Alice",
  profile: "Coder",
  goal: "Write small, correct, readable code that does what was asked.",
  avatar: ":computer:",
  watch: [USER_REQUIREMENT],
  actions: [writeCode],
});

const tester = defineRole({
  name: "Bob",
  profile: "Tester",
  goal: "Find out whether the code does what was asked, with tests that are really run.",
  avatar: ":test_tube:",
  watch: [writeCode],
  actions: [writeTest],
});

const reviewer = defineRole({
  name: "Charlie",
  profile: "Reviewer",
  goal: "Catch what would break before anyone relies on it.",
  avatar: ":mag:",
  watch: [writeTest],
  actions: [reviewCode],
});

export const dev = defineTeam({
  name: "dev",
  description: "Writes code, runs tests against it, and reviews the result.",
  supervisor: {
    hearsFirst: true,
    prompt:
      "When the latest review is approved and no test failed, finish. When it is rejected, send the " +
      "work to the coder for a fault in the code, or to the tester for a fault in the tests.",
  },
  roles: [coder, tester, reviewer],
});
