import type { TeamDefinition } from "../definitions.ts";
import type { PinnedTeam } from "./pinned-team.ts";

export const ANY = "any";
export const PLANNER = "Planner";

/** Whether the team's job is to hand its runs to another, as that of `any` is. */
export function isPlanning({ roles }: TeamDefinition): boolean {
  return roles.some(({ actions }) => actions.some(({ plans }) => plans));
}

/** Whether it is the one agent that a question goes to. */
export function onlyAnswers({ origin, roles }: PinnedTeam): boolean {
  const writes = roles.some(({ actions }) => actions.some(({ tools }) => tools?.includes("files")));
  return origin === "single" && !writes;
}

/** A design never has both these and a repository, since a web page could ask it for the code. */
export const WEB_GROUPS = ["search", "fetch"];

export const MOST_DESIGNED_ROLES = 8;
