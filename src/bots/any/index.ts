import { ANY, PLANNER } from "../library/helpers.ts";
import { defineTeam, USER_REQUIREMENT } from "../library/index.ts";
import { chooseTeam } from "./planner.ts";

export const any = defineTeam({
  name: ANY,
  description: "Answers a question, picks the team that fits a task, or designs a new one.",
  supervisor: "sop",
  roles: [
    {
      name: PLANNER,
      goal: "Get each task to the fewest agents that will do it well.",
      avatar: ":bulb:",
      watch: [USER_REQUIREMENT],
      actions: [chooseTeam],
    },
  ],
});
