/** What a team is written with. The package exports all of it, and the built-in teams are its examples. */
export type { ActionContext, ActionResult } from "../team/action-context.ts";
export { defineAction, defineRole } from "../team/definitions.ts";
export { FINISH, HUMAN } from "../team/log/events.ts";
export { HUMAN_MESSAGE, type Message, USER_REQUIREMENT } from "../team/message.ts";
export { defineTeam } from "../team/teams/team-faults.ts";
export { askForReport, askForReview, type Report, type Review } from "../team/turn/turn-results.ts";
export { changesOf } from "./shared/quotes.ts";
export { type Findings, runTrial } from "./shared/trial.ts";
export { concludeReview, quoteFindings } from "./shared/verdict.ts";
