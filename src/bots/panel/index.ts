import { defineRole, defineTeam, USER_REQUIREMENT } from "../library/index.ts";
import { argue, decide } from "./actions.ts";

/** Each seat looks from one side, so members who open unseen still take different viewpoints. */
const members = [
  {
    name: "Priya",
    profile: "Advocate",
    avatar: ":rocket:",
    goal: "Speak for those who gain most from acting: find the best case for the proposal, or for the boldest option, and what waiting costs.",
  },
  {
    name: "Sam",
    profile: "Pragmatist",
    avatar: ":hammer_and_wrench:",
    goal: "Speak for those who must carry it out and pay for it: find what it really takes, and any simpler or more reversible way that nobody has named.",
  },
  {
    name: "Rex",
    profile: "Sceptic",
    avatar: ":mag:",
    goal: "Speak for those who are hurt if it goes wrong: find the assumption most likely to be false, and the failure that is hardest to undo.",
  },
].map((member) => defineRole({ ...member, watch: [USER_REQUIREMENT], actions: [argue] }));

const chair = defineRole({
  name: "Chair",
  goal: "Weigh the arguments on their evidence, and record a decision that people can act on.",
  avatar: ":memo:",
  watch: [argue],
  actions: [decide],
});

export const panel = defineTeam({
  name: "panel",
  description:
    "Three members debate a decision or review a design, and a chair records the recommendation. Changes no files.",
  roles: [...members, chair],
  debate: { roles: members.map(({ name }) => name) },
});
