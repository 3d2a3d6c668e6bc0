import { defineRole, defineTeam, USER_REQUIREMENT } from "../library/index.ts";
import { compute } from "./compute.ts";
import { research as investigate } from "./research.ts";

const researcher = defineRole({
  name: "Researcher",
  goal: "Find facts and figures on the web, and cite the pages that they come from.",
  avatar: ":mag:",
  watch: [USER_REQUIREMENT],
  actions: [investigate],
});

const coder = defineRole({
  name: "Coder",
  goal: "Compute and draw charts with Python, from data in the thread or attached files, with no web access.",
  avatar: ":bar_chart:",
  actions: [compute],
});

export const research = defineTeam({
  name: "research",
  description: "Searches and reads the web, cites its sources, computes, and draws charts.",
  supervisor: {
    hearsFirst: true,
    prompt:
      "Facts come first, unless people have supplied the data. Arithmetic and charts go to the role " +
      "that runs code, once the figures are in the thread; if it lacks one, have that looked up. A " +
      "chart exists only when a message shows an attached image. Finish when the question is answered " +
      'and each chart that was asked for is attached. After "Not run", or when a search has found ' +
      "nothing twice, another try will not help: finish, or ask the people.",
  },
  roles: [researcher, coder],
});
