import { defineRole, defineTeam, USER_REQUIREMENT } from "../library/index.ts";
import { reproduce } from "./reproduce.ts";
import { selectPatch } from "./select-patch.ts";
import { VERIFY_PATCH } from "./steps.ts";
import { verifyPatch } from "./verify-patch.ts";
import { writePatch } from "./write-patch.ts";

const reproducer = defineRole({
  name: "Reproducer",
  goal: "Turn a bug report into a small script that fails for the reported reason.",
  avatar: ":bug:",
  watch: [USER_REQUIREMENT],
  actions: [reproduce],
});

const coder = defineRole({
  name: "Coder",
  goal: "Mend the cause of the bug with the smallest change that is right.",
  avatar: ":wrench:",
  watch: [reproduce, `${VERIFY_PATCH}.rejected`],
  actions: [writePatch],
});

const verifier = defineRole({
  name: "Verifier",
  goal: "Judge with fresh eyes whether a patch does what was asked and breaks nothing.",
  avatar: ":test_tube:",
  watch: [writePatch],
  actions: [verifyPatch],
});

const selector = defineRole({
  name: "Selector",
  goal: "Hand over the best patch that the evidence supports.",
  avatar: ":checkered_flag:",
  watch: [`${VERIFY_PATCH}.approved`],
  actions: [selectPatch],
});

export const fix = defineTeam({
  name: "fix",
  description: "Turns a bug report into a patch, with the evidence for it.",
  supervisor: {
    hearsFirst: true,
    prompt:
      "The order of work is to reproduce, patch, verify and select. Every change of the code must be " +
      "verified. When a person changes what the code should do, the reproduction changes first; any " +
      "other change goes straight to the patch. Finish only when the patch has been verified, or when " +
      "a person's question has been answered and no work is left.",
  },
  roles: [reproducer, coder, verifier, selector],
});
